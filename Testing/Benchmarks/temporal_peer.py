"""The temporal features as a loop over cells with SciPy, AntroPy and PyWavelets, in float64.

It is both the tests' reference and the benchmark's peer, so it is as fast as those libraries allow: each cell is
gathered once, transformed in one call, and its wavelet is taken from the mean series. Only AntroPy works series by
series, because it takes nothing else.
"""

import warnings
from itertools import pairwise

import numpy as np
import pywt
from antropy import higuchi_fd
from scipy import fft, signal


def cell_series(rf, cells):
    """For each cell, its `(series, frame)` array."""
    runs = cells.runs
    edges = np.searchsorted(runs.cell, np.arange(len(cells) + 1))
    for first, last in pairwise(edges):
        parts = [rf[:, runs.line[run], runs.start[run] : runs.stop[run]] for run in range(first, last)]
        yield np.concatenate(parts, axis=1).T.astype(float, order="C")


def peer_features(series_of_cells, frames):
    window = signal.windows.hamming(frames)
    frequency = 2 * np.arange(frames // 2 + 1) / frames
    bands = np.array([np.minimum(frequency // 0.25, 3) == band for band in range(4)], float)
    bands /= bands.sum(1, keepdims=True)
    line_fit = np.linalg.pinv(np.vander(frequency, 2, increasing=True))
    rows = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Level value")
        for series in series_of_cells:
            dimension = sum([higuchi_fd(one, 16) for one in series]) / len(series)
            series -= series.mean(1, keepdims=True)
            wavelet = pywt.wavedec(series.mean(0), "db4", mode="symmetric", level=3)[0][0]
            series *= window
            transform = fft.rfft(series)
            power = transform.real**2 + transform.imag**2
            central = np.mean(power @ frequency / power.sum(1))
            spectrum = power.mean(0)
            spectrum /= spectrum.mean()
            rows.append([*bands @ spectrum, *line_fit @ np.sqrt(spectrum), dimension, central, wavelet])
    return np.array(rows)
