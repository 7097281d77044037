"""The rivals of `default`, and what hand motion costs it, on simulated cohorts of 40 patients.

python -m Testing.Experiments.default_recipe FOLDER
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic import Status, load_recipe
from RFTimeSeriesLogic.pipeline.recipe_features import FeaturesSection
from RFTimeSeriesLogic.pipeline.recipe_learning import ClassifierSection
from RFTimeSeriesLogic.pipeline.recipe_motion import MotionSection
from RFTimeSeriesLogic.studies.cohort_features import cohort_features
from RFTimeSeriesLogic.studies.evaluation import cohort_trial
from Testing.Benchmarks.inputs import cohort_in

DEFAULT = load_recipe()
DEFAULT = replace(DEFAULT, validation=replace(DEFAULT.validation, repeats=3))
TEMPORAL_COLUMNS = FeaturesSection(leave_out=("wavelet",))
RIVALS = {
    "`default`": DEFAULT,
    **{
        kind: replace(DEFAULT, classifier=ClassifierSection(kind, grid, tuning_rows=300))
        for kind, grid in {"logistic": {"C": (0.01, 0.1, 1)}, "qda": {}, "knn": {"neighbours": (15, 45)}}.items()
    },
    **{name: replace(DEFAULT, features=FeaturesSection(sets=(name,))) for name in ("temporal-shape", "temporal-bins")},
    "with spectral": replace(DEFAULT, features=replace(TEMPORAL_COLUMNS, sets=("temporal", "spectral"))),
    "compensated": replace(DEFAULT, motion=MotionSection(compensate=True)),
}
KINDS = {"breast": {"organ": "breast", "patients": 40}, "prostate": {"organ": "prostate", "patients": 20}}


def rivals(folder):
    cohorts = [cohort_in(folder / name, **kind) for name, kind in KINDS.items()]
    print("| Cell AUC |", " | ".join(KINDS), "| CPU seconds |")
    for name, recipe in RIVALS.items():
        start = time.process_time()
        aucs = " | ".join(f"{cohort_trial(cohort, recipe).cells.auc():.3f}" for cohort in cohorts)
        print(f"| {name} | {aucs} | {time.process_time() - start:.0f} |", flush=True)


def hand_motion(folder, unsteadiness=10):
    """The same patients with a steady and an unsteady hand. No cell is left out, so the cells are the same too."""
    for name, kind in KINDS.items():
        steady = cohort_in(folder / name, **kind)
        unsteady = cohort_in(folder / f"{name}-unsteady", hand_motion=unsteadiness, **kind)
        for hand, cohort in {"steady": steady, "unsteady": unsteady}.items():
            for compensate in (False, True):
                kept, guarded = (MotionSection(exclude, compensate=compensate) for exclude in (False, True))
                trial = cohort_trial(cohort, replace(DEFAULT, motion=kept))
                table = cohort_features(cohort, replace(DEFAULT, motion=guarded)).table
                print(
                    f"{name}, {hand} hand, {'' if compensate else 'not '}compensated: AUC {trial.cells.auc():.3f} on "
                    f"{trial.results.estimated.mean():.0%} of the cells; "
                    f"median drift {np.median(table['drift_mm']):.2f} mm; "
                    f"the guard would leave out {np.mean(table.status == Status.MOVED):.0%}",
                    flush=True,
                )


if __name__ == "__main__":
    hand_motion(Path(sys.argv[1]))
    rivals(Path(sys.argv[1]))
