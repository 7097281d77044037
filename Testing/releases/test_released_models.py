"""Files that a release wrote. They are never written again: a later release must open them as they are."""

import json
from pathlib import Path

import numpy as np
import pytest

from RFTimeSeriesLogic import load_model, load_recipe, map_likelihood, read_cohort, read_recording

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def test_the_first_release_is_kept():
    assert RELEASES[0].name == "0.1.0"


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_released_model_gives_the_likelihoods_that_it_gave(folder):
    cohort, model = read_cohort(folder / "cohort.csv"), load_model(folder / "model.rfmodel")
    recording = read_recording(folder / cohort.rows[0].columns["recording"])
    result = map_likelihood(recording, model)
    expected = json.loads((folder / "expected.json").read_text())
    np.testing.assert_allclose(result.likelihood, expected["likelihood"], atol=1e-4)
    assert result.labels.tolist() == expected["labels"]
    assert len(map_likelihood(recording, model, cohort.region(cohort.rows[0], recording)).cells) == 2
    assert load_recipe(folder / "recipe.toml").classifier == model.recipe.classifier
