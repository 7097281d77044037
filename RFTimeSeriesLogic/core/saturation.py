"""The amplitudes at which a recording's converter saturates."""

import math

import numpy as np

from RFTimeSeriesLogic.core.samples import ALL, Samples

Limits = tuple[float, float]
NO_LIMITS: Limits = (-math.inf, math.inf)

_SAMPLES_TO_INSPECT = 500_000
_SMALLEST_CONVERTER = 2**7
_HITS_THAT_ARE_NO_CHANCE = 3


def converter_limits(samples: Samples, clip_level: float | None) -> Limits:
    """The values at or beyond which a sample (for IQ, either part) is clipped.

    The number type alone does not tell: 12-bit converters are stored in 16 bits, and MATLAB turns both into doubles.
    So whole numbers that pile up at a power of two mark the limit, whatever type holds them.
    """
    if clip_level is not None:
        return (-clip_level, clip_level)
    if samples.dtype.kind == "u":
        return (0, np.iinfo(samples.dtype).max)
    frames, lines, length = samples.shape
    step = math.ceil(frames * lines * length / _SAMPLES_TO_INSPECT)
    values = samples[:: min(step, frames), :: math.ceil(step / frames), ALL]
    if values.dtype.kind == "c":
        values = np.stack([values.real, values.imag])
    if values.dtype.kind == "f":
        values = values[np.isfinite(values)]
        if not values.any() or not np.array_equal(values, np.rint(values)):
            return NO_LIMITS
    reach = max(int(values.max()) + 1, -int(values.min()))
    if reach >= _SMALLEST_CONVERTER and reach.bit_count() == 1:
        hits = np.count_nonzero((values >= reach - 1) | (values <= -reach))
        if hits >= _HITS_THAT_ARE_NO_CHANCE:
            return (-reach, reach - 1)
    if samples.dtype == np.int8:
        return (-(2**7), 2**7 - 1)
    return (-(2**15), 2**15 - 1) if reach <= 2**15 else NO_LIMITS
