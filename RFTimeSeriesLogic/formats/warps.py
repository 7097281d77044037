"""A fusion as an ITK transform file, linear or deformable: it takes an ultrasound point to its MRI point, in LPS."""

import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.placement import Warp
from RFTimeSeriesLogic.formats.reading import finite_numbers, first_bytes, naming, read_text

_OLD_SPLINE = "Transform: BSplineDeformableTransform_"
_CLOSE_MM = 1e-5
_PROBE_MM = 0.01
_MOST_STEPS = 60
# A step that does not help is shortened, since a B-spline ends abruptly at its border.
_BACK_OFF = 0.5


def read_itk_transform(path: Path) -> Any:
    """A 3-D `SimpleITK.Transform`. Errors leave out the file's name."""
    import SimpleITK as sitk

    first_bytes(path, 1)  # SimpleITK does not say why a file failed to open.
    try:
        transform = sitk.ReadTransform(str(path))
    # ITK quotes the file in its message, which may then not be text.
    except (RuntimeError, UnicodeDecodeError):
        raise InputError(
            "this is no linear ITK transform, nor a B-spline or a grid. Save one from Slicer as .h5 or .tfm; "
            "convert a thin-plate or inverted one to a grid transform first."
        ) from None
    if transform.GetDimension() != 3:
        raise InputError("this transform is not 3-D. Save it from Slicer.")
    return transform


def read_warp(path: Path | str) -> Warp:
    """For shapes that were drawn on MRI. In Slicer, the same file is the parent transform of those shapes."""
    with naming(path):
        is_old = _OLD_SPLINE.encode() in first_bytes(Path(path), 200)
        forwards = _old_spline(read_text(Path(path))) if is_old else partial(_moved, read_itk_transform(Path(path)))
    return Warp(partial(_inverse, forwards, str(path)), forwards)


def _moved(transform: Any, points: np.ndarray) -> np.ndarray:
    return np.reshape([transform.TransformPoint(point) for point in np.asarray(points, float).tolist()], (-1, 3))


def _old_spline(text: str) -> Callable[[np.ndarray], np.ndarray]:
    """As ITK 3 wrote it, which SimpleITK cannot read. Its displacement is added to a bulk transform, not composed."""
    import SimpleITK as sitk

    (_, *spline), *others = re.findall(r"Transform: (\w+)\s+Parameters:(.*)\s+FixedParameters:(.*)", text) or [
        ("",) * 3
    ]
    if [kind.partition("_")[0] for kind, _, _ in others] not in ([], ["IdentityTransform"], ["AffineTransform"]):
        raise InputError("only an affine transform may follow its B-spline. Load it in Slicer and save it as a grid.")
    fixed = finite_numbers(spline[1].split(), (18,), "its FixedParameters")
    if fixed[:3].min() < 4 or fixed[6:9].min() <= 0 or not np.isclose(abs(np.linalg.det(fixed[9:].reshape(3, 3))), 1):
        raise InputError("its B-spline's grid is not valid. Save it from Slicer again.")
    coefficients = finite_numbers(spline[0].split(), (3 * math.prod(map(int, fixed[:3])),), "its Parameters")
    bend, bulk = sitk.BSplineTransform(3), sitk.AffineTransform(3)
    bend.SetFixedParameters(fixed.tolist())
    bend.SetParameters(coefficients.tolist())
    if others and others[0][0].startswith("Affine"):
        bulk.SetFixedParameters(finite_numbers(others[0][2].split(), (3,), "its affine FixedParameters").tolist())
        bulk.SetParameters(finite_numbers(others[0][1].split(), (12,), "its affine Parameters").tolist())
    return lambda points: _moved(bulk, points) + _moved(bend, points) - points


def _inverse(forwards: Callable[[np.ndarray], np.ndarray], name: str, wanted: np.ndarray) -> np.ndarray:
    """By Newton's method, since ITK cannot invert a deformable transform."""
    found = np.array(wanted, float)
    miss, reach = forwards(found) - wanted, np.ones(len(found))
    for _ in range(_MOST_STEPS):
        if not len(left := np.flatnonzero(~(np.linalg.norm(miss, axis=1) < _CLOSE_MM))):
            return found
        at, reached = found[left], miss[left] + wanted[left]
        slopes = np.stack([forwards(at + step) - reached for step in _PROBE_MM * np.eye(3)], -1) / _PROBE_MM
        tried = at - reach[left, None] * (np.linalg.pinv(np.nan_to_num(slopes)) @ miss[left, :, None])[..., 0]
        new_miss = forwards(tried) - wanted[left]
        better = np.linalg.norm(new_miss, axis=1) < np.linalg.norm(miss[left], axis=1)
        found[left[better]], miss[left[better]] = tried[better], new_miss[better]
        reach[left] = np.where(better, 1, reach[left] * _BACK_OFF)
    raise InputError(f"{name} cannot be inverted at this region, which it folds or does not reach. Register again.")
