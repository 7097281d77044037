"""Maps as files: volumes in LPS mm, pictures, tables and a summary."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic.core.bmode import BMode
from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.progress import Progress, silent
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.regions import Region
from RFTimeSeriesLogic.core.status import Status
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.formats.output import staged_folder
from RFTimeSeriesLogic.formats.tables import write_columns
from RFTimeSeriesLogic.formats.volumes import write_volume
from RFTimeSeriesLogic.mapping.likelihood import LikelihoodMap
from RFTimeSeriesLogic.mapping.pictures import Backdrop, draw_map


def save_likelihood_map(
    result: LikelihoodMap, folder: Path, inputs: Iterable[Path] = (), truth: Sequence[np.ndarray] = ()
) -> None:
    """Write the six files of `rfts map`. `truth` holds outlines of a simulated lesion, for the picture."""
    recording, features = result.recording, result.features
    bmode = BMode(recording).image()
    backdrop = Backdrop(bmode, result.cells, result.region.outlines(recording.geometry), result.cautions(), truth)
    volumes = {"likelihood": result.likelihood_image(), "labels": result.label_image(), "bmode": bmode}
    columns = {"x_mm": features["x_mm"], "z_mm": features["z_mm"], "likelihood": result.likelihood}
    with staged_folder(folder, inputs) as staged:
        for name, image in volumes.items():
            write_volume(staged / f"{name}.nrrd", image, recording.pose, _header_notes(backdrop))
        title = f"likelihood of {result.model.training.classes[1]}"
        draw_map(staged / "overlay.png", backdrop, result.likelihood, title, (0, 1))
        write_columns(staged / "cells.csv", columns | {"status": _words(result.status)})
        (staged / "summary.json").write_text(json.dumps(result.summary(), indent=2) + "\n")


def write_feature_table(path: Path, table: FeatureTable) -> None:
    """The keys, then the features, then the status in words."""
    write_columns(
        path, table.keys | dict(zip(table.columns, table.values.T, strict=True)) | {"status": _words(table.status)}
    )


def save_feature_maps(
    folder: Path,
    recording: Recording,
    region: Region,
    cells: Cells,
    table: FeatureTable,
    inputs: Iterable[Path] = (),
    progress: Progress = silent,
) -> None:
    """Write `bmode.nrrd`, and a volume and a picture for each feature."""
    cautions = ["Simulated recording."] if recording.capture.simulated else []
    backdrop = Backdrop(BMode(recording).image(), cells, region.outlines(recording.geometry), cautions)
    with staged_folder(folder, inputs) as staged:
        write_volume(staged / "bmode.nrrd", backdrop.bmode, recording.pose, _header_notes(backdrop))
        for name in progress(table.columns, len(table.columns), "Drawing"):
            image = cells.image(table[name].astype(np.float32), np.nan)
            write_volume(staged / f"{name}.nrrd", image, recording.pose, _header_notes(backdrop))
            draw_map(staged / f"{name}.png", backdrop, table[name], name)


def _header_notes(backdrop: Backdrop) -> dict[str, str]:
    """A volume travels without its picture, so it carries the cautions too."""
    return {"Cautions": " ".join(backdrop.cautions)} if backdrop.cautions else {}


def _words(status: np.ndarray) -> list[str]:
    return [Status(code).word for code in status.tolist()]
