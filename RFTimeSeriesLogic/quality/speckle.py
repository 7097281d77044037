"""How each cell's speckle changes over the frames, once its movement along the beam has been undone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from RFTimeSeriesLogic.core.cells import Runs
from RFTimeSeriesLogic.core.threads import map_in_threads
from RFTimeSeriesLogic.quality.axial_tracking import TINY
from RFTimeSeriesLogic.quality.baseband import Baseband, Windows

# RF samples in a tile: enough to spare calls, and few enough to stay in cache.
_TILE_SAMPLES = 1_200_000
# A run that only cuts a cell's corner would bring a window of other tissue with it.
_MIN_RUN_FRACTION = 0.5
_NOISE_TRIPLES = 16
# Noise alone varies a magnitude by only 0.43 of what it adds to a strong echo's. This undoes that in between.
_RICIAN_CORRECTION = 1 / 0.43 - 1
_MIN_CORRELATION = 1e-3
_MAX_NOISE = 1 / (1 + 10**0.5)


@dataclass(frozen=True, eq=False)
class Speckle:
    """Figures for each cell; NaN for one that has no samples.

    Attributes:
        lags: `(lag,)` in frames, rising from 1.
        decorrelation: `(lag, cell)` minus the logarithm of the mean modulus of the complex correlation at that lag.
        displacement: `(frame, cell)` samples away from the probe since the first frame.
        power: `(frame, cell)` of the echoes within their band, in the units of `Baseband.scale`.
        noise: `(cell,)` the fraction of that power which is new in every frame, from 0 to 1.
        clipped, left_image: `(cell,)` as in `Aligned`.
    """

    lags: np.ndarray
    decorrelation: np.ndarray
    displacement: np.ndarray
    power: np.ndarray
    noise: np.ndarray
    clipped: np.ndarray
    left_image: np.ndarray

    @property
    def has_echo(self) -> np.ndarray:
        """`(cell,)` booleans: whether its echoes stand 5 dB or more above the noise in their band."""
        return np.asarray((self.noise < _MAX_NOISE) & (self.decorrelation[0] < -np.log(_MIN_CORRELATION)))

    def at_lag(self, lag: float) -> np.ndarray:
        """`(cell,)` the decorrelation at a fractional lag, on the line through the two nearest that were measured."""
        if len(self.lags) == 1:
            return self.decorrelation[0]
        after = int(np.clip(np.searchsorted(self.lags, lag), 1, len(self.lags) - 1))
        (near, far), (low, high) = self.lags[after - 1 : after + 1], self.decorrelation[after - 1 : after + 1]
        return np.asarray(low + (high - low) * (lag - near) / (far - near))


def follow_speckle(baseband: Baseband, runs: Runs, cells: int, lags: Sequence[int]) -> Speckle:
    """Of `cells` cells with these runs. A cell's figures do not depend on which others are asked for."""
    frames = baseband.recording.shape[0]
    lags = sorted({1, *lags})
    decorrelation = np.full((len(lags), cells), np.nan)
    displacement, power = np.full((2, frames, cells), np.nan, np.float32)
    (noise, clipped), left_image = np.full((2, cells), np.nan), np.zeros(cells, bool)

    def measure(windows: Windows) -> None:
        own = windows.cell
        values, displacement[:, own], clipped[own], left_image[own] = baseband.aligned(windows)
        parts = values.view(np.float32)
        energy = np.vecdot(parts, parts)
        power[:, own] = energy / windows.line.shape[1]
        inverse_norm = 1 / np.sqrt(energy + TINY)
        for row, lag in enumerate(lags):
            modulus = np.abs(np.vecdot(values[:-lag], values[lag:]))
            modulus *= inverse_norm[:-lag]
            modulus *= inverse_norm[lag:]
            decorrelation[row, own] = -np.log(np.maximum(modulus.mean(0, dtype=float), _MIN_CORRELATION))
        noise[own] = _noise_fraction(values, inverse_norm)

    map_in_threads(measure, list(_tiles(baseband, runs)))
    return Speckle(np.array(lags), decorrelation, displacement, power, noise, clipped, left_image)


def _noise_fraction(values: np.ndarray, inverse_norm: np.ndarray) -> np.ndarray:
    """From the second difference of the magnitudes over time.

    Noise changes magnitude and phase alike, and in every frame. Movement changes mostly the phase, and tissue changes
    slowly, so neither passes for noise.
    """
    if len(values) < 3:
        return np.full(values.shape[1], np.nan)
    first = np.unique(np.linspace(0, len(values) - 3, _NOISE_TRIPLES).astype(int))
    before, middle, after = (np.abs(values[first + at]) * inverse_norm[first + at, :, None] for at in range(3))
    bend = before + after - 2 * middle
    # A second difference has 6 times the variance, and the magnitude holds half of the noise. Scaling each frame to
    # one power takes away one of a cell's independent samples, which the taper has halved.
    seen = np.einsum("tcs,tcs->c", bend, bend) / len(first) / 3 / (1 - 2 / max(values.shape[2], 4))
    return np.asarray(seen / np.maximum(1 - _RICIAN_CORRECTION * seen, seen + TINY))


def _tiles(baseband: Baseband, runs: Runs) -> Iterator[Windows]:
    """Cells on neighbouring lines that have equally many windows, one centred on each run."""
    frames, _, line_length = baseband.recording.shape
    lengths = runs.stop - runs.start
    longest = np.zeros(runs.cell.max() + 1, int)
    np.maximum.at(longest, runs.cell, lengths)
    kept = lengths >= _MIN_RUN_FRACTION * longest[runs.cell]
    start = np.clip((runs.start + runs.stop - baseband.length)[kept] // 2, 0, line_length - baseband.length)
    line = runs.line[kept]
    cell, first, counts = np.unique(runs.cell[kept], return_index=True, return_counts=True)
    for count in np.unique(counts).tolist():
        alike = np.flatnonzero(counts == count)
        alike = alike[np.argsort(line[first[alike]], kind="stable")]
        max_cells = max(_TILE_SAMPLES // (frames * count * baseband.length), 1)
        gaps = 1 + np.flatnonzero(np.diff(line[first[alike]]) > count)
        for low, high in pairwise([0, *gaps.tolist(), len(alike)]):
            for part in np.array_split(alike[low:high], -(-(high - low) // max_cells)):
                own = first[part, None] + np.arange(count)
                yield Windows(cell[part], line[own], start[own])
