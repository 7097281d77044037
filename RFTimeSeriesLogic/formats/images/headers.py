"""The header of a NRRD or a MetaImage file, whichever it is."""

from pathlib import Path

from RFTimeSeriesLogic.formats.images.metaimage_header import is_metaimage, read_metaimage_header
from RFTimeSeriesLogic.formats.images.nrrd_header import is_nrrd, read_nrrd_header
from RFTimeSeriesLogic.formats.images.payload import ImageHeader


def has_header(path: Path) -> bool:
    return is_nrrd(path) or is_metaimage(path)


def read_header(path: Path) -> ImageHeader:
    return read_nrrd_header(path) if is_nrrd(path) else read_metaimage_header(path)


def image_header(path: Path) -> ImageHeader | None:
    """None for a file of another format."""
    return read_header(path) if has_header(path) else None
