"""Retake the manual's screenshots by going through the tutorial."""

import tempfile
from pathlib import Path

import ctk
import numpy as np
import slicer

from RFTimeSeriesLib import application
from RFTimeSeriesLib.locations import PACKAGE_PARENT
from RFTimeSeriesLogic.simulation.cases import simulate_case
from RFTimeSeriesLogic.studies.simulated_files import write_cohort
from Testing.Desktop.driving import run_and_exit, wait, widget


def capture(name):
    from PIL import Image

    wait()
    slicer.util.forceRenderAllViews()
    path = PACKAGE_PARENT / "docs" / "images" / f"{name}.png"
    ctk.ctkWidgetsUtils.grabWidget(slicer.util.mainWindow()).save(str(path))
    Image.open(path).convert("RGB").save(path.with_suffix(".jpg"), quality=88, subsampling=0)
    path.unlink()


def example():
    widget("tryExample").click()
    wait(180, until=application.panel().workspace.choices)
    widget("lookCloser").click()
    application.panel().workspace.settings.probe.AddControlPoint(-1.5, -15.5, 0)
    capture("slicer-example")


def own_recording(folder):
    np.save(folder / "core1.npy", simulate_case("prostate", True, 2, typical=True).capture.samples)
    application.open_file(folder / "core1.npy", None)
    widget("axes").text = "frame,line,sample"
    widget("applyAcquisition").click()
    capture("slicer-acquisition")


def training(folder):
    panel = application.panel()
    panel.example.attempt(panel.example.load_sample, "prostate")
    panel.workspace.settings.cohort_path = str(write_cohort(folder / "study", "prostate", 8, seed=1))
    widget("training").collapsed = False
    wait()
    widget("train").click()
    wait(180, until=lambda: panel.workspace.model)
    widget("compute").click()
    panel.recording.widget.collapsed = panel.regions.widget.collapsed = True
    capture("slicer-training")


def main():
    slicer.util.mainWindow().resize(1400, 900)
    slicer.util.setDataProbeVisible(False)
    slicer.util.selectModule("RFTimeSeries")
    example()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for step in (own_recording, training):
            slicer.mrmlScene.Clear()
            step(Path(folder))


run_and_exit(main)
