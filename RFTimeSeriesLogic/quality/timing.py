"""Whether frames are evenly spaced in time, as every spectrum assumes."""

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.recording import Recording

# A dropped frame doubles an interval and a repeated one empties it. Clocks jitter by less than this share of one.
_JITTER = 0.4


def require_even_frames(recording: Recording) -> None:
    """Raise `InputError`, naming the longest run of frames that would do, unless all are valid and evenly spaced."""
    valid = recording.valid_frames
    steady = valid[:-1] & valid[1:]
    cause = f"frame {recording.frames[np.argmin(valid)]} is marked invalid"
    if (times := recording.frame_times_s) is not None and steady.any():
        intervals = np.diff(times)
        usual = np.median(intervals[steady])
        steady &= np.abs(intervals - usual) < _JITTER * usual
        if valid.all():
            odd = int(np.argmin(steady))
            cause = (
                f"frame {recording.frames[odd + 1]} comes {1e3 * intervals[odd]:.3g} ms after the one before, "
                f"where {1e3 * usual:.3g} ms is usual"
            )
    if steady.all():
        return
    breaks = np.r_[0, np.flatnonzero(~steady) + 1, len(valid)]
    longest = int(np.diff(breaks).argmax())
    run = recording.frames[breaks[longest] : breaks[longest + 1]]
    raise InputError(
        f"{recording.source}: {cause}, which would distort the spectra. "
        f"The longest even run is {len(run)} frames; choose it with --frames {run.start}:{run[-1] + 1}."
    )
