"""How strong the echoes are, against the noise and against the converter's range."""

import numpy as np

from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.samples import ALL

_BURSTS, _BURST_FRAMES, _NOISE_PATTERNS = 4, 8, 3
_FEWEST_SAMPLES = 2 * _BURST_FRAMES
_SNR_LIMITS_DB = (-10, 100)
_FRAMES_IN_A_BLOCK = 32


def echo_level_db(recording: Recording, cells: Cells) -> np.ndarray:
    """For each cell, the variance of its samples in the first frame, in dB re the file's unit; 0 for no echo."""
    cell, line, sample = _places(cells)
    count, values = np.maximum(cells.sample_counts, 1), _values(recording, 0, line, sample)
    centred = values - (np.bincount(cell, values, len(cells)) / count)[cell]
    variance = np.bincount(cell, centred**2, len(cells)) / count
    return 10 * np.log10(np.where(variance > 0, variance, 1))


def clipped_share(recording: Recording, cells: Cells) -> np.ndarray:
    """For each cell, the share of its samples that reach the converter's limit in any frame; NaN outside the image."""
    cell, line, sample = _places(cells)
    (low, high), samples, lines = recording.converter_limits, recording.samples, slice(line.min(), line.max() + 1)
    clipped = np.zeros(samples.shape[1:], bool)
    for first in range(0, samples.shape[0], _FRAMES_IN_A_BLOCK) if np.isfinite(high) else ():
        block = samples[first : first + _FRAMES_IN_A_BLOCK, lines, ALL]
        clipped[lines] |= (block.min(0) <= low) | (block.max(0) >= high)
    count = cells.sample_counts
    return np.asarray(np.bincount(cell, clipped[line, sample], len(cells)) / np.where(count, count, np.nan))


def snr_db(recording: Recording, cells: Cells, fresh: np.ndarray | None = None) -> np.ndarray:
    """For each cell, the power of its echoes over that of what is new in every frame. NaN where it cannot be told.

    Within a burst of frames, echoes that move or change smoothly fill a few patterns over time, and noise fills all
    alike. The weakest patterns are found in one half of a cell and measured in the other, since in its own half the
    weakest is weak partly by chance.

    Args:
        fresh: `(frame,)` booleans: those to use. A repeated frame has no noise of its own.
    """
    frames = np.arange(len(recording.frames)) if fresh is None else np.flatnonzero(fresh)
    found, counts = np.full(len(cells), np.nan), cells.sample_counts
    large = counts >= _FEWEST_SAMPLES
    if len(frames) < _BURST_FRAMES or not large.any():
        return found
    cell, line, sample = _places(cells)
    line, sample, counts = line[large[cell]], sample[large[cell]], counts[large]
    halves = np.column_stack([counts // 2, counts - counts // 2]).ravel()
    length, weakest, powers = _BURST_FRAMES, _NOISE_PATTERNS, []
    for start in np.linspace(0, len(frames) - length, min(_BURSTS, len(frames) // length)).astype(int):
        burst = np.array([_values(recording, frame, line, sample) for frame in frames[start : start + length]])
        covariance = _covariances(burst, halves).reshape(-1, 2, length, length)
        patterns = np.linalg.eigh(covariance)[1][:, ::-1, :, :weakest]
        powers.append([np.einsum("chff->c", covariance) / length, (covariance @ patterns * patterns).sum((1, 2, 3))])
    total, noise = np.median(powers, 0) / [[1], [weakest]]
    with np.errstate(divide="ignore", invalid="ignore"):
        found[large] = np.clip(10 * np.log10(np.maximum(total / np.abs(noise) - 1, 0)), *_SNR_LIMITS_DB)
    return found


def _covariances(burst: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`(group, frame, frame)` of `(frame, sample)` values that lie in groups of these lengths."""
    starts = lengths.cumsum() - lengths
    centred = burst - np.repeat(np.add.reduceat(burst, starts, 1) / lengths, lengths, 1)
    return np.asarray((np.array([np.add.reduceat(frame * centred, starts, 1) for frame in centred]) / lengths).T)


def _places(cells: Cells) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cell, line and sample of every sample of the cells, in the cells' order."""
    runs = cells.runs
    lengths = runs.stop - runs.start
    sample = np.arange(lengths.sum()) + np.repeat(runs.stop - lengths.cumsum(), lengths)
    return np.repeat(runs.cell, lengths), np.repeat(runs.line, lengths), sample


def _values(recording: Recording, frame: int, line: np.ndarray, sample: np.ndarray) -> np.ndarray:
    block = recording.samples[frame : frame + 1, (first := line.min()) : line.max() + 1, ALL][0]
    return np.nan_to_num(block[line - first, sample].astype(float), posinf=0, neginf=0)
