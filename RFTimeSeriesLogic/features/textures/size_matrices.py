"""What runs, zones and dependences share: features of a matrix of grey level against size."""

import numpy as np

from RFTimeSeriesLogic.features.textures.levels import Features, entropy


def size_features(
    tags: str, image: np.ndarray, level: np.ndarray, size: np.ndarray, levels: np.ndarray, count: int, passes: int = 1
) -> Features:
    """From the image, grey level and size of each run or zone of `levels`. Those of level 0 are ignored.

    Args:
        tags: The family's names for the features, in the IBSI's order, between spaces. Only one has the 17th.
        passes: How many times each pixel was counted.
    """
    # Sizes reach the image's area but few occur, so only those get a column.
    occurs = np.bincount(size) > 0
    occurs[0] = False
    sizes, grey = np.flatnonzero(occurs).astype(float), np.arange(1.0, count + 1)
    shape = (len(levels), count + 1, len(sizes) + 1)
    codes = (image * shape[1] + level) * shape[2] + np.cumsum(occurs)[size]
    matrix = np.bincount(codes, minlength=np.prod(shape)).reshape(shape)[:, 1:, 1:]

    total = matrix.sum((1, 2))
    joint = matrix / total[:, None, None]
    by_grey, by_size = joint.sum(2), joint.sum(1)
    small, large, low, high = sizes**-2, sizes**2, grey**-2, grey**2
    grey_uniformity, size_uniformity = (by_grey**2).sum(1), (by_size**2).sum(1)
    values = [
        *(by_size @ small, by_size @ large, by_grey @ low, by_grey @ high),
        *(joint @ of_size @ of_grey for of_size in (small, large) for of_grey in (low, high)),
        *(grey_uniformity * total, grey_uniformity, size_uniformity * total, size_uniformity),
        total / (passes * np.array([np.count_nonzero(own) for own in levels])),
        (by_grey * (grey - (by_grey @ grey)[:, None]) ** 2).sum(1),
        (by_size * (sizes - (by_size @ sizes)[:, None]) ** 2).sum(1),
        entropy(joint.reshape(len(joint), -1)),
        (joint**2).sum((1, 2)),
    ]
    return dict(zip(tags.split(), values, strict=False))
