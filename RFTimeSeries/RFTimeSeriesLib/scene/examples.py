"""Simulated cases in the scene."""

from pathlib import Path

from RFTimeSeriesLib.scene import marks, models
from RFTimeSeriesLib.scene.workspace import Workspace
from RFTimeSeriesLogic.simulation.bodies import Organ
from RFTimeSeriesLogic.studies.demo import DemoFiles, unseen_case


def load_sample(workspace: Workspace, organ: Organ) -> None:
    """A malignant case, with the box or the needle that a clinician would mark."""
    simulated = unseen_case(organ)
    workspace.load(simulated.capture, f"Simulated {organ}")
    assert workspace.case is not None
    marks.add_region(workspace.case.bmode, marks.draw_region(workspace.case, simulated.region))


def open_example(workspace: Workspace, demo_folder: Path) -> None:
    """The breast sample, mapped with the model that `rfts demo` left in the folder."""
    load_sample(workspace, "breast")
    assert workspace.case is not None
    marks.add_region(workspace.case.bmode, marks.Mark())
    workspace.use_model(
        models.add_model(workspace.scene, DemoFiles.within(demo_folder).model, "Simulated breast model")
    )
    workspace.compute()
