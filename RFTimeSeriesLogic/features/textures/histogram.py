"""Features of the values alone, wherever they lie."""

import numpy as np

from RFTimeSeriesLogic.features.textures.levels import Features, entropy, ratio, tally


def moments(deviations: np.ndarray, counts: np.ndarray | int) -> Features:
    """Variance, skewness and excess kurtosis from (image, pixel) deviations from the mean, 0 outside the mask."""
    squares = deviations * deviations
    variance = squares.sum(1) / counts
    return {
        "stat_var": variance,
        "stat_skew": ratio(np.einsum("ip,ip->i", squares, deviations) / counts, variance**1.5),
        "stat_kurt": ratio(np.einsum("ip,ip->i", squares, squares) / counts, variance**2, 3.0) - 3,
    }


def intensity_statistics(images: np.ndarray) -> Features:
    """The 18 `stat_` features. Those of the grey levels are the IBSI's `ih_` features of the same names."""
    values = images.reshape(len(images), -1).astype(float)
    values.sort()
    outside = np.isnan(values)
    counts = values.shape[1] - np.count_nonzero(outside, axis=1)
    values, outside = values[:, : counts.max()], outside[:, : counts.max()]

    at = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1]) * (counts[:, None] - 1)
    below, above = (np.take_along_axis(values, whole(at).astype(int), 1) for whole in (np.floor, np.ceil))
    least, p10, p25, median, p75, p90, most = (below + (above - below) * (at % 1)).T

    middle = (values >= p10[:, None]) & (values <= p90[:, None])
    # From the median, so that a flat image has deviations of exactly 0.
    values -= median[:, None]
    values[outside] = 0
    from_median = np.abs(values).sum(1) / counts
    in_middle = np.count_nonzero(middle, axis=1)
    robust = values - ratio(values.sum(1, where=middle), in_middle)[:, None]
    robust_deviation = ratio(np.abs(robust, out=robust).sum(1, where=middle), in_middle)

    shift = values.sum(1) / counts
    values -= shift[:, None]
    values[outside] = 0
    mean, shape = median + shift, moments(values, counts)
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
        "stat_mad": np.abs(values, out=values).sum(1) / counts,
        "stat_rmad": robust_deviation,
        "stat_medad": from_median,
        "stat_cov": ratio(np.sqrt(shape["stat_var"]), mean),
        "stat_qcod": ratio(p75 - p25, p75 + p25),
        "stat_energy": mean_square * counts,
        "stat_rms": np.sqrt(mean_square),
    }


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
