"""Each region's held-out map, as a volume and as a small picture over its B-mode."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic.core.acquisition import ACQUISITION_KEYS
from RFTimeSeriesLogic.core.bmode import BMode
from RFTimeSeriesLogic.core.cells import Cells, tile
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.grid import Grid, PlaneImage
from RFTimeSeriesLogic.core.progress import Progress
from RFTimeSeriesLogic.core.threads import each_in_threads
from RFTimeSeriesLogic.formats.volumes import write_volume
from RFTimeSeriesLogic.mapping.pictures import COLOUR_SCALE
from RFTimeSeriesLogic.studies.breakdowns import cell_likelihood
from RFTimeSeriesLogic.studies.evaluation import Evaluation

SCALE_BAR_MM = 5
_PIXELS = 160
_MARGIN_MM = 3.0
_OPACITY = 0.85
_CHOOSES_THE_RECORDING = ("recording", "pose", "first_frame", *ACQUISITION_KEYS)


def save_region_maps(evaluation: Evaluation, folder: Path, progress: Progress) -> dict[str, list[str]]:
    """Write `maps/`, and give each region's two files as columns; empty for a region that was not held out."""
    cohort, trial = evaluation.cohort, evaluation.trial
    table, regions, likelihood = trial.features.table, trial.features.regions, cell_likelihood(trial)
    cautions = ["Held out: no model that drew this map was trained on the cell's " + trial.recipe.validation.group + "."]
    if not trial.by_patient:
        cautions = ["It shows separation within this recording only."]
    if evaluation.metrics["simulated"]:
        cautions.append("Simulated: this map says nothing about real tissue.")
    stems, by_recording = {}, defaultdict(list)
    for index in np.unique(table["region"][trial.results.tested.any(0)]).tolist():
        stems[index] = f"maps/region-{index + 1:04d}"
        by_recording[tuple(map(regions[index].row.columns.get, _CHOOSES_THE_RECORDING))].append(index)
    (folder / "maps").mkdir()

    def save(indices: list[int]) -> None:
        recording = cohort.recording(regions[indices[0]].row)
        tiled = [
            tile(cohort.region(regions[index].row, recording), recording.geometry, trial.recipe.features.cell_mm)
            for index in indices
        ]
        bmode = BMode(recording, _window(tiled)).image()
        for index, cells in zip(indices, tiled, strict=True):
            own = table["region"] == index
            if table.unit == "cell" and not _same_places(cells, table["x_mm"][own], table["z_mm"][own]):
                raise InputError(f"{recording.source} or its region changed during the study. Run the study again.")
            values = np.broadcast_to(likelihood[own], len(cells))
            image = cells.image(values.astype(np.float32), np.nan)
            write_volume(folder / f"{stems[index]}.nrrd", image, recording.pose, {"Cautions": " ".join(cautions)})
            _save_picture(folder / f"{stems[index]}.png", bmode, cells, values)

    for _ in progress(each_in_threads(save, list(by_recording.values())), len(by_recording), "Maps"):
        pass
    return {
        name: [f"{stems[index]}.{suffix}" if index in stems else "" for index in range(len(regions))]
        for name, suffix in {"likelihood_map": "nrrd", "picture": "png"}.items()
    }


def _same_places(cells: Cells, x_mm: np.ndarray, z_mm: np.ndarray) -> bool:
    return len(cells) == len(x_mm) and np.allclose(cells.centres, np.column_stack([x_mm, z_mm]))


def _window(tiled: list[Cells]) -> Grid:
    """A square around all the regions of one recording."""
    points = np.concatenate([cells.footprints.reshape(-1, 2) for cells in tiled])
    side = float(np.ptp(points, axis=0).max()) + 2 * _MARGIN_MM
    left, top = (points.min(0) + points.max(0) - side) / 2
    return Grid((left, top), (side / _PIXELS, side / _PIXELS), (_PIXELS, _PIXELS))


def _save_picture(path: Path, bmode: PlaneImage, cells: Cells, values: np.ndarray) -> None:
    """A cell without an estimate is hatched and never coloured."""
    from matplotlib import colormaps
    from matplotlib.image import imsave

    cell = cells.cell_at(bmode.grid.centres())
    pixels = np.repeat(bmode.values[..., None], 3, -1)
    coloured = (cell >= 0) & ~np.isnan(values[cell])
    colours = colormaps[COLOUR_SCALE](values[cell[coloured]], bytes=True)[:, :3]
    pixels[coloured] = np.rint(_OPACITY * colours + (1 - _OPACITY) * pixels[coloured])
    blank = (cell >= 0) & ~coloured
    pixels[blank] = np.where(np.indices(cell.shape).sum(0) % 4 == 0, 255, 90)[blank, None]
    length = round(SCALE_BAR_MM / bmode.grid.step_mm[0])
    pixels[-9:-4, 4 : 6 + length], pixels[-8:-5, 5 : 5 + length] = 0, 255
    imsave(path, pixels, origin="upper", metadata={"Software": None})
