import numpy as np
import pytest

from RFTimeSeriesLogic import Acquisition, InputError, Recording, extract_features
from RFTimeSeriesLogic.core.capture import Capture

TIMES = np.arange(100) / 100


def recording_with(**marks):
    samples = np.random.default_rng(0).normal(size=(100, 1, 20))
    return Recording.from_capture(Capture(samples, Acquisition(depth_mm=2), **marks))


@pytest.mark.parametrize(
    ("marks", "cause", "first"),
    [
        ({"frame_times_s": TIMES + 0.01 * (TIMES >= 0.3)}, "frame 30 comes 20 ms after", 30),
        ({"frame_times_s": TIMES - 0.01 * (TIMES >= 0.3)}, "frame 30 comes .* where 10 ms is usual", 30),
        ({"valid_frames": np.arange(100) != 30}, "frame 30 is marked invalid", 31),
    ],
    ids=["dropped", "repeated", "invalid"],
)
def test_uneven_frames_are_refused_with_a_run_that_works(marks, cause, first):
    recording = recording_with(**marks)
    with pytest.raises(InputError, match=f"{cause}.*--frames {first}:100"):
        extract_features(recording, frames=slice(10, None))
    assert extract_features(recording, frames=slice(first, 100)).usable.all()


def test_a_jittering_clock_is_accepted():
    jitter = np.random.default_rng(0).uniform(-1e-3, 1e-3, 100)
    assert extract_features(recording_with(frame_times_s=TIMES + jitter)).usable.all()
