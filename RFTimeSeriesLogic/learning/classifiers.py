"""The table of classifiers that recipes can name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from RFTimeSeriesLogic.learning import svm
from RFTimeSeriesLogic.learning.examples import Examples
from RFTimeSeriesLogic.learning.steps import Step


@dataclass(frozen=True)
class Classifier:
    """Attributes:
    fit: Fits every candidate's settings to the same standardised rows, so that they can share work.
    defaults: The settings that it takes, with their values where a recipe is silent.
    """

    fit: Callable[[Examples, Sequence[svm.Settings]], list[Step]]
    defaults: dict[str, float]


CLASSIFIERS = {
    "linear-svm": Classifier(svm.fit_linear_svms, {"C": 1.0}),
    "rbf-svm": Classifier(svm.fit_rbf_svms, {"C": 1.0, "gamma": 0.1}),
}
