"""Features of each pixel against the eight around it."""

from collections.abc import Iterator

import numpy as np

from RFTimeSeriesLogic.features.textures.levels import Features, ratio, tally
from RFTimeSeriesLogic.features.textures.size_matrices import size_features

_DEPENDENCE_TAGS = (
    "ngl_lde ngl_hde ngl_lgce ngl_hgce ngl_ldlge ngl_ldhge ngl_hdlge ngl_hdhge ngl_glnu ngl_glnu_norm "
    "ngl_dcnu ngl_dcnu_norm ngl_dc_perc ngl_gl_var ngl_dc_var ngl_dc_entr ngl_dc_energy"
)
_COARSENESS_OF_A_FLAT_IMAGE = 1e6


def grey_tone_features(levels: np.ndarray, count: int) -> Features:
    """The 5 `ngt_` features, over the pixels that have a neighbour in the mask."""
    wide = levels.astype(np.int16)
    inside = (levels > 0).astype(np.int16)
    neighbours = sum(_windows(inside)) - inside
    # The distance from the neighbours' mean, times their number, is whole, so it is tallied for each such number.
    distance = np.abs(wide * (neighbours + 1) - sum(_windows(wide)))
    codes, shape = wide * 9 + neighbours, (len(levels), count + 1, 9)
    pixels = tally(codes, 9 * (count + 1)).reshape(shape)[:, 1:, 1:].sum(2)
    differences = (tally(codes, 9 * (count + 1), distance).reshape(shape)[:, 1:, 1:] / np.arange(1, 9)).sum(2)

    total, present = pixels.sum(1), (pixels > 0).sum(1)
    shares, grey = ratio(pixels, total[:, None]), np.arange(1, count + 1)
    both = (pixels > 0)[:, :, None] & (pixels > 0)[:, None, :]
    gap = np.abs(grey[:, None] - grey) * both
    weighted, summed = shares * differences, differences.sum(1)
    pair_shares = shares[:, :, None] + shares[:, None, :]
    spread = (shares[:, :, None] * shares[:, None, :] * gap**2).sum((1, 2))
    imbalance = (np.abs((grey * pixels)[:, :, None] - (grey * pixels)[:, None, :]) * both).sum((1, 2))
    complexity = (gap * ratio(weighted[:, :, None] + weighted[:, None, :], pair_shares)).sum((1, 2))
    return {
        "ngt_coarseness": ratio(np.ones(len(levels)), weighted.sum(1), _COARSENESS_OF_A_FLAT_IMAGE),
        "ngt_contrast": ratio(spread * summed, present * (present - 1) * total),
        "ngt_busyness": ratio(weighted.sum(1) * total, imbalance),
        "ngt_complexity": ratio(complexity, total),
        "ngt_strength": ratio((pair_shares * gap**2).sum((1, 2)), summed),
    }


def dependence_features(levels: np.ndarray, count: int) -> Features:
    """The 17 `ngl_` features, from how many pixels of each 3 x 3 window have the level of its centre."""
    alike = np.sum([window == levels for window in _windows(levels)], 0)
    image = np.repeat(np.arange(len(levels)), levels[0].size)
    return size_features(_DEPENDENCE_TAGS, image, levels.ravel(), alike.ravel(), levels, count)


def _windows(images: np.ndarray) -> Iterator[np.ndarray]:
    """The images moved to each of the nine places of a 3 x 3 window, with zeros beyond their edges."""
    _, rows, columns = images.shape
    padded = np.zeros((len(images), rows + 2, columns + 2), images.dtype)
    padded[:, 1:-1, 1:-1] = images
    return (padded[:, down : down + rows, across : across + columns] for down, across in np.ndindex(3, 3))
