"""Every recipe on several kinds of simulated cohort. Run `python -m Testing.Benchmarks.recipes FOLDER [RECIPE ...]`."""

import sys
import time
from dataclasses import replace
from pathlib import Path

from RFTimeSeriesLogic import load_recipe, read_cohort
from RFTimeSeriesLogic.pipeline.recipe import recipe_names
from RFTimeSeriesLogic.studies.evaluation import cohort_trial
from RFTimeSeriesLogic.studies.simulated_files import COHORT_TABLE, write_cohort

COHORTS = {
    "breast": {"organ": "breast", "patients": 16},
    "prostate": {"organ": "prostate", "patients": 10},
    "no signal": {"organ": "breast", "patients": 16, "signal": False},
}


def cohort_in(folder, **kind):
    table = folder / COHORT_TABLE
    return read_cohort(table if table.exists() else write_cohort(folder, seed=0, **kind))


def cell_auc(cohort, recipe):
    if recipe.takes_any_labels:
        # These split the cells of what they are given: here, of two lesions.
        cohort = replace(cohort, rows=cohort.rows[:2])
    recipe = replace(recipe, validation=replace(recipe.validation, repeats=min(recipe.validation.repeats, 10)))
    figures = cohort_trial(cohort, recipe).cells.auc_figures()
    return "{:.2f} ({:.2f} to {:.2f})".format(figures["auc"], *figures["auc_ci"])


if __name__ == "__main__":
    cohorts = [cohort_in(Path(sys.argv[1], name), **kind) for name, kind in COHORTS.items()]
    print("| Recipe |", " | ".join(COHORTS), "| CPU seconds |")
    for name in sys.argv[2:] or [each for each in recipe_names() if not load_recipe(each).features.reads_mri]:
        start = time.process_time()
        aucs = [cell_auc(cohort, load_recipe(name)) for cohort in cohorts]
        print(f"| `{name}` |", " | ".join(aucs), f"| {time.process_time() - start:.0f} |", flush=True)
