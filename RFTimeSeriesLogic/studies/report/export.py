"""A study as a folder of files."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from RFTimeSeriesLogic.core.progress import Progress, silent
from RFTimeSeriesLogic.formats.output import staged_folder
from RFTimeSeriesLogic.formats.tables import write_columns
from RFTimeSeriesLogic.studies import breakdowns
from RFTimeSeriesLogic.studies.evaluation import Evaluation
from RFTimeSeriesLogic.studies.report.page import render_page
from RFTimeSeriesLogic.studies.report.provenance import provenance
from RFTimeSeriesLogic.studies.report.region_maps import save_region_maps

_OWN_FILE = re.compile(
    r"report\.html|metrics\.json|(predictions|regions|splits)\.csv|maps/region-[0-9]{4,}\.(nrrd|png)", re.IGNORECASE
)


def save_evaluation(
    evaluation: Evaluation, folder: Path | str, inputs: Iterable[Path] = (), progress: Progress = silent
) -> Path:
    """Write a study's files and return the path of `report.html`. Those of an earlier study go; other files stay."""
    folder, trial, inputs = Path(folder), evaluation.trial, list(inputs)
    record = evaluation.metrics | provenance(evaluation, inputs)
    with staged_folder(folder, inputs) as staged:
        maps = save_region_maps(evaluation, staged, progress)
        write_columns(staged / "predictions.csv", breakdowns.cell_columns(trial))
        write_columns(staged / "regions.csv", breakdowns.region_columns(trial) | maps)
        write_columns(staged / "splits.csv", breakdowns.split_columns(trial))
        (staged / "metrics.json").write_bytes(json.dumps(record, indent=2, allow_nan=False).encode() + b"\n")
        (staged / "report.html").write_bytes(render_page("study.html", record=record).encode())
    return folder / "report.html"
