"""A cohort's features without hashing, cold and warm, and at ten times the patients. Each run is a new process."""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic import extract_features, read_recording
from RFTimeSeriesLogic.pipeline.recipe import load_recipe
from RFTimeSeriesLogic.studies.cache import FOLDER
from RFTimeSeriesLogic.studies.cohort import read_cohort
from RFTimeSeriesLogic.studies.cohort_features import cohort_features

SHAPE, REGION, PATIENTS = (128, 64, 1040), "box -8 2 8 18", (6, 60)
STATED = {"axes": "frame,line,sample", "sampling_frequency_mhz": 40, "line_pitch_mm": 0.3, "frame_rate_hz": 98}


def run(way, table):
    cohort, recipe = read_cohort(table), load_recipe()
    start = time.perf_counter()
    if way == "plain loop":
        for row in cohort.rows:
            extract_features(read_recording(cohort.folder / row.columns["recording"]), region=REGION)
    else:
        cohort_features(cohort, recipe)
    print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def measured(way, table):
    if way == "cold":
        shutil.rmtree(table.with_name(FOLDER), ignore_errors=True)
    return [float(word) for word in subprocess.check_output([sys.executable, __file__, way, table]).split()]


def main(folder):
    (folder / "acquisition.json").write_text(json.dumps(STATED))
    noise = np.random.default_rng(0).integers(-999, 999, SHAPE, np.int16)
    for patient in range(PATIENTS[-1]):
        np.save(folder / f"{patient}.npy", noise + patient)
    results = {}
    for count in PATIENTS:
        table = folder / "cohort.csv"
        rows = (f"p{patient},{patient}.npy,benign,{REGION}\n" for patient in range(count))
        table.write_text("patient,recording,label,region\n" + "".join(rows))
        rounds = [[measured(way, table) for way in ("plain loop", "cold", "warm")] for _ in range(2)]
        plain, results[count], warm = np.min(rounds, axis=0)
        cold = results[count]
        print(
            f"{count} patients: cold takes {cold[0] / plain[0]:.2f} x a plain loop, and {cold[0] / warm[0]:.1f} x warm"
        )
    print("Ten times the patients: {:.1f} x the time, {:.2f} x the peak memory".format(*cold / results[PATIENTS[0]]))


if __name__ == "__main__":
    if sys.argv[1:]:
        run(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
