"""The B-mode pixels of cells. Patches are upright whatever a cell's turn, so that an angle means one thing."""

import numpy as np

from RFTimeSeriesLogic.core.bmode import DYNAMIC_RANGE_DB, envelope
from RFTimeSeriesLogic.core.geometry import Geometry, LinearGeometry
from RFTimeSeriesLogic.core.grid import Grid, rotation

PIXELS_PER_MM = 26
_WHITE_PERCENTILE = 99.9


def brightness(frame: np.ndarray) -> np.ndarray:
    """`(line, sample)` float32 from 0 to 255, on the scale of `BMode`."""
    grey = envelope(frame)
    grey /= float(np.percentile(grey[:, ::4], _WHITE_PERCENTILE)) or 1.0
    grey = np.clip(grey, 10 ** (-DYNAMIC_RANGE_DB / 20), 1, out=grey).astype(np.float32, copy=False)
    np.log(grey, out=grey)
    grey *= float(255 * 20 / DYNAMIC_RANGE_DB / np.log(10))
    grey += 255
    return grey


class Patches:
    """Cuts the pixels around the centres of a grid's cells. `inside` (row, column) marks those of the cell itself."""

    def __init__(self, grey: np.ndarray, geometry: Geometry, grid: Grid) -> None:
        self._grey, self._geometry = grey, geometry
        axes = rotation(grid.angle_rad)
        pixels = np.maximum(np.rint(grid.step_mm @ np.abs(axes) * PIXELS_PER_MM), 1)
        self._x, self._z = ((np.arange(count) - (count - 1) / 2) / PIXELS_PER_MM for count in pixels)
        self._offsets = np.stack(np.meshgrid(self._x, self._z), -1)
        self.inside = (np.abs(self._offsets @ axes.T) <= np.array(grid.step_mm) / 2 + 1e-9).all(-1)

    def __call__(self, centres: np.ndarray) -> np.ndarray:
        """(cell, row, column) uint8, interpolated bilinearly, for (cell, 2) plane mm."""
        if isinstance(self._geometry, LinearGeometry):
            values = self._between_parallel_lines(centres)
        else:
            from scipy import ndimage

            indices = self._geometry.indices_from_plane(centres[:, None, None] + self._offsets)
            values = ndimage.map_coordinates(self._grey, indices, order=1, mode="nearest")
        return np.rint(values, out=values).astype(np.uint8)

    def _between_parallel_lines(self, centres: np.ndarray) -> np.ndarray:
        """A row of pixels has one depth, so only the few lines that cross a cell are interpolated along."""
        geometry, (lines, samples) = self._geometry, self._grey.shape
        line, _ = geometry.indices_from_plane(centres[:, None] + self._offsets[0])
        _, sample = geometry.indices_from_plane(centres[:, None] + self._offsets[:, 0])
        line, sample = np.clip(line, 0, lines - 1), np.clip(sample, 0, samples - 1)
        first = line[:, :1].astype(int)
        crossing = np.arange(int((line - first).max()) + 2)
        above = np.minimum(sample.astype(int), samples - 2)
        at = (np.minimum(first + crossing, lines - 1) * samples)[:, :, None] + above[:, None]
        upper, lower = self._grey.take(at), self._grey.take(at + 1)
        along = upper + (lower - upper) * (sample - above).astype(np.float32)[:, None]
        weights = np.maximum(1 - np.abs((line - first)[:, None] - crossing[:, None]), 0)
        # In doubles, since how a product is summed varies with the batch, and must not move a pixel's rounding.
        return along.astype(float).swapaxes(1, 2) @ weights
