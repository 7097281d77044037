"""The movement that the whole image shares, which is mostly the probe's own."""

from dataclasses import dataclass

import numpy as np

from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.quality.motion import measure_motion

_STRIPS = 8


@dataclass(frozen=True, eq=False)
class Bulk:
    """Each is `(frame,)`, since the first frame: away from the probe, and towards later lines."""

    axial_samples: np.ndarray
    sideways_lines: np.ndarray


def measure_bulk(recording: Recording) -> Bulk:
    """The median over the whole image's sites that can be tracked, whichever region is mapped."""
    motion = measure_motion(recording, most_strips=_STRIPS)
    sites = motion.trackable if motion.trackable.any() else ~motion.trackable
    return Bulk(*motion.median_path(motion.axial_samples, motion.sideways_lines, sites).T)
