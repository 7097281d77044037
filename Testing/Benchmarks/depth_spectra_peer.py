"""`spectral` and `harmonic-bands` as a SciPy loop over cells.

The loop is as fast as SciPy allows: windows, bands and fits are prepared once, and each cell's lines are transformed
in one call. It looks for neither clipped nor blank samples.
"""

from functools import partial
from itertools import pairwise

import numpy as np
from scipy import fft, signal


def cell_spectra(recording, cells):
    """The frequencies; then, for each cell, its `(line, frequency)` power and the weights of its lines."""
    rf, runs = recording.samples[:1, :, :][0].astype(float), cells.runs
    rate = recording.acquisition.sampling_frequency_mhz
    length = round(cells.grid.step_mm[1] / recording.geometry.sample_spacing_mm)
    padded = max(2 ** int(np.ceil(np.log2(2 * length))), 128)
    window = signal.windows.hamming(length)
    mean, scaled = window / window.sum(), window * np.sqrt(2 / (rate * window @ window))
    starts = np.clip((runs.start + runs.stop - length) // 2, 0, rf.shape[1] - length)
    stretches, sizes = np.lib.stride_tricks.sliding_window_view(rf, length, 1), runs.stop - runs.start
    yield fft.rfftfreq(padded, 1 / rate)[1:-1]
    for first, last in pairwise(np.searchsorted(runs.cell, np.arange(len(cells) + 1))):
        segments = stretches[runs.line[first:last], starts[first:last]]
        transform = fft.rfft((segments - (segments @ mean)[:, None]) * scaled, padded)[:, 1:-1]
        yield transform.real**2 + transform.imag**2, sizes[first:last] / sizes[first:last].sum()


def peer_spectral(recording, cells, band_low_mhz, band_high_mhz):
    spectra = cell_spectra(recording, cells)
    mhz = next(spectra)
    width = np.minimum(mhz + mhz[0] / 2, band_high_mhz) - np.maximum(mhz - mhz[0] / 2, band_low_mhz)
    band = slice(*np.flatnonzero(width > 0)[[0, -1]] + (0, 1))
    levels = np.array([weights @ np.log10(power[:, band]) for power, weights in spectra])
    slope, intercept = np.polyfit(mhz[band], 10 * (levels.T + np.euler_gamma / np.log(10)), 1, w=width[band] ** 0.5)
    return np.column_stack([intercept, slope, intercept + slope * (band_low_mhz + band_high_mhz) / 2])


def peer_harmonic(recording, cells, echo_frequency_mhz):
    spectra = cell_spectra(recording, cells)
    mhz = next(spectra)
    edges = np.searchsorted(mhz, np.array([0, 1.5, 6.5, 10.5, 14.5, 18.5, 22.5, 25]) * echo_frequency_mhz / 4)
    edges = edges[: 1 + np.count_nonzero(np.diff(edges) >= 2)]
    sizes, in_bands = np.diff(edges), partial(np.add.reduceat, indices=edges[:-1], axis=1)
    f = mhz[: edges[-1]]
    fit = np.linalg.pinv(np.vander(2 * f / recording.acquisition.sampling_frequency_mhz, 2, increasing=True))
    rows = []
    for whole, weights in spectra:
        power = whole[:, : edges[-1]]
        total = in_bands(power)
        centroid, mean = in_bands(power * f) / total, total / sizes
        measures = [
            10 * np.log10(total * mhz[0]),
            centroid,
            in_bands(power * f**2) / total - centroid**2,
            np.exp(in_bands(np.log(power)) / sizes) / mean,
            np.maximum.reduceat(power, edges[:-1], 1) / mean,
        ]
        line = fit @ (weights @ np.sqrt(power / power.mean(1, keepdims=True)))
        rows.append(np.concatenate([(weights @ np.array(measures)).T.ravel(), line]))
    return np.array(rows)
