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
        envelope_lags, envelope_decorrelation: The same as the magnitudes alone tell it, so blind to changes of phase.
        displacement: `(frame, cell)` samples away from the probe since the first frame.
        power: `(frame, cell)` of the echoes within their band, in the units of `Baseband.scale`.
        noise: `(cell,)` the fraction of that power which is new in every frame, from 0 to 1.
        clipped, left_image: `(cell,)` as in `Aligned`.
    """

    lags: np.ndarray
    decorrelation: np.ndarray
    envelope_lags: np.ndarray
    envelope_decorrelation: np.ndarray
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
        """`(cell,)` the decorrelation at a fractional lag."""
        return _interpolated(self.lags, self.decorrelation, lag)

    def envelope_at_lag(self, lag: float) -> np.ndarray:
        return _interpolated(self.envelope_lags, self.envelope_decorrelation, lag)


def follow_speckle(
    baseband: Baseband, runs: Runs, cells: int, lags: Sequence[int], envelope_lags: Sequence[int] = ()
) -> Speckle:
    """Of `cells` cells with these runs. A cell's figures do not depend on which others are asked for."""
    frames, lags = baseband.recording.shape[0], sorted({1, *lags})
    correlation, envelope = np.full((len(lags), cells), np.nan), np.full((len(envelope_lags), cells), np.nan)
    displacement, power = np.full((2, frames, cells), np.nan, np.float32)
    (noise, clipped), left_image = np.full((2, cells), np.nan), np.zeros(cells, bool)

    def measure(windows: Windows) -> None:
        own = windows.cell
        values, displacement[:, own], clipped[own], left_image[own] = baseband.aligned(windows)
        magnitude = np.abs(values)
        energy = np.einsum("fcs,fcs->fc", magnitude, magnitude)
        power[:, own] = energy / windows.line.shape[1]
        inverse_norm = 1 / np.sqrt(energy + TINY)
        for row, lag in enumerate(lags):
            modulus = np.abs(np.vecdot(values[:-lag], values[lag:]))
            modulus *= inverse_norm[:-lag]
            modulus *= inverse_norm[lag:]
            correlation[row, own] = modulus.mean(0, dtype=float)
        magnitude *= inverse_norm[..., None]
        for row, lag in enumerate(envelope_lags):
            alike = np.einsum(
                "fb,fb->b", *(each.reshape(frames - lag, -1) for each in (magnitude[:-lag], magnitude[lag:]))
            )
            change = 1 - alike.reshape(len(own), -1).sum(1, dtype=float) / (frames - lag)
            envelope[row, own] = 1 - _changed_fraction(change)
        # Scaling each frame to one power hides one of a cell's independent samples, which the taper has halved.
        noise[own] = _changed_fraction(_noise_variance(magnitude) / (1 - 2 / max(values.shape[2], 4)))

    map_in_threads(measure, list(_tiles(baseband, runs)))
    of_speckle, of_envelope = (-np.log(np.maximum(each, _MIN_CORRELATION)) for each in (correlation, envelope))
    lagged = (np.array(lags), of_speckle, np.array(envelope_lags), of_envelope)
    return Speckle(*lagged, displacement, power, noise, clipped, left_image)


def _interpolated(lags: np.ndarray, values: np.ndarray, lag: float) -> np.ndarray:
    """On the line through the two nearest `lags`."""
    if len(lags) == 1:
        return values[0]
    after = int(np.clip(np.searchsorted(lags, lag), 1, len(lags) - 1))
    (near, far), (low, high) = lags[after - 1 : after + 1], values[after - 1 : after + 1]
    return np.asarray(low + (high - low) * (lag - near) / (far - near))


def _noise_variance(magnitude: np.ndarray) -> np.ndarray:
    """`(cell,)` from second differences over time, which have 6 times the variance of the noise.

    Noise changes magnitude and phase alike, and in every frame. Movement changes mostly the phase, and tissue changes
    slowly, so neither passes for noise.
    """
    first = np.unique(np.linspace(0, len(magnitude) - 3, _NOISE_TRIPLES).astype(int))
    bend = magnitude[first] + magnitude[first + 2] - 2 * magnitude[first + 1]
    return np.asarray(np.einsum("tcs,tcs->c", bend, bend) / len(first) / 6)


def _changed_fraction(variance: np.ndarray) -> np.ndarray:
    """The fraction of the echoes' power that must be new, for magnitudes of total power 1 to vary by this much."""
    # The magnitude holds half of what is new, and the phase the rest.
    seen = 2 * np.maximum(variance, 0)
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
