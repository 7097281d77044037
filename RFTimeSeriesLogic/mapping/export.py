"""Maps as files: volumes in LPS mm, pictures, tables and a summary."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic.core.bmode import BMode
from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.progress import Progress, silent
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.regions import Region
from RFTimeSeriesLogic.core.status import status_words
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.formats.output import staged_folder
from RFTimeSeriesLogic.formats.tables import write_columns
from RFTimeSeriesLogic.formats.volumes import write_volume
from RFTimeSeriesLogic.mapping.likelihood import LikelihoodMap
from RFTimeSeriesLogic.mapping.pictures import Backdrop, draw_map


def save_likelihood_map(
    result: LikelihoodMap, folder: Path, inputs: Iterable[Path] = (), truth: Sequence[np.ndarray] = ()
) -> None:
    """Write the files of `rfts map`. `truth` holds outlines of a simulated lesion, for the picture."""
    recording, features = result.recording, result.features
    bmode = BMode(recording).image()
    backdrop = Backdrop(bmode, result.cells, result.region.outlines(recording.geometry), result.cautions(), truth)
    title, summary = f"likelihood of {result.model.training.classes[1]}", result.summary()
    inputs = list(inputs)
    with staged_folder(folder, inputs) as staged:
        write_volume(staged / "bmode.nrrd", bmode, recording.pose, _header_notes(backdrop))
        (staged / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")
        if result.is_one_score:
            score = "no estimate" if summary["mean_likelihood"] is None else f"{summary['mean_likelihood']:.2f}"
            draw_map(staged / "overlay.png", backdrop, None, f"{title}: {score}")
        else:
            for name, image in {"likelihood": result.likelihood_image(), "labels": result.label_image()}.items():
                write_volume(staged / f"{name}.nrrd", image, recording.pose, _header_notes(backdrop))
            draw_map(staged / "overlay.png", backdrop, result.likelihood, title, (0, 1))
            columns = {"x_mm": features["x_mm"], "z_mm": features["z_mm"], "likelihood": result.likelihood}
            write_columns(staged / "cells.csv", columns | {"status": status_words(result.status)})
    if result.is_one_score:
        # An earlier map must not lie beside this score as if it were part of it.
        for name in ("likelihood.nrrd", "labels.nrrd", "cells.csv"):
            if (folder / name).resolve() not in {path.resolve() for path in inputs}:
                (folder / name).unlink(missing_ok=True)


def write_feature_table(path: Path, table: FeatureTable) -> None:
    """The keys, then the features, then the status in words."""
    write_columns(
        path,
        table.keys | dict(zip(table.columns, table.values.T, strict=True)) | {"status": status_words(table.status)},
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
    if table.unit != "cell":
        raise InputError("These features describe the region as a whole, so they have no maps. Try the set parametric.")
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
