"""Label maps in physical space: NRRD, NIfTI, MetaImage, and whatever else SimpleITK reads."""

from pathlib import Path

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.placement import VoxelShape
from RFTimeSeriesLogic.formats.reading import first_bytes, naming


def read_label_map(path: Path) -> VoxelShape:
    """The voxels of the image's only label, whatever its value. A 2-D image is one slice at the origin."""
    import SimpleITK as sitk

    with naming(path):
        first_bytes(path, 1)  # SimpleITK does not say why a file failed to open.
        try:
            image = sitk.ReadImage(str(path))
        except RuntimeError:
            raise InputError(
                "this is not a label map, or it is damaged. Give a .mrk.json, or a label map as NRRD, NIfTI or MHA."
            ) from None
        if image.GetDimension() > 3 or image.GetNumberOfComponentsPerPixel() > 1:
            raise InputError("it has several layers or colours. Export the one segment as a label map.")
        if image.GetDimension() == 2:
            image = sitk.JoinSeries([image])
        values = sitk.GetArrayViewFromImage(image)
        inside = values != 0
        labels = np.unique(values[inside])
        if len(labels) > 1 or not np.isfinite(labels).all():
            listed = ", ".join(f"{label:g}" for label in labels[:5]) + (", ..." if len(labels) > 5 else "")
            raise InputError(f"it holds the values {listed}, but a region is one label. Export that segment alone.")
    lps_from_voxel = np.eye(4)
    lps_from_voxel[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    lps_from_voxel[:3, 3] = image.GetOrigin()
    return VoxelShape(inside, lps_from_voxel)
