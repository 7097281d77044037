"""From Compute to a drawn overlay, beside the bare call. Run `python3 run.py slicer-benchmark PATH_TO_SLICER`."""

import sys
import tempfile
import time
from pathlib import Path

import slicer

from Testing.Desktop.driving import run_and_exit, wait, widget

# Slicer imports the top of SciPy itself.
HEAVY = ("scipy.fft", "scipy.signal", "sklearn", "pywt", "matplotlib", "threadpoolctl", "RFTimeSeriesLogic")


def main():
    print("Imported at start-up:", [name for name in HEAVY if name in sys.modules] or "nothing heavy")
    from RFTimeSeriesLib import application
    from RFTimeSeriesLib.scene.models import add_model
    from RFTimeSeriesLogic import Recording, map_likelihood, save_model, train_model
    from RFTimeSeriesLogic.simulation.cases import simulate_case
    from RFTimeSeriesLogic.studies.simulated_files import write_cohort

    slicer.util.mainWindow().resize(1400, 900)
    slicer.util.selectModule("RFTimeSeries")
    workspace = application.panel().workspace
    capture = simulate_case("breast", True, 0, lines=128, samples=2080).capture
    recording = Recording.from_capture(capture)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        model = train_model(write_cohort(Path(folder), "breast", 8, 0))
        save_model(model, path := Path(folder, "model.rfmodel"))
        workspace.load(capture, "Benchmark")
        workspace.use_model(add_model(slicer.mrmlScene, path))

    compute = widget("compute")
    took = {"bare": [], "overlay": [], "drawn": []}
    for _ in range(11):
        workspace.settings.computed = False
        wait(0.2)
        start = time.perf_counter()
        map_likelihood(recording, model)
        took["bare"].append(time.perf_counter() - start)
        start = time.perf_counter()
        with slicer.util.RenderBlocker():
            compute.click()
            took["overlay"].append(time.perf_counter() - start)
        slicer.app.layoutManager().sliceWidget("Red").sliceView().forceRender()
        took["drawn"].append(time.perf_counter() - start)
        assert workspace.overlays.shown is not None
    bare, overlay, drawn = map(min, took.values())
    print(f"Compute to overlay: {overlay / bare:.2f}x the bare call ({bare:.3f} s); once drawn, {drawn / bare:.2f}x")


run_and_exit(main)
