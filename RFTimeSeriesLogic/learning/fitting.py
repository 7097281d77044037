"""Scaling, tuning, fitting and calibrating a classifier, all within the rows that it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from RFTimeSeriesLogic.core.threads import map_in_threads
from RFTimeSeriesLogic.learning.calibration import fit_platt
from RFTimeSeriesLogic.learning.classifiers import CLASSIFIERS
from RFTimeSeriesLogic.learning.examples import Examples
from RFTimeSeriesLogic.learning.folds import stratified_group_folds
from RFTimeSeriesLogic.learning.roc import weighted_auc
from RFTimeSeriesLogic.learning.steps import Step, run_steps


@dataclass(frozen=True)
class Learner:
    """Attributes:
    grid: The values to try for each of the classifier's settings.
    folds: How many folds, by group, tune the settings and calibrate the scores.
    most_rows: Beyond this, rows are thinned. A kernel's memory grows with their square.
    """

    classifier: str
    grid: Mapping[str, Sequence[float]]
    folds: int
    most_rows: int
    seed: int


def fit_calibrated(examples: Examples, learner: Learner) -> list[Step]:
    """Steps from features to a likelihood; without the last, to a raw score. Each class needs two groups."""
    rng = np.random.default_rng(learner.seed)
    examples = examples.thinned(learner.most_rows, rng)
    grid = {name: [value] for name, value in CLASSIFIERS[learner.classifier].defaults.items()} | dict(learner.grid)
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]

    def test_scores(test: np.ndarray) -> list[np.ndarray]:
        fitted = _fit(examples.rows(~test), learner.classifier, candidates)
        return [run_steps(steps, examples.values[test]) for steps in fitted]

    folds = stratified_group_folds(examples, learner.folds, rng)
    held_out = np.empty((len(candidates), len(examples)))
    merit = np.zeros(len(candidates))
    for test, scores in zip(folds, map_in_threads(test_scores, folds), strict=True):
        held_out[:, test] = scores
        tested = examples.rows(test)
        merit += [weighted_auc(tested.positive, candidate, tested.weights) for candidate in scores]
    best = int(np.argmax(merit.round(9)))
    (steps,) = _fit(examples, learner.classifier, [candidates[best]])
    return [*steps, fit_platt(held_out[best], examples)]


def _fit(examples: Examples, classifier: str, candidates: Sequence[Mapping[str, float]]) -> list[list[Step]]:
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(examples.values, sample_weight=examples.weights)
    scaling = Step("standardize", arrays={"mean": scaler.mean_, "deviation": scaler.scale_})
    scaled = replace(examples, values=run_steps([scaling], examples.values))
    return [[scaling, step] for step in CLASSIFIERS[classifier].fit(scaled, candidates)]
