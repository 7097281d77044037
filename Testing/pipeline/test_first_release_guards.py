"""A model of release 0.1.0 has no operating range, and gets every check that needs none."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic import Recording, Status, load_model, map_likelihood, read_recording

FOLDER = Path(__file__).parents[1] / "releases" / "0.1.0"


def test_its_map_says_that_retraining_adds_the_operating_range():
    result = map_likelihood(read_recording(FOLDER / "case.npy"), load_model(FOLDER / "model.rfmodel"))
    assert any("no operating range" in caution and "Retraining" in caution for caution in result.cautions())


def test_it_gives_no_likelihood_on_white_noise():
    capture, model = read_recording(FOLDER / "case.npy").capture, load_model(FOLDER / "model.rfmodel")
    for shape in (capture.samples.shape, (capture.samples.shape[0], 50, 200)):
        noise = np.random.default_rng(0).normal(0, 300, shape).astype(np.int16)
        result = map_likelihood(Recording.from_capture(replace(capture, samples=noise)), model)
        assert set(result.status) == {Status.NO_TISSUE}
        assert np.isnan(result.likelihood).all()
        assert result.summary()["mean_likelihood"] is None
