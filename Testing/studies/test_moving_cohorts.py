"""Malignant tissue flickers here and benign tissue does not. Some of the recordings drift."""

from dataclasses import replace

import numpy as np
import pytest

from RFTimeSeriesLogic import (
    InputError,
    Recording,
    Status,
    evaluate,
    load_model,
    load_recipe,
    map_likelihood,
    save_model,
    train_model,
)
from RFTimeSeriesLogic.pipeline.recipe_motion import MotionSection
from Testing.planted import save_cohort, save_recording
from Testing.speckle import SETTINGS, moving_speckle

BOX, COUNT = "box -2 2 1 6", 48
# Still at first, then drifting.
LATE, EARLY = (np.interp(np.arange(2 * COUNT), (0, COUNT, 2 * COUNT), path) for path in ((0, 0, 0.6), (0, 0.6, 0.6)))


def scan(malignant, seed, path):
    rf = moving_speckle(axial_mm=path, seed=seed, frames=len(path))
    rng, time = np.random.default_rng(seed), np.arange(len(path))[:, None, None]
    flicker = np.sin(time * (2.0 if malignant else 0.7) + rng.uniform(0, 7, rf.shape[1:]))
    return (rf + 150 * flicker).astype(np.int16)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """Of ten patients, the first two drift in their first frames."""
    folder, rows = tmp_path_factory.mktemp("moving"), []
    for patient in range(10):
        rf = scan(patient % 2, patient, EARLY if patient < 2 else LATE)
        save_recording(folder / f"{patient}.npy", rf, **SETTINGS)
        rows.append((f"p{patient}", f"{patient}.npy", ("benign", "malignant")[patient % 2], BOX))
    return save_cohort(folder / "cohort.csv", rows)


def recipe(**motion):
    default = load_recipe()
    frames, validation = replace(default.frames, at_most=COUNT), replace(default.validation, repeats=1, folds=2)
    return replace(default, frames=frames, validation=validation, motion=MotionSection(**motion))


def test_a_study_lists_what_drifted_and_scores_it_only_when_it_is_put_back(cohort):
    study = evaluate(cohort, recipe())
    table, exclusions = study.trial.features.table, study.metrics["exclusions"]
    assert set(table["patient"][table.status == Status.MOVED]) == {"p0", "p1"}
    assert [each["reasons"].get("moved") for each in exclusions["classes"].values()] == [12, 12]
    assert not study.trial.results.estimated[:, table.status == Status.MOVED].any()
    # Without a score, their pairs would count half and give about 0.8.
    assert exclusions["cell_auc_without_exclusions"] > 0.9
    assert study.metrics["confounders"]["motion"]["auc_ci"][0] < 0.5


@pytest.mark.parametrize("choice", ["stillest", "compensate"])
def test_a_model_keeps_its_choice_and_applies_it(cohort, tmp_path, choice):
    trained = train_model(cohort, recipe(**{choice: True}))
    assert trained.training.cells == 120
    save_model(trained, tmp_path / "m.rfmodel")
    model, plain = load_model(tmp_path / "m.rfmodel"), train_model(cohort, recipe())
    assert choice in model.summary()
    for malignant in (False, True):
        recording = Recording.from_array(scan(malignant, 20, EARLY), **SETTINGS)
        assert map_likelihood(recording, plain, BOX).summary()["reasons"] == {"moved": 12}
        summary = map_likelihood(recording, model, BOX).summary()
        assert (summary["cells_without_estimate"], summary["percent_positive"]) == (0, 100 * malignant)
        assert summary["frames"] == ([48, 96] if choice == "stillest" else [0, 48])


def test_a_model_that_keeps_moved_cells_says_so_on_its_maps(cohort):
    model = train_model(cohort, recipe(exclude=False))
    result = map_likelihood(Recording.from_array(scan(True, 20, EARLY), **SETTINGS), model, BOX)
    assert Status.MOVED not in result.status
    assert any("keeps cells that moved" in caution for caution in result.cautions())


def test_one_frame_has_no_motion_to_compensate():
    with pytest.raises(InputError, match="concerns time series"):
        replace(load_recipe("prostate-radiomics-svm"), motion=MotionSection(compensate=True))
