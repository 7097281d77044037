"""A whole study: a recipe validated on a cohort, or a saved model tested on one, with its checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.progress import Progress, silent
from RFTimeSeriesLogic.learning.levels import paired_difference
from RFTimeSeriesLogic.pipeline.model import Model
from RFTimeSeriesLogic.pipeline.recipe import Recipe, load_recipe
from RFTimeSeriesLogic.pipeline.recipe_lesions import LesionsSection
from RFTimeSeriesLogic.pipeline.set_rules import describes_regions
from RFTimeSeriesLogic.studies import breakdowns, checks
from RFTimeSeriesLogic.studies.cautions import cautions
from RFTimeSeriesLogic.studies.cohort import Cohort, as_cohort
from RFTimeSeriesLogic.studies.cohort_features import cohort_features
from RFTimeSeriesLogic.studies.false_findings import false_findings
from RFTimeSeriesLogic.studies.grades import each_grade_against_the_rest, studied_rows
from RFTimeSeriesLogic.studies.protocol import patient_values, require_enough_patients, side_of_split, with_validation
from RFTimeSeriesLogic.studies.region_quality import quality_metrics
from RFTimeSeriesLogic.studies.training import cohort_classes
from RFTimeSeriesLogic.studies.trial import Trial, outside_trial, run_trial

RecipeLike = Recipe | str | Path


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`metrics` is ready for JSON; `docs/reference/reports.md` lists its keys."""

    cohort: Cohort
    trial: Trial
    metrics: dict[str, Any]
    rivals: Sequence[Trial] = ()

    def summary(self) -> str:
        """The AUCs, the comparisons and the cautions, a line each."""
        aucs = [
            "{} AUC {:.2f} (95% interval {:.2f} to {:.2f})".format(
                self.trial.word_for(name).capitalize(), auc, *self.metrics[f"{name}_auc_ci"]
            )
            for name in self.trial.levels()
            if (auc := self.metrics[f"{name}_auc"]) is not None
            and (name, self.trial.features.table.unit) != ("cell", "region")
        ]
        differences = [
            "{} AUC less that of {}: {:+.2f} (95% interval {:+.2f} to {:+.2f})".format(
                self.trial.word_for(name).capitalize(), each["recipe"], found["difference"], *found["ci"]
            )
            for each in self.metrics["comparisons"]
            for name in ("cell", "region")
            if (found := each[name])
        ]
        return "\n".join([*aucs, *differences, *self.metrics["cautions"]])


