"""From a cohort to a model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.progress import Progress, silent
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.learning.examples import Examples
from RFTimeSeriesLogic.learning.familiarity import FamiliarRange
from RFTimeSeriesLogic.learning.fitting import fit_calibrated
from RFTimeSeriesLogic.pipeline.model import Model, Training
from RFTimeSeriesLogic.pipeline.recipe import Recipe, load_recipe
from RFTimeSeriesLogic.studies.cohort import Cohort, read_cohort
from RFTimeSeriesLogic.studies.cohort_features import CohortFeatures, cohort_features
from RFTimeSeriesLogic.studies.labels import two_classes


def train_model(
    cohort: Cohort | str | Path,
    recipe: Recipe | str | Path = "default",
    frames: slice | None = None,
    positive: str | None = None,
    progress: Progress = silent,
) -> Model:
    """Train on every usable cell of a cohort.

    Args:
        cohort: A cohort, or the path of its table.
        recipe: A recipe, the name of a built-in one, or the path of a TOML file.
        frames: Which frames of each recording, before the recipe cuts them to its length.
        positive: For two tissue names of your own, the one whose likelihood is mapped.
    """
    cohort = cohort if isinstance(cohort, Cohort) else read_cohort(cohort)
    recipe = recipe if isinstance(recipe, Recipe) else load_recipe(recipe)
    classes = cohort_classes(cohort, recipe, positive)
    return fit_model(cohort_features(cohort, recipe, frames, progress), recipe, classes)


def cohort_classes(cohort: Cohort, recipe: Recipe, positive: str | None = None) -> tuple[str, str]:
    try:
        return two_classes([row.label for row in cohort.rows], recipe.takes_any_labels, positive)
    except InputError as error:
        raise InputError(f"{cohort.path}: {error}") from None


def fit_model(features: CohortFeatures, recipe: Recipe, classes: tuple[str, str]) -> Model:
    table = features.table.rows(features.table.usable)
    columns = recipe.features.columns or table.columns
    if unknown := [name for name in columns if name not in table.columns]:
        raise InputError(
            f"The recipe names the columns {', '.join(unknown)}, but its sets give {', '.join(table.columns)}."
        )
    recipe = replace(recipe, features=replace(recipe.features, columns=columns))
    examples = _examples(table, recipe, classes)
    training = Training(
        classes=classes,
        frames=features.frames,
        acquisition=features.conditions,
        fingerprints=features.fingerprints,
        simulated=features.simulated,
        patients=len(np.unique(table["patient"])),
        regions=len(np.unique(table["region"])),
        cells=len(table),
    )
    return Model(recipe, training, FamiliarRange.around(examples.values), fit_calibrated(examples, recipe.learner))


def _examples(table: FeatureTable, recipe: Recipe, classes: tuple[str, str]) -> Examples:
    key = recipe.validation.group
    group = np.arange(len(table)) if key == "cell" else np.unique(table[key], return_inverse=True)[1]
    region = np.cumsum(np.diff(table["region"], prepend=0) != 0)
    examples = Examples(table.matrix(recipe.features.columns), table["label"] == classes[1], group, region)
    for label, count in zip(classes, examples.groups_in_each_class(), strict=True):
        if count < 2:
            mend = (
                "Add patients, or use tissue-linear-svm for a single recording." if key == "patient" else "Mark more."
            )
            raise InputError(
                f"The recipe {recipe.name} needs at least two {key}s in each class, to calibrate on {key}s that it "
                f"did not see, but only {count} with usable features is labelled {label}. {mend}"
            )
    return examples
