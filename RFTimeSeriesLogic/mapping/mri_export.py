"""An MRI map as files."""

import json
from collections.abc import Iterable
from pathlib import Path

from RFTimeSeriesLogic.formats.output import staged_folder
from RFTimeSeriesLogic.formats.volumes import write_voxels
from RFTimeSeriesLogic.mapping.mri import MriMap
from RFTimeSeriesLogic.mapping.mri_pictures import draw_mri_map

_VOLUMES = ("likelihood", "labels")


def save_mri_map(result: MriMap, folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Write the files of `rfts map-mri`."""
    inputs, cautions = list(inputs), " ".join(result.cautions())
    with staged_folder(folder, inputs) as staged:
        (staged / "summary.json").write_text(json.dumps(result.summary(), indent=2) + "\n")
        draw_mri_map(staged / "overlay.png", result)
        for name in () if result.is_one_score else _VOLUMES:
            volume, notes = getattr(result, name), {"Cautions": cautions} if cautions else {}
            write_voxels(staged / f"{name}.nrrd", volume.values, volume.lps_from_voxel, notes)
    # An earlier map must not lie beside a score as if it were part of it.
    for name in _VOLUMES if result.is_one_score else ():
        if (path := folder / f"{name}.nrrd").resolve() not in {each.resolve() for each in inputs}:
            path.unlink(missing_ok=True)