def evaluate(
    cohort: Cohort | str | Path,
    recipe: RecipeLike = "default",
    *,
    model: Model | None = None,
    against: Sequence[RecipeLike] = (),
    scheme: str | None = None,
    seed: int | None = None,
    permutations: int = 0,
    frames: slice | None = None,
    positive: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Validate a recipe by patient or, given a `model`, test that on patients whom it has never seen.

    Args:
        against: Other recipes to run on the same splits, each compared with a paired interval.
        scheme, seed: In place of the recipe's own.
        permutations: How many times to repeat the study on shuffled labels.
        frames, positive: As for `train_model`.
    """
    cohort = as_cohort(cohort)
    if model is not None and (against or scheme or positive or seed is not None):
        raise InputError("A saved model is tested as it is, so it takes no validation, seed, positive class or rivals.")
    chosen = model.recipe if model else with_validation(load_recipe(recipe), cohort.rows, scheme, seed)
    if permutations and chosen.validation.group != "patient":
        raise InputError("The permutation test shuffles patients, but this recipe splits the cells of one recording.")
    cohort = studied_rows(cohort, chosen)
    listed = len(cohort.rows)
    if model is None:
        rivals = [_as_rival(load_recipe(each), chosen) for each in against]
        trial, *others = _trials(cohort, [chosen, *rivals], frames, positive, progress)
    else:
        cohort = side_of_split(cohort, chosen, testing=True)
        trial, others = outside_trial(cohort_features(cohort, chosen, frames, progress, model), model), []

    metrics = trial_metrics(trial)
    metrics["confounders"] = checks.confounder_scores(trial, progress)
    metrics["acquisition_differences"] = checks.acquisition_differences(trial)
    metrics["quality"] = quality_metrics(trial)
    metrics["permutation_test"] = checks.permutation_test(trial, permutations, progress) if permutations else None
    metrics["comparisons"] = [comparison(trial, other) for other in others]
    metrics["false_findings"] = false_findings(cohort, trial, progress)
    metrics["grades"] = each_grade_against_the_rest(trial, progress)
    metrics["cautions"] = cautions(trial, metrics)
    if len(cohort.rows) < listed:
        metrics["cautions"].append(f"Only the rows whose split is test were used: {len(cohort.rows)} of {listed}.")
    return Evaluation(cohort, trial, metrics, others)


def cohort_trial(
    cohort: Cohort,
    recipe: Recipe,
    frames: slice | None = None,
    positive: str | None = None,
    progress: Progress = silent,
) -> Trial:
    return _trials(studied_rows(cohort, recipe), [recipe], frames, positive, progress)[0]


def _trials(
    cohort: Cohort, recipes: Sequence[Recipe], frames: slice | None, positive: str | None, progress: Progress
) -> list[Trial]:
    """All on the first one's splits. Whatever can be refused is, before anything is fitted."""
    classes = cohort_classes(cohort, recipes[0], positive)
    patient_values(cohort.rows, recipes[0])
    require_enough_patients(cohort.rows, recipes[0], classes)
    features = [cohort_features(cohort, recipe, frames, progress) for recipe in recipes]
    first = run_trial(features[0], recipes[0], classes, progress)
    rivals = zip(features[1:], recipes[1:], strict=True)
    return [first, *(run_trial(own, recipe, classes, progress, first) for own, recipe in rivals)]


def _as_rival(rival: Recipe, chosen: Recipe) -> Recipe:
    """It is held out in the same way, but tuned in its own."""
    cells = {(each.cell_in_words(), describes_regions(each.sets)) for each in (rival.features, chosen.features)}
    if chosen.validation.group == "cell" and len(cells) > 1:
        raise InputError(
            f"{chosen.name} splits cells, so {rival.name} must have the same cells to be compared with it."
        )
    if rival.lesions not in (chosen.lesions, LesionsSection()):
        raise InputError(f"{rival.name} studies other lesions than {chosen.name}, so the two cannot be compared.")
    validation = replace(chosen.validation, tuning_folds=rival.validation.tuning_folds)
    return replace(rival, validation=validation, lesions=LesionsSection(chosen.lesions.grade_groups))


def trial_metrics(trial: Trial) -> dict[str, Any]:
    features, validation = trial.features, trial.recipe.validation
    metrics: dict[str, Any] = {
        "recipe": trial.recipe.name,
        "validation": "outside cohort" if trial.model else validation.scheme,
        "splits": len(trial.splits),
        "repeats": len(trial.results.score),
        "negative_class": trial.classes[0],
        "positive_class": trial.classes[1],
        "simulated": features.simulated or bool(trial.model and trial.model.training.simulated),
        "frames": features.frames,
        "patients": len({region.row.patient for region in features.regions}),
        "regions": len(features.regions),
        "cells": len(features.table),
        "region_auc": None,
        "region_auc_ci": None,
    }
    for name, level in trial.levels().items():
        figures = level.auc_figures() | level.call_figures() | level.calibration_figures()
        figures |= level.roc_figures(np.random.default_rng([validation.seed, 2]))
        figures["independent_units"] = level.groups_in_each_class
        metrics |= {f"{name}_{key}": value for key, value in figures.items()}
    right = trial.regions.right(trial.recipe.classifier.region_share)
    return metrics | {
        "regions_right": float(right.sum() / metrics["repeats"]),
        "hanley_mcneil": breakdowns.hanley_mcneil(trial),
        "exclusions": breakdowns.exclusions(trial),
        "subgroups": breakdowns.subgroups(trial),
        "feature_frequency": breakdowns.feature_frequency(trial),
    }


def comparison(trial: Trial, other: Trial) -> dict[str, Any]:
    """The first trial's AUC less the other's, on the units that both gave an estimate."""
    ours, theirs = trial.features.table, other.features.table
    place = ("region", *trial.features.modality.place)
    same_cells = all(np.array_equal(ours[key], theirs.keys.get(key, ())) for key in place)
    found: dict[str, Any] = {"recipe": other.recipe.name, "cell": None, "region": None}
    for (name, first), second in zip(trial.levels().items(), other.levels().values(), strict=True):
        if name == "region" or (name == "cell" and same_cells):
            keys = (level.repeat * len(ours) + level.unit for level in (first, second))
            _, in_first, in_second = np.intersect1d(*keys, return_indices=True)
            difference = paired_difference(first.where(in_first), second.where(in_second))
            found[name] = difference and second.auc_figures() | difference
    return found
