"""Writing NumPy `.npy` files. They have no place for metadata, which goes in a sidecar."""

from typing import BinaryIO

import numpy as np

from RFTimeSeriesLogic.core.capture import Capture
from RFTimeSeriesLogic.core.samples import frame_of


def write(capture: Capture, file: BinaryIO) -> None:
    """`(frame, line, sample)`; complex for IQ."""
    shape, dtype = tuple(map(int, capture.samples.shape)), capture.samples.dtype.newbyteorder("<")
    np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    for frame in range(shape[0]):
        file.write(np.ascontiguousarray(frame_of(capture.samples, frame), dtype).data)
