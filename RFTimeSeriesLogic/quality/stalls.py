"""Repeated and blank frames, found in the samples themselves: a grabber that misses a frame may not say so."""

import math

import numpy as np

from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.samples import ALL, FrameWindow

_GLANCE_SAMPLES = 32
_LINES_TO_CONFIRM = 8
_SAMPLES_TO_CONFIRM = 512
_FEWEST_DISTINCT_FRAMES = 3
_MOST_RECURRING = 0.25
_LEAST_ECHO = 0.25
# What rounding two frames can leave between them: in counts for whole numbers, and else as a share of the echo.
_WHOLE_ROUNDING, _FLOAT_ROUNDING = 1.5, 1e-5


def stalled_frames(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """`(frame,)` booleans: which frames equal the one before, and which are blank."""
    stored = FrameWindow(recording.capture.samples, recording.frames)
    frames, lines, length = stored.shape
    none = np.zeros(frames, bool)
    # Noise makes every real frame differ, so a glance at one short stretch clears nearly all recordings.
    glance = _rows(stored[ALL, lines // 2 : lines // 2 + 1, length // 2 : length // 2 + _GLANCE_SAMPLES])
    if not _repeated(glance).any() and not _blank(glance).any():
        return none, none
    line_step, sample_step = math.ceil(lines / _LINES_TO_CONFIRM), math.ceil(length / _SAMPLES_TO_CONFIRM)
    rows = _rows(stored[ALL, line_step // 2 :: line_step, ::sample_step])
    blank = _blank(rows)
    repeated = _repeated(rows) & ~blank
    fresh = rows[~blank & ~repeated]
    # A signal that stands still, recurs or only changes its gain has no noise, and its repeats prove nothing.
    distinct = len({row.tobytes() for row in fresh})
    if distinct < max(_FEWEST_DISTINCT_FRAMES, (1 - _MOST_RECURRING) * len(fresh)) or _differ_only_in_gain(fresh):
        return none, none
    # Echoes never fade away together, but a tone passes through zero.
    echo = np.abs(fresh.real / 2.0 - fresh.real[:, :1] / 2.0).max(1)
    return repeated, blank if echo.min() >= _LEAST_ECHO * np.median(echo) else none


def _differ_only_in_gain(rows: np.ndarray) -> bool:
    """Whether each row is the strongest one, scaled and shifted, to within rounding."""
    values = rows.astype(np.result_type(rows, float))
    centred = values - values.mean(1, keepdims=True)
    centred /= (peak := np.abs(centred).max())
    strongest = centred[np.linalg.norm(centred, axis=1).argmax()]
    gains = centred @ strongest.conj() / np.vdot(strongest, strongest)
    rounding = _WHOLE_ROUNDING / peak if (values == np.rint(values)).all() else 0
    return bool(np.abs(centred - np.outer(gains, strongest)).max() <= max(rounding, _FLOAT_ROUNDING))


def _rows(block: np.ndarray) -> np.ndarray:
    return np.nan_to_num(block.reshape(len(block), -1), posinf=0, neginf=0)


def _repeated(rows: np.ndarray) -> np.ndarray:
    return np.concatenate([[False], (rows[1:] == rows[:-1]).all(1)])


def _blank(rows: np.ndarray) -> np.ndarray:
    return (rows == rows[:, :1]).all(1)
