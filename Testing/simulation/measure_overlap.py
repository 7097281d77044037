"""Prints how far clean simulated classes overlap on the temporal features, for docs/reference/simulation.md."""

import argparse
import time

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from RFTimeSeriesLogic import Recording, extract_features
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.simulation.cases import simulate_case
from RFTimeSeriesLogic.simulation.cohorts import simulate_cohort


def classifier():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def inputs(table):
    """`wavelet` follows the gain, and does not repeat from one window to the next."""
    return table.matrix([name for name in table.columns if name != "wavelet"])


def cohort_cells(organ, patients, seed, signal):
    """The usable cells of every marked region, with each cell's class and patient."""
    tables, malignant, owners = [], [], []
    for patient, _, case in simulate_cohort(organ, patients, seed, signal=signal, clean=True):
        table = extract_features(Recording.from_capture(case.capture), region=case.region)
        tables.append(table.rows(table.usable))
        malignant += [case.label == "malignant"] * len(tables[-1])
        owners += [patient] * len(tables[-1])
    return FeatureTable.stacked(tables), np.array(malignant), np.array(owners)


def held_out_auc(values, malignant, owners):
    """The mean of the AUCs within folds of whole patients."""
    aucs = []
    for repeat in range(10):
        for train, test in StratifiedGroupKFold(5, shuffle=True, random_state=repeat).split(values, malignant, owners):
            scores = classifier().fit(values[train], malignant[train]).decision_function(values[test])
            aucs.append(roc_auc_score(malignant[test], scores))
    return np.mean(aucs)


def print_typical_maps(organ, model):
    for malignant in (False, True):
        for seed in range(3):
            started = time.process_time()
            case = simulate_case(organ, malignant, seed, typical=True, clean=True)
            seconds = time.process_time() - started
            table = extract_features(Recording.from_capture(case.capture))
            table, mask = table.rows(table.usable), case.lesion_mask
            indices = mask.grid.indices_from_plane(np.column_stack([table["x_mm"], table["z_mm"]]))
            inside, positive = mask.values[tuple(np.rint(indices).astype(int))] == 1, model.predict(inputs(table))
            print(
                f"  typical {case.label} ({seconds:.2f} CPU s): {positive[inside].mean():.0%} of the lesion and "
                f"{positive[~inside].mean():.0%} of the rest called malignant"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("organ", choices=["breast", "prostate"])
    parser.add_argument("patients", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-signal", dest="signal", action="store_false")
    options = parser.parse_args()
    table, malignant, owners = cohort_cells(**vars(options))
    print(f"Simulated {options.organ}: held-out cell AUC {held_out_auc(inputs(table), malignant, owners):.2f}")
    for name in ("higuchi_fd", "mean_central_frequency"):
        benign, cancer = (np.percentile(table[name][cells], (5, 50, 95)).round(3) for cells in (~malignant, malignant))
        print(f"  {name} at 5, 50 and 95%: benign {benign}, malignant {cancer}")
    if options.signal:
        print_typical_maps(options.organ, classifier().fit(inputs(table), malignant))


if __name__ == "__main__":
    main()
