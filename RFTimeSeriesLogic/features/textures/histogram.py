"""Features of the values alone, wherever they lie."""

import numpy as np

from RFTimeSeriesLogic.features.textures.levels import Features, entropy, ratio, tally


def moments(deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Variance, skewness and excess kurtosis from (image, pixel) deviations from the mean."""
    squares = deviations * deviations
    variance = squares.mean(1)
    third, fourth = (np.vecdot(squares, factor) / deviations.shape[1] for factor in (deviations, squares))
    return variance, ratio(third, variance**1.5), ratio(fourth, variance**2, 3.0) - 3


def intensity_statistics(images: np.ndarray) -> Features:
    """The 18 `stat_` features. Those of the grey levels are the IBSI's `ih_` features of the same names."""
    rows = np.array([_summary(np.sort(image[~np.isnan(image)]).astype(float, copy=False)) for image in images]).T
    counts, mean, least, p10, p25, median, p75, p90, most, from_mean, robust, from_median, *powers = rows
    shape = dict(zip(("stat_var", "stat_skew", "stat_kurt"), powers, strict=True))
    mean_square = shape["stat_var"] + mean**2
    return {
        "stat_mean": mean,
        **shape,
        "stat_median": median,
        "stat_min": least,
        "stat_p10": p10,
        "stat_p90": p90,
        "stat_max": most,
        "stat_iqr": p75 - p25,
        "stat_range": most - least,
        "stat_mad": from_mean,
        "stat_rmad": robust,
        "stat_medad": from_median,
        "stat_cov": ratio(np.sqrt(shape["stat_var"]), mean),
        "stat_qcod": ratio(p75 - p25, p75 + p25),
        "stat_energy": mean_square * counts,
        "stat_rms": np.sqrt(mean_square),
    }


def _summary(ordered: np.ndarray) -> list[float]:
    at = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1]) * (len(ordered) - 1)
    below, above = ordered[at.astype(int)], ordered[np.ceil(at).astype(int)]
    _, p10, _, median, _, p90, _ = quantiles = below + (above - below) * (at % 1)
    middle = slice(ordered.searchsorted(p10), ordered.searchsorted(p90, "right"))
    # From the median, so that a flat image has deviations of exactly 0.
    ordered -= median
    shift, robust = ordered.mean(), ordered[middle]
    spreads = [_mean_distance(ordered, shift), _mean_distance(robust, robust.mean()) if len(robust) else 0.0]
    spreads.append(_mean_distance(ordered, 0.0))
    ordered -= shift
    return [len(ordered), median + shift, *quantiles, *spreads, *np.ravel(moments(ordered[None]))]


def _mean_distance(ordered: np.ndarray, centre: float) -> float:
    less = int(ordered.searchsorted(centre))
    return float(ordered[less:].sum() - ordered[:less].sum() + centre * (2 * less - len(ordered))) / len(ordered)


def histogram_features(levels: np.ndarray, count: int) -> Features:
    """The 7 `ih_` features that are not statistics of the grey levels."""
    histogram = tally(levels, count + 1)[:, 1:]
    shares = histogram / histogram.sum(1, keepdims=True)
    grey = np.arange(1, count + 1)
    from_mean = np.abs(grey - (shares * grey).sum(1, keepdims=True))
    gradient = np.gradient(histogram, axis=1)
    return {
        "ih_mode": np.where(histogram == histogram.max(1, keepdims=True), from_mean, np.inf).argmin(1) + 1.0,
        "ih_entropy": entropy(shares),
        "ih_uniformity": (shares**2).sum(1),
        "ih_max_grad": gradient.max(1),
        "ih_max_grad_g": gradient.argmax(1) + 1.0,
        "ih_min_grad": gradient.min(1),
        "ih_min_grad_g": gradient.argmin(1) + 1.0,
    }
