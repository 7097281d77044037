"""One recipe or model, tested on a cohort's features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from RFTimeSeriesLogic.core.progress import Progress, silent
from RFTimeSeriesLogic.core.status import Status, can_be_called, flagged, is_out_of_range
from RFTimeSeriesLogic.learning.examples import Examples
from RFTimeSeriesLogic.learning.levels import Level, cell_level, group_level, region_level
from RFTimeSeriesLogic.learning.predictor import Predictor
from RFTimeSeriesLogic.learning.splits import Split, carried_over
from RFTimeSeriesLogic.learning.validation import HeldOut, fit_splits, held_out
from RFTimeSeriesLogic.pipeline.model import Model
from RFTimeSeriesLogic.pipeline.recipe import Recipe
from RFTimeSeriesLogic.studies.cohort_features import CohortFeatures
from RFTimeSeriesLogic.studies.protocol import examples_of, require_trainable, resolved, splits_of


@dataclass(frozen=True, eq=False)
class Trial:
    """The rows of `examples` and `results` are those of `features.table`; there is a predictor for each split.

    Attributes:
        model: The saved model that was tested, where nothing was trained.
    """

    recipe: Recipe
    classes: tuple[str, str]
    features: CohortFeatures
    examples: Examples
    splits: Sequence[Split]
    predictors: Sequence[Predictor]
    model: Model | None = None

    @cached_property
    def results(self) -> HeldOut:
        return held_out(self.examples.values, self.splits, self.predictors)

    @cached_property
    def cells(self) -> Level:
        return cell_level(self.examples, self.results, self.recipe.classifier.threshold)

    @cached_property
    def regions(self) -> Level:
        """Of those that keep enough cells for a call, as on a map."""
        cells = self.cells
        called = self._can_be_called()[cells.repeat, self.examples.region[cells.unit]]
        return region_level(self.examples, cells.where(called), self.recipe.classifier.region_share)

    def _can_be_called(self) -> np.ndarray:
        """`(repeat, region)` booleans."""
        status, results, owner = self.features.table.status, self.results, self.examples.region
        found = []
        for tested, estimated in zip(results.tested, results.estimated, strict=True):
            own = flagged(status, ~estimated, Status.UNLIKE_TRAINING)
            counted = (own != Status.OUTSIDE_IMAGE, estimated, is_out_of_range(own))
            found.append(can_be_called(*(np.bincount(owner, each & tested) for each in counted)))
        return np.array(found)

    @property
    def by_patient(self) -> bool:
        return self.recipe.validation.group == "patient"

    def levels(self) -> dict[str, Level]:
        """Within one recording, only cells are counted."""
        if not self.by_patient:
            return {"cell": self.cells}
        return {"cell": self.cells, "region": self.regions, "patient": group_level(self.regions)}

    def word_for(self, level: str) -> str:
        """On MRI, the level of cells counts voxels."""
        return "voxel" if level == "cell" and self.features.table.unit == "voxel" else level

    def refitted(self, examples: Examples, recipe: Recipe, splits: Sequence[Split]) -> "Trial":
        """On other values or labels for the same rows."""
        predictors = fit_splits(examples, splits, recipe.learner)
        return replace(self, recipe=recipe, examples=examples, splits=splits, predictors=predictors, model=None)


def run_trial(
    features: CohortFeatures,
    recipe: Recipe,
    classes: tuple[str, str],
    progress: Progress = silent,
    like: Trial | None = None,
) -> Trial:
    """`like` is a trial on the same patients, or within one recording the same cells, whose splits are used."""
    recipe = resolved(recipe, features)
    examples, splits = examples_and_splits(features, recipe, classes, like)
    return Trial(recipe, classes, features, examples, splits, fit_splits(examples, splits, recipe.learner, progress))


def examples_and_splits(
    features: CohortFeatures, recipe: Recipe, classes: tuple[str, str], like: Trial | None = None
) -> tuple[Examples, Sequence[Split]]:
    """For a resolved recipe. Raises `InputError` unless every split can be trained on."""
    examples = examples_of(features, recipe, classes)
    require_trainable(examples, recipe, classes)
    if like is None:
        splits = splits_of(examples, features, recipe, np.random.default_rng(recipe.validation.seed))
    else:
        splits = carried_over(like.splits, like.examples.group, examples.group)
    for split in splits:
        require_trainable(examples.rows(split.train), recipe, classes, f"once {split.name} is held out, ")
    return examples, splits


def outside_trial(features: CohortFeatures, model: Model) -> Trial:
    negative, positive = model.training.classes
    features = replace(features, table=model.judged(features.table))
    examples = examples_of(features, model.recipe, (negative, positive))
    everything = np.ones(len(examples), bool)
    splits = [Split("outside cohort", ~everything, everything)]
    return Trial(model.recipe, (negative, positive), features, examples, splits, [model.predictor], model)
