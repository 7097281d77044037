"""Sums over sliding windows, at a cost that does not depend on the window's size.

Cut an axis into blocks as long as the window: every window is then the tail of one block and the head of the next.
Nothing is subtracted, so a bright echo does not drown the faint ones behind it, as it would in a running sum.
"""

from itertools import pairwise

import numpy as np


def sliding_sums(values: np.ndarray, before: int, after: int) -> np.ndarray:
    """Along the last axis, the sum from `before` ahead of each element to `after` past it, cut at the ends."""
    *others, length = values.shape
    before, after = min(before, length - 1), min(after, length - 1)
    width = before + after + 1
    blocks = np.zeros((*others, (length - 1) // width + 2, width))
    flat = blocks.reshape(*others, -1)
    flat[..., before : before + length] = values
    heads = np.zeros_like(blocks[..., 1:, :])
    np.cumsum(blocks[..., 1:, :-1], -1, out=heads[..., 1:])
    heads += np.cumsum(blocks[..., :-1, ::-1], -1)[..., ::-1]
    return heads.reshape(*others, -1)[..., :length]


def window_sums(values: np.ndarray, line_reach: np.ndarray, sample_reach: int) -> np.ndarray:
    """Sums of `(line, sample)` values about each one. `line_reach` is `(sample,)`, since lines may fan out."""
    sums = sliding_sums(values, sample_reach, sample_reach)
    edges = [0, *(np.flatnonzero(np.diff(line_reach)) + 1), len(line_reach)]
    for first, last in pairwise(edges):
        if reach := int(line_reach[first]):
            sums[:, first:last] = sliding_sums(sums[:, first:last].T, reach, reach).T
    return sums
