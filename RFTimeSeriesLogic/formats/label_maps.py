"""Label maps and Slicer's segmentations: NRRD, NIfTI, MetaImage, and whatever else SimpleITK reads."""

import gzip
import math
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.placement import VoxelShape
from RFTimeSeriesLogic.formats.limits import Limit, check_expansion
from RFTimeSeriesLogic.formats.metaimage_header import is_metaimage, read_metaimage_header
from RFTimeSeriesLogic.formats.nrrd_header import is_nrrd, read_nrrd_header
from RFTimeSeriesLogic.formats.parts import pick
from RFTimeSeriesLogic.formats.payload import ImageHeader, whole_numbers
from RFTimeSeriesLogic.formats.reading import finite_numbers, first_bytes

# The sizes, a column of mm for a step along each axis, and the origin.
Axes = tuple[tuple[int, ...], np.ndarray, np.ndarray]

VOXELS = Limit(1 << 30, "voxels", "If the file is not damaged, crop it around the region.")

_MOST_AXES = 5
_PICTURES = ("PNGImageIO", "TIFFImageIO", "BMPImageIO", "JPEGImageIO")
_SEGMENT = re.compile(r"Segment(\d{1,6})_ID")
_DAMAGED = "this is not a label map, or it is damaged. Save it again as NRRD, NIfTI or MetaImage."


@dataclass(frozen=True, eq=False)
class ImageGrid:
    """`shape` is `(k, j, i)`, and `lps_from_voxel` (4 x 4) takes `(i, j, k)` to LPS mm."""

    shape: tuple[int, ...]
    lps_from_voxel: np.ndarray


def is_image(path: Path) -> bool:
    return is_metaimage(path) or bool(_image_io(path))


def image_header(path: Path) -> ImageHeader | None:
    """Of a NRRD or MetaImage file."""
    if is_nrrd(path):
        return read_nrrd_header(path)
    return read_metaimage_header(path) if is_metaimage(path) else None


def read_image_grid(path: Path) -> ImageGrid:
    """From the header alone. A 2-D image is one slice at the origin; a picture's dots to the inch are ignored."""
    size, steps, origin = _metaimage_axes(path) if is_metaimage(path) else _itk_axes(path)
    used = min(len(size), 3)
    matrix = np.eye(4)
    matrix[:used, :used], matrix[:used, 3] = steps[:used, :used], origin[:used]
    if not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
        raise InputError("its spacing, directions or origin place it nowhere. Save it again.")
    return ImageGrid((*size, 1, 1)[2::-1], matrix)


def read_label_map(path: Path, name: str | None = None) -> VoxelShape:
    """The voxels of the segment or label value called `name`, or of the only one."""
    header = image_header(path)
    if header is not None:
        VOXELS.check(math.prod(header.shape))
    grid = read_image_grid(path)
    layers = read_layers(path, header, grid)
    if header is not None and any(map(_SEGMENT.fullmatch, header.fields)):
        return VoxelShape(_segment(layers, header.fields, name), grid.lps_from_voxel)
    if not all(np.array_equal(layers[0], layer) for layer in layers[1:]):
        raise InputError("it has several layers or colours. Export the one segment as a label map.")
    return VoxelShape(labelled(layers[0], name), grid.lps_from_voxel)


def labelled(values: np.ndarray, name: str | None) -> np.ndarray:
    """Where `values` holds the label `name`, or its only label. 0 is the background."""
    if values.dtype.kind not in "biuf":
        raise InputError(f"it holds {values.dtype} values, so it is no mask. Give one of 0 and 1.")
    labels = np.unique(values[values != 0])
    if not len(labels):
        raise InputError("the mask is empty. Draw the region, and save it again.")
    if not np.isfinite(labels).all() or (labels < 0).any() or (labels % 1).any():
        raise InputError(
            f"its values run from {labels[0]:g} to {labels[-1]:g}, but labels are whole numbers, with 0 outside. "
            "Check that this is the mask, and threshold it if it was smoothed."
        )
    return np.asarray(values == labels[pick([(str(int(label)),) for label in labels], name, "values")])


def _itk_axes(path: Path) -> Axes:
    reader = _reader(path)
    count = reader.GetDimension()
    if reader.GetImageIO() in _PICTURES:
        return reader.GetSize(), np.eye(count), np.zeros(count)
    steps = np.reshape(reader.GetDirection(), (count, count)) * reader.GetSpacing()
    return reader.GetSize(), steps, np.array(reader.GetOrigin())


