"""Features of straight runs of one grey level."""

import numpy as np

from RFTimeSeriesLogic.features.textures.levels import Features, bordered
from RFTimeSeriesLogic.features.textures.size_matrices import size_features

_TAGS = (
    "rlm_sre rlm_lre rlm_lgre rlm_hgre rlm_srlge rlm_srhge rlm_lrlge rlm_lrhge rlm_glnu rlm_glnu_norm "
    "rlm_rlnu rlm_rlnu_norm rlm_r_perc rlm_gl_var rlm_rl_var rlm_rl_entr"
)


def run_length_features(levels: np.ndarray, count: int, merged: bool = False) -> Features:
    """The 16 `rlm_` features, averaged over the four directions; if `merged`, of the sum of their matrices."""
    flat, steps = bordered(levels)
    runs = [_runs(flat, step) for step in steps]
    if merged:
        image, level, length = map(np.concatenate, zip(*runs, strict=True))
        return size_features(_TAGS, image, level, length, levels, count, len(steps))
    each = [size_features(_TAGS, *own, levels, count) for own in runs]
    return dict(zip(each[0], np.mean([list(features.values()) for features in each], 0), strict=True))


def run_starts(pixels: np.ndarray) -> np.ndarray:
    """Which of a row of pixels differ from the one before."""
    starts = np.ones(len(pixels), bool)
    np.not_equal(pixels[1:], pixels[:-1], out=starts[1:])
    return starts


def _runs(flat: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The image, level and length of each run, with those of the zeros between them."""
    images, pixels = flat.shape
    whole = np.zeros((images, (pixels // step + 1) * step), np.uint8)
    whole[:, :pixels] = flat
    # Pixels a step apart become neighbours.
    along = whole.reshape(images, -1, step).swapaxes(1, 2).ravel()
    first = np.flatnonzero(run_starts(along))
    level = along[first]
    return first // whole.shape[1], level, np.where(level, np.diff(first, append=len(along)), 0)
