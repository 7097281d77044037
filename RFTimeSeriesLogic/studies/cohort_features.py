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
from RFTimeSeriesLogic.pipeline.model import Model
from RFTimeSeriesLogic.pipeline.recipe import Recipe
from RFTimeSeriesLogic.quality.levels import echo_level_db
from RFTimeSeriesLogic.studies.cohort import Cohort, Row
from RFTimeSeriesLogic.studies.labels import canonical_label

# With `at_most`, one cut-off file must not quietly shorten every series of the cohort.
_SHORTEST_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class RegionRecord:
    """What is known of a cohort's row besides its features.

    Attributes:
        label: As the study spells it.
        settings: The recording's numeric acquisition values, with its `lines` and `samples`.
        content_hash: SHA-256 of the samples that the features came from, for a paper's record.
    """

    row: Row
    label: str
    settings: dict[str, float]
    content_hash: str


@dataclass(frozen=True, eq=False)
class CohortFeatures:
    """Attributes:
    table: Its keys are `patient`, `recording`, `region` (an index into `regions`), `label`, `x_mm`, `z_mm` and
        `gain_db`, the level of the cell's echoes.
    regions: In an order of their own, so that the order of the cohort's rows changes no result.
    frames: The length of every series.
    """

    table: FeatureTable
    regions: tuple[RegionRecord, ...]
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
    settings: dict[str, float]


def cohort_features(
    cohort: Cohort, recipe: Recipe, frames: slice | None = None, progress: Progress = silent, model: Model | None = None
) -> CohortFeatures:
    """Every row is checked before the work starts. `frames` narrows each recording before the recipe cuts it.

    With a `model`, the rows are to test it: each must be one that it admits and was not trained on.
    """
    problems: list[tuple[Row, object]] = []
    surveys = {}
    for row in progress(cohort.rows, len(cohort.rows), "Checking"):
        try:
            surveys[row.number] = _survey(cohort, row, recipe, frames, model)
        except (InputError, OSError) as error:
            problems.append((row, error))
    cohort.require_no_problems(problems)
    conditions = common_conditions({f"row {n}, {survey.source}": survey.conditions for n, survey in surveys.items()})
    length = _common_length(cohort, surveys, recipe)

    tables, regions = [], []
    rows = sorted(
        cohort.rows,
        key=lambda row: (row.patient, row.columns["recording"], row.columns["region"], sorted(row.columns.items())),
    )
    for index, row in enumerate(progress(rows, len(rows), "Features")):
        survey, label = surveys[row.number], canonical_label(row.label, recipe.takes_any_labels)
        regions.append(RegionRecord(row, label, survey.settings, survey.fingerprint))
        origin = {"patient": row.patient, "recording": row.columns["recording"], "region": index, "label": label}
        try:
            table = _row_features(cohort, row, _opened(cohort, row, frames).select_frames(slice(length)), recipe)
            tables.append(
                replace(table, keys={name: np.full(len(table), value) for name, value in origin.items()} | table.keys)
            )
        except InputError as error:
            problems.append((row, error))
    cohort.require_no_problems(problems)
    fingerprints = tuple(sorted({survey.fingerprint for survey in surveys.values()}))
    simulated = any(survey.simulated for survey in surveys.values())
    return CohortFeatures(FeatureTable.stacked(tables), tuple(regions), length, conditions, fingerprints, simulated)


def _opened(cohort: Cohort, row: Row, frames: slice | None) -> Recording:
    return cohort.recording(row).select_frames(frames or slice(None))


def _survey(cohort: Cohort, row: Row, recipe: Recipe, frames: slice | None, model: Model | None) -> _Survey:
    recording = _opened(cohort, row, frames)
    if model is not None:
        recording = model.admit(recording)
        if model.has_seen(recording):
            raise InputError(f"the model was trained on {recording.source}, so it cannot be tested on it. Remove it.")
        if canonical_label(row.label, recipe.takes_any_labels) not in model.training.classes:
            raise InputError(f"its label is {row.label!r}, but the model knows {' and '.join(model.training.classes)}.")
    tile(cohort.region(row, recording), recording.geometry, recipe.features.cell_mm)
    conditions, capture = conditions_of(recording, recipe.features.sets), recording.capture
    settings = {key: value for key, value in recording.acquisition.stated().items() if isinstance(value, float)}
    settings |= {"lines": recording.geometry.lines, "samples": recording.geometry.samples}
    return _Survey(
        recording.source, len(recording.frames), conditions, capture.fingerprint(), capture.simulated, settings
    )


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
    return replace(table, keys=table.keys | {"gain_db": echo_level_db(recording, cells)})