def _metaimage_axes(path: Path) -> Axes:
    """Read here, since a damaged header can crash ITK's parser."""
    fields = read_metaimage_header(path).fields
    size = whole_numbers(fields, "DimSize")
    count = len(size)
    if count > _MOST_AXES or whole_numbers(fields, "NDims") != (count,):
        raise InputError(_DAMAGED)

    def numbers(default: np.ndarray, *synonyms: str) -> np.ndarray:
        key = next((key for key in synonyms if key in fields), None)
        return default if key is None else finite_numbers(fields[key].split(), default.shape, f"its {key}")

    directions = numbers(np.eye(count).ravel(), "TransformMatrix", "Rotation", "Orientation").reshape(count, count).T
    spacing = numbers(np.ones(count), "ElementSpacing", "ElementSize")
    return size, directions * spacing, numbers(np.zeros(count), "Origin", "Offset", "Position")


def _segment(layers: np.ndarray, fields: dict[str, str], name: str | None) -> np.ndarray:
    if any("Fractional" in fields.get(f"Segmentation_{word}Representation", "") for word in ("Master", "Source")):
        raise InputError("its segments are fractional. Make the binary label map its source in Slicer, and save it.")
    numbers = sorted(int(match[1]) for match in map(_SEGMENT.fullmatch, fields) if match)
    names = [[fields.get(f"Segment{n}_{key}", "") for key in ("Name", "LabelValue", "ID")] for n in numbers]
    number = numbers[pick(names, name, "segments")]
    # Before Slicer 4.11, each segment had a layer to itself.
    layer = whole_numbers(fields, f"Segment{number}_Layer", str(number))[0]
    if layer >= len(layers):
        raise InputError(f"its segment is in layer {layer}, but it has {len(layers)}. Save it again from Slicer.")
    key = f"Segment{number}_LabelValue"
    inside = layers[layer] == whole_numbers(fields, key)[0] if key in fields else layers[layer] != 0
    if not inside.any():
        raise InputError("the segment is empty. Draw it, and save it again.")
    return np.asarray(inside)


def read_layers(path: Path, header: ImageHeader | None, grid: ImageGrid) -> np.ndarray:
    """`(layer, k, j, i)`. ITK fills in for a file that is cut short, so our own reader is used where there is one."""
    if header is None:
        return _itk_values(path).reshape(-1, *grid.shape)
    listed = [axis for axis, kind in enumerate(header.kinds) if kind not in ("domain", "space")]
    values = header.read_array()
    if len(listed) == 1 and len(header.kinds) == values.ndim:
        values = np.moveaxis(values, listed[0], 0)
    return values.reshape(-1, *grid.shape)


def _itk_values(path: Path) -> np.ndarray:
    """With any colours first, and without the alpha of a picture that is opaque all over."""
    import SimpleITK as sitk

    reader = _reader(path)
    colours = reader.GetNumberOfComponents()
    voxels = math.prod(reader.GetSize()) * colours
    VOXELS.check(voxels)
    if reader.GetImageIO() == "NiftiImageIO":
        _check_nifti_is_whole(path, reader, voxels)
    try:
        values = sitk.GetArrayFromImage(reader.Execute())
    except RuntimeError:
        raise InputError(_DAMAGED) from None
    if reader.GetImageIO() in _PICTURES and colours in (2, 4) and (values[..., -1] == 255).all():
        values = values[..., :-1]
    return np.moveaxis(values, -1, 0) if colours > 1 else values


def _check_nifti_is_whole(path: Path, reader: Any, voxels: int) -> None:
    if path.suffix.lower() in (".hdr", ".img"):
        return
    needed = int(float(reader.GetMetaData("vox_offset"))) + voxels * int(reader.GetMetaData("bitpix")) // 8
    check_expansion(path.stat().st_size, needed)
    try:
        with (gzip.open if first_bytes(path, 2) == b"\x1f\x8b" else open)(path, "rb") as file:
            file.seek(max(needed - 1, 0))
            whole = bool(file.read(1))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        whole = False
    if not whole:
        raise InputError("it is cut short or damaged. Copy it again.")


def _image_io(path: Path) -> str:
    import SimpleITK as sitk

    # Left to itself, ITK goes by the extension.
    found = "NrrdImageIO" if is_nrrd(path) else str(sitk.ImageFileReader.GetImageIOFromFileName(str(path)))
    return "" if found == "MetaImageIO" else found


def _reader(path: Path) -> Any:
    import SimpleITK as sitk

    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO(_image_io(path))
    try:
        reader.ReadImageInformation()
    except RuntimeError:
        raise InputError(_DAMAGED) from None
    return reader
