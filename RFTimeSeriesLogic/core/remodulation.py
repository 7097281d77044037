"""IQ samples seen as RF, so that everything after the reader meets one kind of data."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from RFTimeSeriesLogic.core.samples import Block, Samples
from RFTimeSeriesLogic.core.saturation import Limits

# Half the length of `resample_poly`'s filter, in IQ samples. With this margin a block equals its part of the whole.
_MARGIN = 10


@dataclass(frozen=True, eq=False)
class RemodulatedSamples:
    """`Re(iq(t) exp(2 pi i f t))` at `factor` times the IQ rate, with `t = 0` at the first sample.

    `carrier` is `f` in cycles for each IQ sample. Where the IQ was clipped, the RF is pinned at `limits`.
    """

    iq: Samples
    carrier: float
    iq_limits: Limits

    @property
    def factor(self) -> int:
        """Enough for the whole IQ band above the carrier, and for four samples in a cycle."""
        return math.ceil(max(2 * self.carrier + 1, 4 * self.carrier) - 1e-9)

    @property
    def limits(self) -> Limits:
        # Beyond what unclipped I and Q can reach together.
        level = 1.5 * max(map(abs, self.iq_limits))
        return (-level, level)

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.iq.shape[:2], self.iq.shape[2] * self.factor)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.finfo(self.iq.dtype).dtype

    def __getitem__(self, block: Block) -> np.ndarray:
        from scipy.signal import resample_poly

        start, stop, step = block[2].indices(self.shape[2])
        first = max(start // self.factor - _MARGIN, 0)
        iq = self.iq[block[0], block[1], first : stop // self.factor + _MARGIN + 1]
        wanted = np.arange(start, stop, step)
        local = wanted - first * self.factor
        phase = 2 * np.pi * self.carrier / self.factor * wanted
        rf = np.zeros((*iq.shape[:2], len(wanted)), self.dtype)
        clipped = np.zeros(iq.shape, bool)
        for part, carrier in ((iq.real, np.cos(phase)), (iq.imag, -np.sin(phase))):
            rf += resample_poly(part, self.factor, 1, axis=2)[..., local] * carrier.astype(self.dtype)
            clipped |= (part <= self.iq_limits[0]) | (part >= self.iq_limits[1])
        # Padding stays padding, although the filter reaches into it.
        if (padding := np.asarray(~iq.any(0))).any() and len(iq) > 1:
            rf[:, padding[:, local // self.factor]] = 0
        if clipped.any():
            pinned = clipped[..., local // self.factor]
            rf[pinned] = np.copysign(self.limits[1], rf[pinned])
        return rf
