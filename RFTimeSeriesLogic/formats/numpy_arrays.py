"""NumPy `.npy` files. They have no place for metadata, which goes in a sidecar."""

from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO

import numpy as np

from RFTimeSeriesLogic.core.capture import Capture
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.samples import frame_of
from RFTimeSeriesLogic.formats.metadata import Contents, PlainArray
from RFTimeSeriesLogic.formats.reading import first_bytes

NAME = "NumPy array"


def recognises(path: Path) -> bool:
    return first_bytes(path, len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX


def holds_rf(path: Path) -> bool:
    return _mapped(path).dtype.kind in "ifc"


def read(path: Path) -> Contents:
    return Contents(PlainArray(_mapped(path)))


def write(capture: Capture, file: BinaryIO) -> None:
    """`(frame, line, sample)`; complex for IQ."""
    shape, dtype = tuple(map(int, capture.samples.shape)), capture.samples.dtype.newbyteorder("<")
    np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    for frame in range(shape[0]):
        file.write(np.ascontiguousarray(frame_of(capture.samples, frame), dtype).data)


def _mapped(path: Path) -> np.ndarray:
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(
            f"this array is cut short, damaged, or holds Python objects, which are never loaded ({error}). "
            "Copy it again, or save it as plain numbers."
        ) from None
