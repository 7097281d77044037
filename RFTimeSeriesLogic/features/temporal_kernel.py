"""The arithmetic of the temporal features: float32 blocks that stay in cache, with time on axis 0.

NumPy holds the interpreter's lock between calls, so each call does as much as it can and nothing is allocated for a
block. That is what lets a second thread nearly halve the time.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from RFTimeSeriesLogic.core.samples import Samples
from RFTimeSeriesLogic.core.saturation import Limits
from RFTimeSeriesLogic.features import higuchi
from RFTimeSeriesLogic.features.higuchi import LAGS
from RFTimeSeriesLogic.features.series_tiles import Tile, condition, exact_type

# What `TemporalKernel.sums` adds up for each run; the power spectrum follows from row SPECTRUM on.
KEPT, CLIPPED, HIGUCHI, CENTRAL_FREQUENCY, WAVELET, SPECTRUM = range(6)

_BLOCK_SAMPLES = 32_768
_TILE_SAMPLES = 524_288
_CACHE_LINE_FLOATS = 16
_WAVELET_ROW, _MEAN_ROW = LAGS, LAGS + 1


def frequencies(frames: int) -> np.ndarray:
    """The frequency of each bin of the one-sided spectrum; 1 is Nyquist."""
    return 2 * np.arange(frames // 2 + 1) / frames


def block_width(frames: int) -> int:
    return _CACHE_LINE_FLOATS * max(round(_BLOCK_SAMPLES / frames / _CACHE_LINE_FLOATS), 1)


def tile_width(frames: int) -> int:
    """Wide enough that a frame is read in long stretches."""
    return block_width(frames) * math.ceil(max(_TILE_SAMPLES / frames, 1024) / block_width(frames))


class TemporalKernel:
    """The scratch space of one thread."""

    def __init__(self, samples: Samples, limits: Limits) -> None:
        self._samples, self._limits = samples, limits
        frames = samples.shape[0]
        self._block = block = block_width(frames)
        width = tile_width(frames) + _CACHE_LINE_FLOATS
        self._linear_weights, self._step_weights = _weights(frames)
        self._moment_weights = np.array([np.ones(frames // 2 + 1), frequencies(frames)], np.float32)
        self._window = _aligned(frames, block)
        self._window[:] = np.hamming(frames)[:, None]

        self._tile: np.ndarray = np.zeros((frames, width + _CACHE_LINE_FLOATS), exact_type(samples.dtype))
        padded = _aligned(frames + LAGS, block)
        self._series = padded[:frames]
        self._lagged = sliding_window_view(padded.ravel(), frames * block)[block::block]
        self._larger = _aligned(LAGS, frames, block)
        self._spectrum = _aligned(frames // 2 + 1, 2 * block)

        self._twice_larger = _aligned(LAGS, 1, width)
        self._linear = _aligned(LAGS + 2, width)
        self._squares = _aligned(frames // 2 + 1, 2 * width)
        self._values = _aligned(SPECTRUM, width)

    def sums(self, tile: Tile) -> np.ndarray:
        """(rows, runs) float64: for each run of the tile, sums over the series that it keeps."""
        width = tile.width
        series = self._tile[:, :width]
        tile.read(self._samples, series)
        found = condition(series, self._limits)
        self._tile[:, width : width + self._block] = 0
        for first in range(0, width, self._block):
            self._transform(first, first + self._block)

        mean_steps = self._twice_larger[:, 0, :width] - self._linear[:LAGS, :width]
        kept = found.reach > 0
        if len(doubtful := np.flatnonzero(kept & higuchi.has_cancelled(mean_steps, found.reach))):
            mean_steps[:, doubtful] = higuchi.exact_mean_steps(series[:, doubtful])
            periodic = doubtful[mean_steps[:, doubtful].min(0) == 0]
            kept[periodic] = False
            self._squares[:, 2 * periodic] = self._squares[:, 2 * periodic + 1] = 0
        moments = self._moment_weights @ self._squares[:, : 2 * width]
        power, weighted = moments[:, ::2] + moments[:, 1::2]
        if not kept.all():
            mean_steps[:, ~kept] = power[~kept] = 1

        values = self._values[:, :width]
        values[KEPT], values[CLIPPED] = kept, found.clipped
        values[HIGUCHI] = higuchi.dimension_from_steps(mean_steps)
        values[CENTRAL_FREQUENCY] = weighted / power
        values[WAVELET] = self._linear[_WAVELET_ROW, :width]
        values[HIGUCHI:] *= values[KEPT]
        sums = np.concatenate([tile.sum_runs(self._values), tile.sum_runs(self._squares, 2)], dtype=float)
        sums[WAVELET:] /= found.scale
        sums[SPECTRUM:] /= found.scale
        return sums

    def _transform(self, first: int, last: int) -> None:
        series, larger, linear = self._series, self._larger, self._linear[:, first:last]
        series[...] = self._tile[:, first:last]
        np.matmul(self._linear_weights, series, out=linear)
        np.maximum(self._lagged, series.ravel(), out=larger.reshape(LAGS, -1))
        np.matmul(self._step_weights, larger, out=self._twice_larger[..., first:last])
        series -= linear[_MEAN_ROW]
        series *= self._window
        # Only "forward" keeps NumPy's transform in float32. Every feature is a ratio of powers, so its factor cancels.
        np.fft.rfft(series, axis=0, norm="forward", out=self._spectrum.view(np.complex64))
        np.square(self._spectrum, out=self._squares[:, 2 * first : 2 * last])


@lru_cache(maxsize=8)
def _weights(frames: int) -> tuple[np.ndarray, np.ndarray]:
    """All that is linear in a series as one (rows, frame) matrix, and the (lag, 1, frame) weights of the maxima."""
    weights = higuchi.higuchi_weights(frames)
    wavelet = _wavelet_weights(frames)
    linear = np.vstack([weights.ends, wavelet - wavelet.mean(), np.full(frames, 1 / frames)])
    return linear.astype(np.float32), (2 * weights.steps[:, None]).astype(np.float32)


def _wavelet_weights(frames: int) -> np.ndarray:
    """Each frame's share in the first level-3 `db4` approximation coefficient."""
    import pywt

    # Three levels of an 8-tap filter reach no further than this.
    responses = np.eye(min(frames, 64))
    for _ in range(3):
        responses, _ = pywt.dwt(responses, "db4", mode="symmetric")
    return np.pad(responses[:, 0], (0, frames - len(responses)))


def _aligned(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line; NumPy promises only 16 bytes, and split loads cost a third more."""
    spare = np.zeros(math.prod(shape) + _CACHE_LINE_FLOATS, np.float32)
    first = -spare.ctypes.data // spare.itemsize % _CACHE_LINE_FLOATS
    return spare[first : first + math.prod(shape)].reshape(shape)
