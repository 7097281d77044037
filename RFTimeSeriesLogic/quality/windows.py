"""Where a cell's windows lie: on a set number of lines about its centre, whatever its depth.

A convex probe has five lines in a shallow cell and one in a deep one. More lines hold more independent echoes, and
decorrelate more as a whole, so cells that took all their lines would tell their depth along with their tissue.
"""

from typing import NamedTuple

import numpy as np

from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.geometry import Geometry

_LINES_PER_MM = 3
# On a coarser probe, those lines would reach well beyond the cell.
_MAX_SPACING_MM, _SPACING_AT_MM = 0.5, 10.0


class Windows(NamedTuple):
    """`cell` is `(cell,)` indices, `line` is `(cell, window)`, and `start` is `(cell,)` samples in the first frame."""

    cell: np.ndarray
    line: np.ndarray
    start: np.ndarray

    def only(self, chosen: np.ndarray) -> "Windows":
        return Windows(*(each[chosen] for each in self))


def lines_used_per_mm(geometry: Geometry) -> int:
    return _LINES_PER_MM if geometry.line_spacing_mm(np.array(_SPACING_AT_MM)) <= _MAX_SPACING_MM else 1


def cell_windows(cells: Cells, geometry: Geometry, length: int) -> Windows:
    """Of `length` samples, for the cells that lie in the image. At its edges they give way inwards."""
    cell, width_mm = np.flatnonzero(cells.sample_counts), cells.grid.step_mm[0]
    count = min(max(round(width_mm * lines_used_per_mm(geometry)), 1), geometry.lines)
    line, range_mm = geometry.line_and_range(cells.centres[cell])
    step = np.rint(width_mm / count / geometry.line_spacing_mm(range_mm)).astype(int)
    step = np.clip(step, 1, max((geometry.lines - 1) // max(count - 1, 1), 1))
    span = step * (count - 1)
    # A centre midway between two lines takes the later one, whatever the rounding.
    first = np.clip(np.floor(line - span / 2 + 0.5 + 1e-6).astype(int), 0, geometry.lines - 1 - span)
    start = np.floor(geometry.sample_at(range_mm) - length / 2 + 1 - 1e-6).astype(int)
    return Windows(
        cell, first[:, None] + step[:, None] * np.arange(count), np.clip(start, 0, geometry.samples - length)
    )
