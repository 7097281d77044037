"""Each region's held-out map, as a volume and as a small picture over its B-mode."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic.core.acquisition import ACQUISITION_KEYS
from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.progress import Progress
from RFTimeSeriesLogic.core.threads import each_in_threads
from RFTimeSeriesLogic.formats.volumes import write_volume
from RFTimeSeriesLogic.mapping.likelihood import SIMULATED_MAP
from RFTimeSeriesLogic.mapping.thumbnails import thumbnail
from RFTimeSeriesLogic.studies.breakdowns import cell_likelihood
from RFTimeSeriesLogic.studies.evaluation import Evaluation

_SIDE_PX = 160
_CHOOSES_THE_RECORDING = ("recording", "pose", "first_frame", *ACQUISITION_KEYS)


def save_region_maps(evaluation: Evaluation, folder: Path, progress: Progress) -> dict[str, list[str]]:
    """Write `maps/`, and give each region's two files as columns; empty for a region that was not held out."""
    cohort, trial = evaluation.cohort, evaluation.trial
    table, regions, likelihood = trial.features.table, trial.features.regions, cell_likelihood(trial)
    cautions = {
        SIMULATED_MAP: evaluation.metrics["simulated"],
        "It shows separation within one recording only.": not trial.by_patient,
    }
    said = " ".join(text for text, applies in cautions.items() if applies)
    stems, by_recording = {}, defaultdict(list)
    for index in np.unique(table["region"][trial.results.tested.any(0)]).tolist():
        stems[index] = f"maps/region-{index + 1:04d}"
        by_recording[tuple(map(regions[index].row.columns.get, _CHOOSES_THE_RECORDING))].append(index)
    (folder / "maps").mkdir()

    def save(indices: list[int]) -> None:
        recording = cohort.recording(regions[indices[0]].row)
        for index in indices:
            region = cohort.region(regions[index].row, recording)
            cells = trial.recipe.features.tile(region, recording.geometry)
            own = table["region"] == index
            if table.unit == "cell" and not _same_places(cells, table["x_mm"][own], table["z_mm"][own]):
                raise InputError(f"{recording.source} or its region changed during the study. Run the study again.")
            values = np.broadcast_to(likelihood[own], len(cells))
            # A region's single score tints its picture, but is no map.
            if table.unit == "cell":
                image = cells.image(values.astype(np.float32), np.nan)
                write_volume(folder / f"{stems[index]}.nrrd", image, recording.pose, {"Cautions": said} if said else {})
            picture = thumbnail(recording, region, cells, values, side_px=_SIDE_PX, close_up=True)
            picture.save(folder / f"{stems[index]}.png", compress_level=3)

    for _ in progress(each_in_threads(save, list(by_recording.values())), len(by_recording), "Maps"):
        pass
    return {
        name: [f"{stems[index]}.{suffix}" if index in stems else "" for index in range(len(regions))]
        for name, suffix in {"likelihood_map": "nrrd", "picture": "png"}.items()
        if table.unit == "cell" or suffix == "png"
    }


def _same_places(cells: Cells, x_mm: np.ndarray, z_mm: np.ndarray) -> bool:
    return len(cells) == len(x_mm) and np.allclose(cells.centres, np.column_stack([x_mm, z_mm]))
