"""The temporal features and the map of a whole frame, beside the peer. Run `python -m Testing.Benchmarks.temporal`."""

import tempfile
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic import Recording, extract_features, map_likelihood, train_model
from RFTimeSeriesLogic.core.cells import tile
from RFTimeSeriesLogic.core.regions import WholeFrame
from RFTimeSeriesLogic.simulation.cases import simulate_case
from RFTimeSeriesLogic.studies.simulated_files import write_cohort
from Testing.Benchmarks.temporal_peer import cell_series, peer_features
from Testing.Benchmarks.timing import best_times, cores, header, in_seconds, row, speed_up

LINES, SAMPLES = 128, 2080
CONVEX = {"line_pitch_mm": None, "radius_mm": 10, "field_of_view_deg": 140}


def recording(frames=128, **acquisition):
    capture = simulate_case("breast", True, 0, frames=frames, lines=LINES, samples=SAMPLES).capture
    stated = replace(capture.acquisition, sampling_frequency_mhz=40, **{"line_pitch_mm": 0.3} | acquisition)
    return Recording.from_capture(replace(capture, acquisition=stated))


def against_the_peer(usual):
    cells = tile(WholeFrame(), usual.geometry)

    def peer():
        return peer_features(cell_series(usual.samples, cells), len(usual.frames))

    ours = extract_features(usual)
    row("Median relative difference from the peer", f"{np.nanmedian(np.abs(ours.values / peer() - 1)):.0e}")
    for count, name in {1: "one core", 2: "two cores"}.items():
        with cores(count):
            took = best_times({"peer": peer, "ours": partial(extract_features, usual)}, 11)
        times = f"{in_seconds(took['ours'])} against {in_seconds(took['peer'])}"
        row(f"Speed-up on {name}", f"{speed_up(took['ours'], took['peer'])} ({times})")


def other_shapes(usual):
    shapes = {"convex": recording(**CONVEX), **{f"{frames} frames": recording(frames) for frames in (96, 256, 1000)}}
    time_last = np.ascontiguousarray(usual.samples.T).T
    shapes["time stored last"] = Recording.from_capture(replace(usual.capture, samples=time_last))
    for name, other in shapes.items():
        both = {"usual": usual, name: other}
        with cores(2):
            took = best_times({key: partial(extract_features, each) for key, each in both.items()})
            tracemalloc.start()
            extract_features(other)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        cost = {key: took[key] / np.prod(each.shape) for key, each in both.items()}
        row(
            f"Cost of a sample against the usual, and memory: {name}",
            f"{cost[name] / cost['usual']:.2f}; {peak / 1e6:.0f} MB",
        )


def against_the_scan(usual):
    with tempfile.TemporaryDirectory() as folder:
        model = train_model(write_cohort(Path(folder), "breast", 16, 0))
    capture = usual.capture
    rate = model.training.acquisition["sampling_frequency_mhz"]
    fitting = Recording.from_capture(
        replace(capture, acquisition=replace(capture.acquisition, sampling_frequency_mhz=rate))
    )
    with cores(2):
        took = best_times({"map": partial(map_likelihood, fitting, model)}, 11)["map"]
    scan = len(fitting.frames) / fitting.acquisition.frame_rate_hz
    row("`map_likelihood`, with the motion check, as a share of the acquisition time", f"{took / scan:.2f}")


if __name__ == "__main__":
    usual = recording()
    header("Measure", "Figure")
    for part in (against_the_peer, other_shapes, against_the_scan):
        part(usual)
