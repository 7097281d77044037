"""Ultrasonix (Sonix) files: 19 little-endian int32, then the frames, each led by an int32 tag in older software."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from RFTimeSeriesLogic.core.acquisition import Acquisition
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.formats.metadata import Contents, Metadata
from RFTimeSeriesLogic.formats.payload import cut_short
from RFTimeSeriesLogic.formats.reading import first_bytes

NAME = "Ultrasonix RF"

# The skipped bytes are the corners of the on-screen image, the probe's number, and an ensemble size.
_LAYOUT = struct.Struct("<5i36x4i4x")
_SAMPLE = np.dtype("<i2")
_TAG_BYTES = 4
_MOST_LINES_OR_SAMPLES = 1 << 17
_RF, _M_MODE_RF = 16, 1 << 21
_OTHER_KINDS = {
    2: "B-mode before scan conversion",
    4: "B-mode",
    8: "B-mode",
    32: "M-mode brightness",
    128: "pulsed Doppler data",
    512: "colour Doppler data",
}


class _Header(NamedTuple):
    kind: int
    frames: int
    lines: int
    samples: int
    bits: int
    transmit_hz: int
    sampling_hz: int
    frame_rate_hz: int
    line_density: int


def recognises(path: Path) -> bool:
    """There is no magic number, so the header has to make sense."""
    if path.stat().st_size < _LAYOUT.size:
        return False
    header = _header(path)
    sized = all(0 < size <= _MOST_LINES_OR_SAMPLES for size in (header.lines, header.samples))
    return sized and header.kind.bit_count() == 1 and header.bits in (8, 16, 32) and min(header) >= 0


def holds_rf(path: Path) -> bool:
    return _header(path).kind in (_RF, _M_MODE_RF)


def read(path: Path) -> Contents:
    header = _header(path)
    if not holds_rf(path):
        kind = _OTHER_KINDS.get(header.kind, f"data of type {header.kind}")
        raise InputError(f"this Ultrasonix file holds {kind}, not RF frames. Export the RF (.rf or .mrf) instead.")
    samples = _mapped_frames(path, header)
    notes = []
    if header.kind == _M_MODE_RF and header.lines > 1:
        if header.lines > 2:
            raise InputError(f"M-mode RF has one line or an inverted pair, but this has {header.lines}. Export a .rf.")
        samples = samples[:, :1]
        notes.append("The two M-mode lines are a pulse-inversion pair from one place. The first of them is used.")
    elif header.lines < header.line_density:
        notes.append(
            f"It holds {header.lines} of {header.line_density} lines and does not say which. They are taken as centred "
            "unless lateral_offset_mm or angle_offset_deg is stated."
        )
    acquisition = Acquisition(
        sampling_frequency_mhz=header.sampling_hz / 1e6 or None,
        center_frequency_mhz=header.transmit_hz / 1e6 or None,
        frame_rate_hz=header.frame_rate_hz or None,
    )
    return Contents(samples, Metadata(acquisition), tuple(notes))


def _header(path: Path) -> _Header:
    return _Header(*_LAYOUT.unpack(first_bytes(path, _LAYOUT.size)))


def _mapped_frames(path: Path, header: _Header) -> np.ndarray:
    """`(frame, line, sample)`. The header has no version, so the file's size tells whether there are tags."""
    if header.bits != 8 * _SAMPLE.itemsize or header.frames == 0:
        raise InputError(f"its header gives {header.frames} frames of {header.bits}-bit RF. Export 16-bit RF again.")
    frame_bytes = header.lines * header.samples * _SAMPLE.itemsize
    present = path.stat().st_size - _LAYOUT.size
    untagged, tagged = header.frames * frame_bytes, header.frames * (frame_bytes + _TAG_BYTES)
    if present < untagged:
        raise cut_short(present // frame_bytes, header.frames)
    if untagged < present < tagged:
        raise cut_short(present // (frame_bytes + _TAG_BYTES), header.frames)
    if present > tagged:
        raise InputError(
            f"it holds {present:,} bytes of frames, but its header describes {untagged:,}, or {tagged:,} with frame "
            "tags. Export it again."
        )
    rows = np.asarray(np.memmap(path, _SAMPLE, "r", _LAYOUT.size)).reshape(header.frames, -1)
    return rows[:, -header.lines * header.samples :].reshape(header.frames, header.lines, header.samples)
