"""What each of a recording's regions gives. The numbers come from the same functions as the command line's."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from RFTimeSeriesLib.scene import sequences
from RFTimeSeriesLib.scene.case import Case
from RFTimeSeriesLib.scene.marks import Mark, regions_of
from RFTimeSeriesLib.scene.settings import Settings
from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.placement import Placement
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.features.feature_set import Options, parse_options
from RFTimeSeriesLogic.mapping.likelihood import LikelihoodMap, map_cells
from RFTimeSeriesLogic.pipeline.extraction import features_of_cells, takes_reference
from RFTimeSeriesLogic.pipeline.model import Model
from RFTimeSeriesLogic.pipeline.recipe_features import FeaturesSection


@dataclass(frozen=True, eq=False)
class Result:
    """`recording` holds just the frames that were used. There is no `likelihood` without a model."""

    recording: Recording
    features: FeatureTable
    likelihood: LikelihoodMap | None = None

    @property
    def has_maps(self) -> bool:
        return self.features.unit == "cell"

    def cell_status(self, cells: Cells) -> np.ndarray:
        return np.resize((self.likelihood or self.features).status, len(cells))


@dataclass(frozen=True, eq=False)
class Outcome:
    """A region with its cells and, once computed, its result; or else the `problem` that it has, in words."""

    mark: Mark
    problem: str = ""
    placement: Placement | None = None
    cells: Cells | None = None
    result: Result | None = None


def preview(case: Case, model: Model | None, settings: Settings) -> list[Outcome]:
    section = FeaturesSection(cell_mm=settings.cell_mm) if model is None else model.recipe.features
    outcomes = []
    for mark in regions_of(case.bmode):
        try:
            placement = mark.place(case, settings)
            outcomes.append(Outcome(mark, "", placement, section.tile(placement.region, case.recording.geometry)))
        except InputError as error:
            outcomes.append(Outcome(mark, str(error)))
    return outcomes


class Analysis:
    """Remembers the last results, so that moving one region costs only that region."""

    def __init__(self) -> None:
        self._results: dict[Any, Result] = {}

    def compute(self, outcomes: list[Outcome], case: Case, model: Model | None, settings: Settings) -> list[Outcome]:
        """Raises `InputError` where the recording or the model allows no result at all."""
        first, count = settings.first_frame, settings.frame_count
        if model is None:
            recording = case.recording.select_frames(slice(first, first + count if count else None))
        else:
            recording = model.admit(case.recording, slice(first, None))
        known, self._results = self._results, {}
        sets = (settings.feature_set,) if model is None else model.recipe.features.sets
        calibrating = settings.reference if takes_reference(sets) else None
        if calibrating is not None and not sequences.is_ours(calibrating):
            raise InputError(
                f"The reference {calibrating.GetName()} is not loaded as RF. Pick it under Recording first."
            )
        reference = calibrating and Recording.from_capture(sequences.capture_of(calibrating))
        inputs = (
            case,
            model,
            recording.frames,
            sets,
            settings.feature_options,
            calibrating and sequences.signature(calibrating),
        )

        def with_result(outcome: Outcome) -> Outcome:
            cells, placement = outcome.cells, outcome.placement
            if cells is None or placement is None:
                return outcome
            key = (*inputs, cells.grid, cells.row.tobytes(), cells.column.tobytes())
            if key in known:
                self._results[key] = known[key]
            elif model is None:
                options = Options(parse_options(settings.feature_options.replace(",", " ").split()), reference)
                self._results[key] = Result(recording, features_of_cells(recording, cells, sets, options))
            else:
                mapped = map_cells(recording, model, placement.region, cells, reference)
                self._results[key] = Result(recording, mapped.features, mapped)
            return replace(outcome, result=self._results[key])

        return [with_result(outcome) for outcome in outcomes]
