"""The hand that holds the probe: slow wander and tremor."""

from dataclasses import dataclass

import numpy as np

from RFTimeSeriesLogic.simulation.chance import band_noise
from RFTimeSeriesLogic.simulation.echoes import MARGIN_MM

# The rest of the margin is left for the tissue's own movement.
_REACH_MM = MARGIN_MM - 0.5
_WANDER_HZ, _TREMOR_HZ = (0.02, 0.2), (8.0, 12.0)
_AXIAL_WANDER_MM, _LATERAL_WANDER_MM = 0.012, 0.03
_TREMOR_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class HandPath:
    """How far tissue has moved through the image since the first frame; each `(frame,)` mm.

    Attributes:
        axial_mm: Along the lines, away from the probe.
        lateral_mm: Towards later lines. A convex probe rolls about its centre, and this is the arc at its focus.
    """

    axial_mm: np.ndarray
    lateral_mm: np.ndarray


def draw_hand_path(random: np.random.Generator, times_s: np.ndarray, unsteadiness: float) -> HandPath:
    """`unsteadiness` multiplies the movement of a steady hand, which levels off before it leaves the tissue."""

    def path(wander_mm: float) -> np.ndarray:
        course = band_noise(random, _WANDER_HZ, times_s) + _TREMOR_SHARE * band_noise(random, _TREMOR_HZ, times_s)
        return np.asarray(_REACH_MM * np.tanh(unsteadiness * wander_mm * (course - course[0]).real / _REACH_MM))

    return HandPath(path(_AXIAL_WANDER_MM), path(_LATERAL_WANDER_MM))
