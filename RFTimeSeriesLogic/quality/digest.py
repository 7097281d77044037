"""A region's quality in the few numbers that a study keeps."""

from dataclasses import dataclass

import numpy as np

from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.quality.drift import CellMotion
from RFTimeSeriesLogic.quality.levels import clipped_share, snr_db

_MOST_CELLS_FOR_NOISE = 32


@dataclass(frozen=True)
class QualityDigest:
    """Over the cells that lie in the image: medians, but means for the step and for clipping.

    Attributes:
        frames_lost: Dropped, repeated, blank or invalid in the whole recording. Those used never have any.
    """

    drift_mm: float
    pulsation_mm: float
    step_samples: float
    cells_moved: int
    snr_db: float
    clipped_share: float
    frames_lost: int
    has_timestamps: bool


def motion_figures(motion: CellMotion, cells: Cells) -> tuple[float, float, float, int]:
    """The first four of a `QualityDigest`."""
    imaged = cells.sample_counts > 0
    drift, pulsation = (float(np.median(values[imaged])) for values in (motion.drift_mm, motion.pulsation_mm))
    return drift, pulsation, float(motion.step_samples[imaged].mean()), int(motion.moved[imaged].sum())


def level_figures(recording: Recording, cells: Cells) -> tuple[float, float]:
    """The next two, which read samples."""
    # A median needs few cells, and each costs as much as its features do.
    imaged = np.flatnonzero(cells.sample_counts)
    snr = snr_db(recording, cells.only(np.sort(np.random.default_rng(0).permutation(imaged)[:_MOST_CELLS_FOR_NOISE])))
    median = float(np.nanmedian(snr)) if np.isfinite(snr).any() else np.nan
    return median, float(np.nanmean(clipped_share(recording, cells)))
