"""`temporal-bins`, `temporal-shape` and the parametric maps of a whole frame, beside their peers.

Run `python -m Testing.Benchmarks.other_sets`. Times are the process's CPU time on one thread.
"""

import time
from functools import partial

import numpy as np

from RFTimeSeriesLogic import extract_features
from RFTimeSeriesLogic.core.cells import tile
from RFTimeSeriesLogic.core.regions import WholeFrame
from RFTimeSeriesLogic.features.feature_set import Options
from RFTimeSeriesLogic.features.parametric_maps import parametric_maps
from Testing.Benchmarks.other_sets_peer import peer_maps, peer_shape, peer_spectrum
from Testing.Benchmarks.temporal import CONVEX, recording
from Testing.Benchmarks.temporal_peer import cell_series
from Testing.Benchmarks.timing import cores


def cpu_times(rivals, rounds):
    """The least CPU seconds that each took, and what it gave."""
    best, results = dict.fromkeys(rivals, float("inf")), {}
    for _ in range(rounds):
        for name, work in rivals.items():
            start = time.process_time()
            results[name] = work()
            best[name] = min(best[name], time.process_time() - start)
    return best, results


def against_the_peer(usual, name, of_cell):
    cells = tile(WholeFrame(), usual.geometry)
    rivals = {
        "peer": lambda: np.array([of_cell(series) for series in cell_series(usual.samples, cells)]),
        "ours": lambda: extract_features(usual, [name]).values,
    }
    took, found = cpu_times(rivals, 2)
    print(
        f"{name}: {took['peer'] / took['ours']:.1f}x  ({took['ours']:.2f} s, peer {took['peer']:.2f} s); "
        f"median difference {np.nanmedian(np.abs(found['ours'] / found['peer'] - 1)):.0e}"
    )


def window_sizes(name, frame):
    rivals = {mm: partial(parametric_maps, frame, Options({"window_mm": mm})) for mm in (1, 2, 4, 8, 16)}
    took, _ = cpu_times(rivals | {"peer": partial(peer_maps, frame.samples[0].astype(float), (7, 103))}, 5)
    costs = ", ".join(f"{mm} mm {took[mm] / took[2]:.2f}" for mm in rivals)
    print(f"maps, {name}: {costs} of {took[2]:.3f} s; {took['peer'] / took[2]:.1f}x SciPy's running means")


if __name__ == "__main__":
    usual = recording()
    with cores(1):
        window_sizes("linear", recording(1))
        window_sizes("convex", recording(1, **CONVEX))
        against_the_peer(usual, "temporal-bins", lambda series: peer_spectrum(series)[1:])
        against_the_peer(usual, "temporal-shape", peer_shape)
