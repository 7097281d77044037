"""The `temporal-shape` features and the parametric maps as their definitions read, from SciPy and AntroPy."""

import numpy as np
from antropy import higuchi_fd, num_zerocross
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal, stats
from scipy.spatial.distance import pdist


def peer_spectrum(series):
    """The cell spectrum of `(series, frame)`."""
    frames = series.shape[1]
    _, power = signal.periodogram(series, window=signal.windows.hamming(frames), return_onesided=False)
    power = power[:, : frames // 2 + 1]
    return power.mean(0) / power.mean()


def peer_fuzzy_entropy(one):
    def likeness(length):
        patterns = sliding_window_view(one / one.std(), length)[: len(one) - 2]
        return np.exp(-(pdist(patterns - patterns.mean(1, keepdims=True), "chebyshev") ** 2) / 0.2).mean()

    return np.log(likeness(2) / likeness(3))


def peer_shape(series, entropy_series=32):
    """The 14 columns of one cell's `(series, frame)`."""
    series = np.ascontiguousarray(series, float)
    centred = series - series.mean(1, keepdims=True)
    spectrum = peer_spectrum(series)
    frequency = 2 * np.arange(len(spectrum)) / series.shape[1]
    line = stats.linregress(frequency, np.sqrt(spectrum))
    taken = min(entropy_series, len(series))
    picks = (2 * np.arange(taken) + 1) * len(series) // (2 * taken)
    intervals = [np.diff(np.flatnonzero(np.diff(one < 0))) for one in centred]
    return [
        *(spectrum[np.minimum(4 * frequency, 3).astype(int) == band].mean() for band in range(4)),
        line.intercept,
        line.slope,
        np.mean([higuchi_fd(one, kmax=16) for one in series]),
        line.intercept + 0.5 * line.slope,
        (5 + stats.linregress(np.log(frequency[1:]), np.log(spectrum[1:])).slope) / 2,
        np.mean([peer_fuzzy_entropy(one) for one in series[picks]]),
        stats.kurtosis(series, axis=1).mean(),
        np.abs(stats.zscore(series, axis=1)).max(1).mean(),
        num_zerocross(centred, axis=1).mean(),
        np.mean([each.std() if len(each) else 0 for each in intervals]),
    ]


def peer_maps(rf, window):
    """The maps of a `(line, sample)` frame from running means, with a window of (lines, samples); loss in dB."""
    rf = rf - rf.mean(1, keepdims=True)
    intensity = np.abs(signal.hilbert(rf)) ** 2
    power, power_2, first, second, third = (
        ndimage.uniform_filter(each, window) for each in (intensity, intensity**2, rf, rf * rf, rf * rf * rf)
    )
    energy = ndimage.uniform_filter1d(rf * rf, 64)
    skewness = (third - 3 * first * second + 2 * first * first * first) / (second - first**2) ** 1.5
    return power**2 / (power_2 - power**2), 10 * np.log10(energy[:, :-16] / energy[:, 16:]), skewness
