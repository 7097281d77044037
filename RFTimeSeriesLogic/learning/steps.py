"""Fitted steps as plain data, and the one predictor that runs them.

Slicer releases carry different versions of scikit-learn, so a model is trained with it but predicts without it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from RFTimeSeriesLogic.core.threads import map_in_threads

_KERNEL_ENTRIES = 2**17


@dataclass(frozen=True, eq=False)
class Step:
    """One fitted stage. It takes (rows, columns) and gives new columns or, as a classifier, one score for each row.

    Attributes:
        parameters: Anything that JSON holds.
        branches: Lists of steps that this one chooses between or combines.
    """

    kind: str
    parameters: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    branches: Sequence[Sequence["Step"]] = ()


def run_steps(steps: Sequence[Step], values: np.ndarray) -> np.ndarray:
    for step in steps:
        values = STEP_KINDS[step.kind](step, values)
    return values


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(rows, others), by one matrix product."""
    left = np.column_stack([rows, np.einsum("ij,ij->i", rows, rows), np.ones(len(rows))])
    right = np.column_stack([-2 * others, np.ones(len(others)), np.einsum("ij,ij->i", others, others)])
    return left @ right.T


def _standardize(step: Step, values: np.ndarray) -> np.ndarray:
    return (values - step.arrays["mean"]) / step.arrays["deviation"]


def _linear(step: Step, values: np.ndarray) -> np.ndarray:
    return np.einsum("ij,j->i", values, step.arrays["weights"]) + step.parameters["bias"]


def _rbf_svm(step: Step, values: np.ndarray) -> np.ndarray:
    vectors = step.arrays["support_vectors"]

    def scores(rows: np.ndarray) -> np.ndarray:
        kernel = squared_distances(rows, vectors)
        kernel *= -step.parameters["gamma"]
        return np.exp(kernel, out=kernel) @ step.arrays["coefficients"]

    blocks = np.array_split(values, 1 + len(values) * len(vectors) // _KERNEL_ENTRIES)
    return np.concatenate(map_in_threads(scores, blocks)) + step.parameters["bias"]


def _platt(step: Step, scores: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh((step.parameters["slope"] * scores + step.parameters["offset"]) / 2)


STEP_KINDS: dict[str, Callable[[Step, np.ndarray], np.ndarray]] = {
    "standardize": _standardize,
    "linear": _linear,
    "rbf_svm": _rbf_svm,
    "platt": _platt,
}
