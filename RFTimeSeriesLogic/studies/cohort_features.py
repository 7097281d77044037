"""One feature table for a whole cohort, made one recording at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from RFTimeSeriesLogic.core.frame_marks import landmarks
from RFTimeSeriesLogic.core.progress import Progress, silent
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.pipeline.extraction import side_by_side
from RFTimeSeriesLogic.pipeline.model import Model
from RFTimeSeriesLogic.pipeline.recipe import Recipe
from RFTimeSeriesLogic.quality.digest import QualityDigest
from RFTimeSeriesLogic.quality.drift import CellMotion
from RFTimeSeriesLogic.studies.cohort import Cohort, Row
from RFTimeSeriesLogic.studies.modality import RF, Modality
from RFTimeSeriesLogic.studies.survey import Problems, SurveyedRow, survey_cohort


@dataclass(frozen=True, eq=False)
class RegionRecord:
    """What is known of a cohort's row besides its features.

    Attributes:
        label: As the study spells it.
        settings: The recording's numeric acquisition values, with its `lines` and `samples`.
        content_hash: SHA-256 of the file that holds its samples, for a paper's record.
        zone: Of the gland, where the row's MRI has zones.
        frames: Those of the recording that were used.
        motion, quality: Of its cells, where the features are time series.
    """

    row: Row
    label: str
    settings: dict[str, float]
    content_hash: str
    zone: str | None = None
    frames: range = range(1)
    motion: CellMotion | None = None
    quality: QualityDigest | None = None


@dataclass(frozen=True, eq=False)
class CohortFeatures:
    """Attributes:
    table: Its keys are `patient`, `recording`, `region` (an index into `regions`), `label`, and those that the
        `modality` names, such as `gain_db`, the level of a cell's echoes.
    regions: In an order of their own, so that the order of the cohort's rows changes no result.
    frames: The length of every series.
    options: Those of the feature sets that were measured on this cohort.
    """

    table: FeatureTable
    regions: tuple[RegionRecord, ...]
    frames: int
    conditions: dict[str, float | None]
    fingerprints: tuple[str, ...]
    simulated: bool
    options: dict[str, float] = field(default_factory=dict)
    modality: Modality = RF


def cohort_features(
    cohort: Cohort, recipe: Recipe, frames: slice | None = None, progress: Progress = silent, model: Model | None = None
) -> CohortFeatures:
    """Every row is checked before the work starts. `frames` narrows each recording before the recipe cuts it.

    With a `model`, the rows are to test it: each must be one that it admits and was not trained on.
    """
    if recipe.features.reads_mri:
        from RFTimeSeriesLogic.studies.mri_cohort import mri_cohort_features

        return mri_cohort_features(cohort, recipe, progress, model)
    survey = survey_cohort(cohort, recipe, frames, progress, model)
    problems, tables, motions, qualities = Problems(cohort), {}, {}, {}
    for source, sharing in groupby(progress(survey.rows, len(survey.rows), "Features"), lambda each: each.source):
        for each in sharing:
            with problems.of(each.row):
                tables[each], motions[each] = _row_features(each, recipe, recipe.features.options | survey.options)
                if (motion := motions[each]) is not None:
                    qualities[each] = source.quality(each.recording, each.cells, motion)
            if len(tables) == 1:
                # A misspelt column is refused now, and not after the last recording.
                recipe.features.chosen_from(next(iter(tables.values())).columns)
        source.close()
    for each, problem in _odd_columns(tables):
        problems.add(each.row, problem)
    problems.require_none()

    rows = sorted(survey.rows, key=lambda each: place_of(each.row))
    return CohortFeatures(
        FeatureTable.stacked(
            [with_origin(tables[each], each.row, each.label, index) for index, each in enumerate(rows)]
        ),
        tuple(
            RegionRecord(
                each.row,
                each.label,
                _settings(each),
                each.source.content_hash,
                frames=each.recording.frames,
                motion=motions[each],
                quality=qualities.get(each),
            )
            for each in rows
        ),
        survey.frames,
        survey.conditions,
        tuple(sorted({landmarks(each.source.marks) for each in rows})),
        any(each.recording.capture.simulated for each in rows),
        survey.options,
    )


def _row_features(
    each: SurveyedRow, recipe: Recipe, options: dict[str, float]
) -> tuple[FeatureTable, CellMotion | None]:
    source, recording, cells = each.source, each.recording, each.cells
    sets = dict.fromkeys(recipe.features.sets)
    tables = [source.features(recording, cells, name, options, each.reference, recipe.motion) for name in sets]
    if each.reference is not None:
        each.reference.close()
    motion = source.motion(recording, cells, recipe.motion) if recipe.is_time_series else None
    table, keys = side_by_side(tables, cells, motion.moved if motion else False), {}
    keys["gain_db"] = source.echo_level_db(recording, cells)
    if motion is not None:
        keys |= {"drift_mm": motion.drift_mm, "pulsation_mm": motion.pulsation_mm}
    if table.unit != "cell":
        keys = {name: np.median(values)[None] for name, values in keys.items()}
    return replace(table, keys=table.keys | keys), motion


def _odd_columns(tables: dict[SurveyedRow, FeatureTable]) -> Iterator[tuple[SurveyedRow, str]]:
    """A band at the Nyquist limit can be within one recording's reach and beyond another's."""
    for usual, _ in Counter(table.columns for table in tables.values()).most_common(1):
        for each, table in tables.items():
            if odd := sorted(set(table.columns) ^ set(usual)):
                yield (
                    each,
                    f"its columns differ from the other rows' in {odd[0]}. Use recordings with the same settings.",
                )


def place_of(row: Row) -> tuple[object, ...]:
    return (row.patient, row.columns.get("recording", ""), row.columns["region"], sorted(row.columns.items()))


def with_origin(table: FeatureTable, row: Row, label: str, index: int) -> FeatureTable:
    origin = {"patient": row.patient, "recording": row.columns.get("recording", ""), "region": index, "label": label}
    return replace(table, keys={name: np.full(len(table), value) for name, value in origin.items()} | table.keys)


def _settings(each: SurveyedRow) -> dict[str, float]:
    """As acquired, so that a frame rate that differs by class is still seen after a recipe has reduced it."""
    whole = each.source.whole
    settings = {key: value for key, value in whole.acquisition.stated().items() if isinstance(value, float)}
    return settings | {"lines": whole.geometry.lines, "samples": whole.geometry.samples}
