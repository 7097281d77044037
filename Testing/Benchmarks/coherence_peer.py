"""The coherence features as a loop over cells with SciPy, in float64, and with none of the package's signal code.

It is both the tests' reference and the benchmark's peer. It makes no checks, takes the echoes' band as given, and
follows a cell by its own phase alone.
"""

import numpy as np
from scipy import fft

LAGS_MS = (50, 75, 100)


def peer_coherence(rf, lines, starts, rate_hz, sampling_mhz, length, bins):
    """`(cell, 3)`. Cells have windows of `length` samples on `(cell, 3)` lines, whose DFT has the echoes in `bins`."""
    frames = np.arange(len(rf))[:, None, None]
    radians, offsets = 2 * np.pi * bins / length, np.arange(length) + 0.5
    lags = np.array([25, *LAGS_MS, 200]) * rate_hz / 1000
    whole = np.unique(np.r_[np.floor(lags), np.ceil(lags)]).astype(int)
    rows = []
    for line, start in zip(lines[..., None], starts, strict=True):

        def baseband(shift, line=line, start=start):
            """`(frame, line, bin)` of windows that lie `shift` samples deeper."""
            taken = np.rint(shift).astype(int)[:, None, None]
            left = shift[:, None, None] - taken
            windows = rf[frames, line, np.clip(start + taken + np.arange(length), 0, rf.shape[2] - 1)]
            tapered = windows * np.sin(np.pi * (offsets - left) / length) ** 2
            return fft.rfft(tapered)[..., bins] * np.exp(1j * radians * (left - 0.5))

        still = baseband(np.zeros(len(rf)))
        frequency = np.average(radians, weights=(np.abs(still) ** 2).sum((0, 1)))
        steps = np.angle((still[:-1] * still[1:].conj()).sum((1, 2))) / frequency
        spectra = baseband(np.r_[0, steps.cumsum()]) * np.exp(1j * np.pi * np.arange(len(bins)) / len(bins))
        echoes = fft.ifft(spectra).reshape(len(rf), -1)
        echoes /= np.linalg.norm(echoes, axis=1, keepdims=True)
        magnitude = np.abs(echoes)
        speckle = [-np.log(np.abs((echoes[:-lag] * echoes[lag:].conj()).sum(1)).mean()) for lag in whole]
        seen = np.array([2 * (1 - (magnitude[:-lag] * magnitude[lag:]).sum(1).mean()) for lag in whole])
        envelope = -np.log(np.maximum(1 - seen / np.maximum(1 - (1 / 0.43 - 1) * seen, seen), 1e-3))
        (near, far), decorrelation = np.interp(lags[:2], whole, envelope), np.interp(lags[1:], whole, speckle)
        noise = np.clip((4 * near - far) / 3, 0, decorrelation[0])
        drift = np.diff(decorrelation[-2:]) / np.diff(lags[-2:] ** 2) * lags[1:-1] ** 2
        scale = (7 / (frequency / (2 * np.pi) * sampling_mhz)) ** 2
        rows.append(np.log(0.002 + np.maximum(scale * (decorrelation[:-1] - noise - drift), 0)))
    return np.array(rows)
