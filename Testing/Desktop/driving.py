"""For scripts that run inside the desktop application; `run.py` starts them."""

import re
import time
import traceback
from pathlib import Path

import qt
import slicer


def run_and_exit(main):
    """Run once the application has started. It fails if `main` raises, or if anything of ours logs a warning."""

    def run():
        try:
            main()
            complaints = our_complaints()
            assert not complaints, "\n".join(complaints)
        except Exception:
            traceback.print_exc()
            slicer.util.exit(1)
        else:
            slicer.util.exit(0)

    qt.QTimer.singleShot(0, run)


def our_complaints():
    log = Path(slicer.app.errorLogModel().filePath).read_text("utf-8", "replace")
    entries = re.findall(r"^\[(?:WARNING|ERROR|CRITICAL|FATAL)\].*", log, re.MULTILINE)
    # Other modules and the graphics driver complain too, and differently on each machine.
    return [entry for entry in entries if re.search(r"RFTimeSeries|\[(VTK|Python)\]", entry)]


def widget(name):
    return slicer.util.findChild(slicer.modules.rftimeseries.widgetRepresentation(), name)


def wait(seconds=0.5, until=None):
    """Let the application work for so long, or until a condition holds, which must happen within that time."""
    end = time.monotonic() + seconds
    while time.monotonic() < end and not (until and until()):
        slicer.app.processEvents()
        time.sleep(0.01)
    assert until is None or until(), f"still waiting after {seconds} s"
