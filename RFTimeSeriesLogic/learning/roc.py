"""How well scores rank positive rows above negative ones."""

import numpy as np


def weighted_auc(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> float:
    """The area under the ROC curve; a tie counts half. Both classes must be present."""
    _, level = np.unique(scores, return_inverse=True)
    positives, negatives = np.bincount(level, weights * positive), np.bincount(level, weights * ~positive)
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / (positives.sum() * negatives.sum()))
