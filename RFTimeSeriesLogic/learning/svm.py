"""Support vector machines: fitted by scikit-learn, kept as steps."""

from collections.abc import Mapping, Sequence

import numpy as np

from RFTimeSeriesLogic.learning.examples import Examples
from RFTimeSeriesLogic.learning.steps import Step, squared_distances

Settings = Mapping[str, float]


def fit_linear_svms(examples: Examples, candidates: Sequence[Settings]) -> list[Step]:
    """One step for each candidate's `C`."""
    gram = examples.values @ examples.values.T
    steps = []
    for settings in candidates:
        support, coefficients, bias = _solve(gram, examples, settings["C"])
        steps.append(Step("linear", {"bias": bias, **settings}, {"weights": coefficients @ examples.values[support]}))
    return steps


def fit_rbf_svms(examples: Examples, candidates: Sequence[Settings]) -> list[Step]:
    """One step for each candidate's `C` and `gamma`. Distances are taken once, and each kernel once."""
    distances = squared_distances(examples.values, examples.values)
    kernel = np.empty_like(distances)
    steps = {}
    for gamma in {settings["gamma"] for settings in candidates}:
        np.exp(np.multiply(distances, -gamma, out=kernel), out=kernel)
        for index, settings in enumerate(candidates):
            if settings["gamma"] == gamma:
                support, coefficients, bias = _solve(kernel, examples, settings["C"])
                arrays = {"support_vectors": examples.values[support], "coefficients": coefficients}
                steps[index] = Step("rbf_svm", {"bias": bias, **settings}, arrays)
    return [steps[index] for index in range(len(candidates))]


def _solve(kernel: np.ndarray, examples: Examples, cost: float) -> tuple[np.ndarray, np.ndarray, float]:
    from sklearn import config_context
    from sklearn.svm import SVC

    with config_context(assume_finite=True):
        fit = SVC(C=cost, kernel="precomputed").fit(kernel, examples.positive, sample_weight=examples.weights)
    return fit.support_, fit.dual_coef_[0], float(fit.intercept_[0])
