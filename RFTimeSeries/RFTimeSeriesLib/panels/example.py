"""Simulated cases to try the module on."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import slicer

from RFTimeSeriesLib.packages import missing_packages
from RFTimeSeriesLib.panels.job import JobWidget
from RFTimeSeriesLib.panels.section import Section
from RFTimeSeriesLib.scene import examples
from RFTimeSeriesLib.scene.workspace import Workspace
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.simulation.bodies import Organ


class ExampleSection(Section):
    def __init__(self, workspace: Workspace, refresh: Callable[[], None]) -> None:
        super().__init__("", workspace, refresh)
        self._folder: Path | None = None
        tip = "Simulates a cohort, trains a model on it, and maps a new case"
        self._try = self.button("Try an example", "tryExample", self._start, tip)
        self._job = JobWidget()
        self.form.setContentsMargins(0, 0, 0, 0)
        for widget in (self._try, self._job, self.trouble):
            self.form.addRow(widget)

    def load_sample(self, organ: Organ) -> None:
        _require_packages()
        with slicer.util.WaitCursor():
            examples.load_sample(self.workspace, organ)

    def reset(self) -> None:
        super().reset()
        self._job.stop()
        self._tidy()

    def show(self) -> str:
        self._try.visible = not self._job.running
        return ""

    def _start(self) -> None:
        _require_packages()
        self._folder = folder = Path(tempfile.mkdtemp(prefix="RFTimeSeries-", dir=slicer.app.temporaryPath))
        self._job.start(["demo", str(folder), "--no-report"], lambda: self.attempt(self._open, folder), self._failed)

    def _open(self, folder: Path) -> None:
        try:
            examples.open_example(self.workspace, folder)
        finally:
            self._tidy()

    def _failed(self, message: str) -> None:
        self._tidy()
        self.fail_later(message)

    def _tidy(self) -> None:
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = None


def _require_packages() -> None:
    if missing_packages():
        raise InputError("Install the packages first, with the button above.")
