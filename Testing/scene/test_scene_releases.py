import json
from pathlib import Path

import numpy as np
import pytest

from Testing.scene.bench import hot_points, values


@pytest.mark.parametrize(
    "scene", sorted(Path(__file__).parents[1].glob("releases/*/scene.mrb")), ids=lambda path: path.parent.name
)
def test_a_released_scene_opens_whole_and_gives_the_same_maps(open_bench, scene):
    bench, expected = open_bench(), json.loads(scene.with_name("expected.json").read_text())["scene"]
    assert bench.scene.ReadFromMRB(str(scene), True)
    bench.settle()
    assert (bench.workspace.recording_problem, bench.workspace.problem) == (None, "")
    for name, column in expected["table"].items():
        assert bench.table()[name] == pytest.approx(column, abs=1e-4)
    np.testing.assert_allclose(np.nanmean(values(bench.result())), expected["mean_likelihood"], atol=1e-4)
    np.testing.assert_allclose(hot_points(bench).mean(0), expected["lesion_ras"], atol=1e-3)
    assert (bench.settings.needle_length_mm, bench.settings.fusion.GetName()) == (4, "MRI to TRUS")
