"""What a recipe does about motion. It concerns time series only."""

from dataclasses import dataclass, replace

import numpy as np

from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.quality.drift import CellMotion, cell_motion
from RFTimeSeriesLogic.quality.steadying import SteadiedRecording, steadied


@dataclass(frozen=True)
class MotionSection:
    """Attributes:
    exclude: A cell whose tissue drifted away has no estimate.
    stillest: Take the stillest run of frames, and not the first.
    compensate: Undo the movement that the whole image shares. Cells are then judged on what is left.
    """

    exclude: bool = True
    stillest: bool = False
    compensate: bool = False

    def prepared(self, recording: Recording) -> Recording:
        """The recording from which features are taken."""
        return steadied(recording) if self.compensate else recording

    def judged(self, prepared: Recording, cells: Cells) -> CellMotion:
        """The figures are those of the recording as acquired; `moved` marks the cells to leave out."""
        if not isinstance(prepared, SteadiedRecording):
            found = cell_motion(prepared, cells)
            return found if self.exclude else replace(found, moved=np.zeros(len(cells), bool))
        moved = prepared.left_the_field(cells) | cell_motion(prepared, cells).moved
        return replace(cell_motion(prepared.shifted.original, cells), moved=moved & self.exclude)
