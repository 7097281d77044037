"""Images of the plane as volumes that Slicer and ITK place in the patient."""

import gzip
from collections.abc import Mapping
from pathlib import Path

from RFTimeSeriesLogic.core.grid import PlaneImage
from RFTimeSeriesLogic.core.pose import Pose
from RFTimeSeriesLogic.formats.nrrd_header import nrrd_header_bytes, storable_type
from RFTimeSeriesLogic.formats.output import staged_file


def write_volume(path: Path | str, image: PlaneImage, pose: Pose, notes: Mapping[str, str] | None = None) -> None:
    """A 3-D NRRD of one slice, 1 mm thick, in LPS. NaN is kept, and `notes` become key-value pairs of the header."""
    values = image.values.astype(storable_type(image.values.dtype))[None]
    lps_from_voxel = image.grid.lps_from_voxel(pose)
    header = nrrd_header_bytes(values.shape, values.dtype, lps_from_voxel, {"encoding": "gzip"}, notes or {})
    with staged_file(Path(path)) as staged:
        staged.write_bytes(header + gzip.compress(values.tobytes(), compresslevel=1, mtime=0))
