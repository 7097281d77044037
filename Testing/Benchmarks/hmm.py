"""HMM training and the order experiment against hmmlearn's scaling mode, in CPU time on one thread.

    python -m Testing.Benchmarks.hmm [REPEATS]

Both sides run REPEATS (default 1) of the 100 repeats of all 8 shuffles and 9 folds, turn about, on simulated series.
"""

import sys
import time

import numpy as np

from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.learning.classifiers import CLASSIFIERS
from RFTimeSeriesLogic.learning.examples import Examples
from RFTimeSeriesLogic.learning.hmm import bin_edges
from RFTimeSeriesLogic.learning.markov import baum_welch, spread_start
from RFTimeSeriesLogic.learning.splits import leave_one_value_out
from RFTimeSeriesLogic.learning.steps import binned_differences
from RFTimeSeriesLogic.pipeline.extraction import extract_features
from RFTimeSeriesLogic.simulation.order import simulate_order_cohort
from RFTimeSeriesLogic.studies.order import REPEATS, Experiment, blocks_of
from RFTimeSeriesLogic.studies.order_cohort import patch_box
from Testing.Benchmarks.timing import cores
from Testing.hmm_peer import peer_model, peer_scores

SETTINGS = CLASSIFIERS["hmm"].defaults
ITERATIONS = int(SETTINGS["iterations"])


def cohort():
    """9 patients and 576 cells; the paper has 9 and 570."""
    series = []
    for _, _, capture in simulate_order_cohort(9, 0):
        recording = Recording.from_capture(capture)
        cell_mm = (2 * capture.acquisition.line_pitch_mm, 44 * recording.geometry.sample_spacing_mm)
        series.append(extract_features(recording, ["series"], patch_box(recording.geometry), cell_mm=cell_mm).values)
    region = np.repeat(np.arange(len(series)), len(series[0]))
    return Examples(np.vstack(series), region % 2 == 1, region // 2, region)


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def training(examples):
    symbols = binned_differences(examples.values, bin_edges(examples.weighted(), 10))
    classes = [symbols[~examples.positive], symbols[examples.positive]]
    weights, ours, theirs = [np.ones(len(each)) for each in classes], [], []
    for _ in range(3):
        ours.append(timed(baum_welch, spread_start(6, 10), classes, weights, ITERATIONS)[0])
        theirs.append(timed(lambda: [peer_model(each, ITERATIONS) for each in classes])[0])
    print(
        f"Training on {symbols.shape}: {min(ours):.3f} s, hmmlearn {min(theirs):.2f} s, {min(theirs) / min(ours):.1f}x"
    )


def order(examples, repeats):
    experiment = Experiment(examples, leave_one_value_out(examples.group), SETTINGS, len(examples), 0)

    def our_accuracy(block, repeat):
        return experiment.measure(experiment.shuffled(block, repeat))[0][0]

    def peer_accuracy(block, repeat):
        values, called = experiment.shuffled(block, repeat), np.zeros(len(examples), bool)
        for split in experiment.splits:
            train, test = split.train, split.test
            called[test] = peer_scores(values[train], examples.positive[train], values[test], ITERATIONS) > 0
        return (called == examples.positive).mean()

    runs = [(block, repeat) for block in blocks_of(128) for repeat in range(repeats)]
    results = np.array([[timed(side, *run) for side in (our_accuracy, peer_accuracy)] for run in runs])
    (ours, theirs), gap = results[..., 0].sum(0), np.ptp(results[..., 1], axis=1).max()
    print(
        f"Order experiment, {repeats} of {REPEATS} repeats: {ours:.1f} s, hmmlearn {theirs:.1f} s, "
        f"{theirs / ours:.1f}x; accuracies differ by at most {gap:.4f}"
    )


if __name__ == "__main__":
    with cores(1):
        simulated = cohort()
        training(simulated)
        order(simulated, int(sys.argv[1]) if sys.argv[1:] else 1)
