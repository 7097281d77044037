"""The temporal features of a whole frame, beside the peer. Run `python -m Testing.Benchmarks.temporal`."""

import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np

from RFTimeSeriesLogic import Recording, extract_features
from RFTimeSeriesLogic.core.cells import tile
from RFTimeSeriesLogic.core.regions import WholeFrame
from RFTimeSeriesLogic.simulation.cases import simulate_case
from Testing.Benchmarks.inputs import unchecked_features
from Testing.Benchmarks.temporal_peer import cell_series, peer_features
from Testing.Benchmarks.timing import best_times, cores, header, in_seconds, row, speed_up

LINES, SAMPLES = 128, 2080
CONVEX = {"line_pitch_mm": None, "radius_mm": 10, "field_of_view_deg": 140}


def recording(frames=128, **acquisition):
    capture = simulate_case("breast", True, 0, frames=frames, lines=LINES, samples=SAMPLES).capture
    stated = replace(capture.acquisition, sampling_frequency_mhz=40, **{"line_pitch_mm": 0.3} | acquisition)
    return Recording.from_capture(replace(capture, acquisition=stated))


def features(recording):
    return unchecked_features(recording, tile(WholeFrame(), recording.geometry), "temporal")


def against_the_peer(usual):
    cells = tile(WholeFrame(), usual.geometry)

    def peer():
        return peer_features(cell_series(usual.samples, cells), len(usual.frames))

    ours = features(usual)
    row("Median relative difference from the peer", f"{np.nanmedian(np.abs(ours.values / peer() - 1)):.0e}")
    for count, name in {1: "one core", 2: "two cores"}.items():
        with cores(count):
            took = best_times(
                {"peer": peer, "ours": partial(features, usual), "checked": partial(extract_features, usual)}, 11
            )
        times = f"{in_seconds(took['ours'])} against {in_seconds(took['peer'])}"
        row(f"Speed-up on {name}", f"{speed_up(took['ours'], took['peer'])} ({times})")
    row("The same with every check, as `extract_features` makes them", speed_up(took["checked"], took["peer"]))


def other_shapes(usual):
    shapes = {"convex": recording(**CONVEX), **{f"{frames} frames": recording(frames) for frames in (96, 256, 1000)}}
    time_last = np.ascontiguousarray(usual.samples.T).T
    shapes["time stored last"] = Recording.from_capture(replace(usual.capture, samples=time_last))
    for name, other in shapes.items():
        both = {"usual": usual, name: other}
        with cores(2):
            took = best_times({key: partial(features, each) for key, each in both.items()})
            tracemalloc.start()
            features(other)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        cost = {key: took[key] / np.prod(each.shape) for key, each in both.items()}
        row(
            f"Cost of a sample against the usual, and memory: {name}",
            f"{cost[name] / cost['usual']:.2f}; {peak / 1e6:.0f} MB",
        )


if __name__ == "__main__":
    usual = recording()
    header("Measure", "Figure")
    for part in (against_the_peer, other_shapes):
        part(usual)
