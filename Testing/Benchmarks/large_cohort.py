"""A study of 200 patients and 50,000 cells, from files to report. Run `python -m Testing.Benchmarks.large_cohort`."""

import resource
import tempfile
import time
from pathlib import Path

from RFTimeSeriesLogic import evaluate, save_evaluation
from RFTimeSeriesLogic.formats.recordings import write_capture
from RFTimeSeriesLogic.simulation.cohorts import simulate_cohort

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), ["patient,recording,label,region"]
        small = {"lines": 24, "samples": 700, "frames": 64, "lesion_centre": (0, 9)}
        for patient, _, case in simulate_cohort("breast", 200, 0, **small):
            write_capture(case.capture, folder / f"{patient}.seq.nrrd")
            rows.append(f"{patient},{patient}.seq.nrrd,{case.label},box -9 2 9 16")
        (folder / "cohort.csv").write_text("\n".join(rows))
        start, start_cpu = time.perf_counter(), time.process_time()
        evaluation = evaluate(folder / "cohort.csv")
        save_evaluation(evaluation, folder / "study")
        took, cpu = time.perf_counter() - start, time.process_time() - start_cpu
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{evaluation.metrics['cells']} cells: {took:.0f} s ({cpu:.0f} s of CPU), at most {peak_mb:.0f} MB")
