"""Padding and dead lines, which hold one value for longer than any echo does."""

import numpy as np

BLANK_SAMPLES = 16


def unchanging(samples: np.ndarray, length: int = BLANK_SAMPLES) -> np.ndarray:
    """Which of `(line, sample)` lie in a stretch of at least `length` equal ones."""
    changes = np.ones(samples.shape, bool)
    np.not_equal(samples[:, 1:], samples[:, :-1], out=changes[:, 1:])
    # Most frames hold no such stretch, which a few passes show.
    still, span = ~changes.ravel(), 1
    while 2 * span < length:
        still, span = still[span:] & still[:-span], 2 * span
    if not still.any():
        return np.zeros(samples.shape, bool)
    lengths = np.diff(np.flatnonzero(changes), append=changes.size)
    return np.repeat(lengths >= length, lengths).reshape(samples.shape)
