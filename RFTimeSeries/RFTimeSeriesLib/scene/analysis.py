"""What each of a recording's regions gives. The numbers come from the same functions as the command line's."""

from dataclasses import dataclass, replace
from typing import Any

from RFTimeSeriesLib.scene.case import Case
from RFTimeSeriesLib.scene.marks import Mark, regions_of
from RFTimeSeriesLib.scene.settings import Settings
from RFTimeSeriesLogic.core.cells import Cells, tile
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.placement import Placement
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.mapping.likelihood import LikelihoodMap, map_cells
from RFTimeSeriesLogic.pipeline.extraction import DEFAULT_SETS, features_of_cells
from RFTimeSeriesLogic.pipeline.model import Model


@dataclass(frozen=True, eq=False)
class Result:
    """`recording` holds just the frames that were used. There is no `likelihood` without a model."""

    recording: Recording
    features: FeatureTable
    likelihood: LikelihoodMap | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    """A region with its cells and, once computed, its result; or else the `problem` that it has, in words."""

    mark: Mark
    problem: str = ""
    placement: Placement | None = None
    cells: Cells | None = None
    result: Result | None = None


def preview(case: Case, model: Model | None, settings: Settings) -> list[Outcome]:
    cell_mm = settings.cell_mm if model is None else model.recipe.features.cell_mm
    outcomes = []
    for mark in regions_of(case.bmode):
        try:
            placement = mark.place(case, settings)
            outcomes.append(Outcome(mark, "", placement, tile(placement.region, case.recording.geometry, cell_mm)))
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

        def with_result(outcome: Outcome) -> Outcome:
            cells, placement = outcome.cells, outcome.placement
            if cells is None or placement is None:
                return outcome
            key = (case, model, recording.frames, cells.grid, cells.row.tobytes(), cells.column.tobytes())
            if key in known:
                self._results[key] = known[key]
            elif model is None:
                self._results[key] = Result(recording, features_of_cells(recording, cells, DEFAULT_SETS))
            else:
                mapped = map_cells(recording, model, placement.region, cells)
                self._results[key] = Result(recording, mapped.features, mapped)
            return replace(outcome, result=self._results[key])

        return [with_result(outcome) for outcome in outcomes]
