"""Regions as users give them: a few words, a markups file or a label map."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.placement import NeedleShape, Placement, Shape, VoxelShape
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.regions import Box, Needle, Point
from RFTimeSeriesLogic.formats.label_maps import read_label_map
from RFTimeSeriesLogic.formats.markups import read_point, read_shape, write_markups
from RFTimeSeriesLogic.formats.reading import finite_numbers, naming

__all__ = ["read_region", "region_file", "write_markups"]

_ONLY_NEEDLES = "only a needle takes a target. Leave the target out."


def read_region(
    text_or_path: Path | str, recording: Recording, target: Path | str | None = None, base: Path | None = None
) -> Placement:
    """A region in the recording's plane.

    Args:
        text_or_path: `box X0 Z0 X1 Z1` or `needle X0 Z0 X1 Z1` in plane mm, or a `.mrk.json` or label map, which lies
            in the ultrasound space and meets the plane at the recording's pose.
        target: Where along a needle its cells are centred: `X Z` in plane mm, or a `.mrk.json` with one point.
        base: The folder that relative paths start from; by default the working folder.
    """
    target_xz = None if target is None else _target(target, recording, base)
    path = region_file(text_or_path, base)
    if path is None:
        with naming(f"The region {text_or_path!r}"):
            return Placement(_typed_region(str(text_or_path), target_xz), 0.0)
    shape: Shape = read_shape(path) if _is_markups(path) else read_label_map(path)
    with naming(path):
        if isinstance(shape, VoxelShape):
            _check_is_in_millimetres(shape, recording)
        if target_xz is not None:
            if not isinstance(shape, NeedleShape):
                raise InputError(_ONLY_NEEDLES)
            shape = replace(shape, target=recording.pose.lps_from_plane(target_xz))
        return shape.place(recording.pose)


def region_file(text_or_path: Path | str, base: Path | None = None) -> Path | None:
    """The file that a region or a target names; None where it is given in words and numbers."""
    path = (base or Path()) / text_or_path
    # No number ends in an extension that starts with a letter, and every region file does.
    return path if isinstance(text_or_path, Path) or path.suffix[1:2].isalpha() else None


def _is_markups(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _typed_region(text: str, target_xz: Point | None) -> Box | Needle:
    kind, *numbers = text.lower().split() or [""]
    if kind not in ("box", "needle"):
        raise InputError("write 'box X0 Z0 X1 Z1' or 'needle X0 Z0 X1 Z1' in mm, or name a markups file or label map.")
    x0, z0, x1, z1 = finite_numbers(numbers, (4,), f"X0 Z0 X1 Z1, in mm with spaces between, after '{kind}'").tolist()
    if kind == "needle":
        return Needle((x0, z0), (x1, z1), target_xz)
    if target_xz is not None:
        raise InputError(_ONLY_NEEDLES)
    return Box.between(x0, z0, x1, z1)


def _target(text_or_path: Path | str, recording: Recording, base: Path | None) -> Point:
    if (path := region_file(text_or_path, base)) is not None:
        x, z, _ = recording.pose.plane_from_lps(read_point(path)).tolist()
    else:
        x, z = finite_numbers(str(text_or_path).split(), (2,), "The target, X Z in mm with a space between,").tolist()
    return (x, z)


def _check_is_in_millimetres(mask: VoxelShape, recording: Recording) -> None:
    """A mask of lines and samples, if its indices were taken for mm, would mark other tissue."""
    sized_as_frame = sorted(mask.inside.shape[1:]) == sorted(recording.capture.samples.shape[1:])
    if sized_as_frame and np.allclose(np.linalg.norm(mask.lps_from_voxel[:3, :2], axis=0), 1):
        raise InputError("it has a voxel for each RF sample and no spacing in mm. Draw it on the B-mode image instead.")
