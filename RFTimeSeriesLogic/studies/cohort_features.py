"""One feature table for a whole cohort, made one recording at a time."""

from dataclasses import dataclass, replace

import numpy as np

from RFTimeSeriesLogic.core.cells import tile
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.progress import Progress, silent
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.pipeline.conditions import Conditions, common_conditions, conditions_of
from RFTimeSeriesLogic.pipeline.extraction import features_of_cells
from RFTimeSeriesLogic.pipeline.recipe import Recipe
from RFTimeSeriesLogic.studies.cohort import Cohort, Row
from RFTimeSeriesLogic.studies.labels import canonical_label

# With `at_most`, one cut-off file must not quietly shorten every series of the cohort.
_SHORTEST_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class CohortFeatures:
    """Attributes:
    table: Its keys are `patient`, `recording`, `region` (the row's number), `label`, `x_mm` and `z_mm`.
    frames: The length of every series.
    """

    table: FeatureTable
    frames: int
    conditions: dict[str, float | None]
    fingerprints: tuple[str, ...]
    simulated: bool


@dataclass(frozen=True)
class _Survey:
    """What is known of a row before its features are computed."""

    source: str
    frames: int
    conditions: Conditions
    fingerprint: str
    simulated: bool


def cohort_features(
    cohort: Cohort, recipe: Recipe, frames: slice | None = None, progress: Progress = silent
) -> CohortFeatures:
    """Every row is checked before the work starts. `frames` narrows each recording before the recipe cuts it."""
    problems: list[tuple[Row, object]] = []
    surveys = {}
    for row in progress(cohort.rows, len(cohort.rows), "Checking"):
        try:
            surveys[row.number] = _survey(cohort, row, recipe, frames)
        except (InputError, OSError) as error:
            problems.append((row, error))
    cohort.require_no_problems(problems)
    conditions = common_conditions({f"row {n}, {survey.source}": survey.conditions for n, survey in surveys.items()})
    length = _common_length(cohort, surveys, recipe)

    tables = []
    # In an order of their own, so that the table's order does not change the model.
    rows = sorted(cohort.rows, key=lambda row: (row.patient, row.columns["recording"], row.columns["region"]))
    for row in progress(rows, len(rows), "Features"):
        try:
            tables.append(_row_features(cohort, row, _opened(cohort, row, frames).select_frames(slice(length)), recipe))
        except InputError as error:
            problems.append((row, error))
    cohort.require_no_problems(problems)
    fingerprints = tuple(sorted({survey.fingerprint for survey in surveys.values()}))
    simulated = any(survey.simulated for survey in surveys.values())
    return CohortFeatures(FeatureTable.stacked(tables), length, conditions, fingerprints, simulated)


def _opened(cohort: Cohort, row: Row, frames: slice | None) -> Recording:
    return cohort.recording(row).select_frames(frames or slice(None))


def _survey(cohort: Cohort, row: Row, recipe: Recipe, frames: slice | None) -> _Survey:
    recording = _opened(cohort, row, frames)
    tile(cohort.region(row, recording), recording.geometry, recipe.features.cell_mm)
    conditions, capture = conditions_of(recording, recipe.features.sets), recording.capture
    return _Survey(recording.source, len(recording.frames), conditions, capture.fingerprint(), capture.simulated)


def _common_length(cohort: Cohort, surveys: dict[int, _Survey], recipe: Recipe) -> int:
    lengths = [survey.frames for survey in surveys.values()]
    wanted = recipe.frames.count or min(recipe.frames.at_most or max(lengths), max(lengths))
    fewest = recipe.frames.count or _SHORTEST_SHARE * wanted
    cohort.require_no_problems(
        (
            row,
            f"{survey.source} has {survey.frames} frames, but the study uses {wanted}. Remove it or use fewer frames.",
        )
        for row in cohort.rows
        if (survey := surveys[row.number]).frames < fewest
    )
    return min(wanted, *lengths)


def _row_features(cohort: Cohort, row: Row, recording: Recording, recipe: Recipe) -> FeatureTable:
    cells = tile(cohort.region(row, recording), recording.geometry, recipe.features.cell_mm)
    table = features_of_cells(recording, cells, recipe.features.sets)
    label = canonical_label(row.label, recipe.takes_any_labels)
    origin = {"patient": row.patient, "recording": row.columns["recording"], "region": row.number, "label": label}
    return replace(table, keys={name: np.full(len(table), value) for name, value in origin.items()} | table.keys)
