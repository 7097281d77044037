"""Slicer's markups files, `.mrk.json`."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.grid import rotation
from RFTimeSeriesLogic.core.placement import BoxShape, CurveShape, NeedleShape, Shape
from RFTimeSeriesLogic.core.pose import LPS_RAS_FLIP, Pose
from RFTimeSeriesLogic.core.regions import Box, Needle
from RFTimeSeriesLogic.formats.output import staged_file
from RFTimeSeriesLogic.formats.reading import finite_numbers, naming, parse_json

Markup = dict[str, Any]

# Slicer reads the format's version from this name, and fetches nothing.
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/"
    "Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"
)
_REGION_TYPES = ("ROI", "Line", "ClosedCurve")
_POINTS_IN_A_SEGMENT = 10
_BOX_THICKNESS_MM = 1.0


def read_shape(path: Path) -> Shape:
    """The file's one ROI, line or closed curve, in LPS mm. A point list beside a line is its target."""
    with naming(path):
        markups = _markups(path)
        regions = [markup for markup in markups if markup.get("type") in _REGION_TYPES]
        if len(regions) != 1:
            held = ", ".join(str(markup.get("type")) for markup in markups) or "nothing"
            raise InputError(f"it holds {held}, but a region is one ROI, Line or ClosedCurve. Save one to a file.")
        (markup,) = regions
        if markup["type"] == "ROI":
            return _box(markup)
        points = _points(markup)
        if markup["type"] == "ClosedCurve":
            return CurveShape(_closed_spline(points))
        if len(points) != 2:
            raise InputError(f"its line has {len(points)} points. Place both ends, and save it again.")
        return NeedleShape(points, _only_point(markups) if len(markups) > 1 else None)


def read_point(path: Path) -> np.ndarray:
    """The one point of the file's point list, (3,) LPS mm."""
    with naming(path):
        return _only_point(_markups(path))


def write_markups(path: Path | str, region: Box | Needle, pose: Pose) -> None:
    """A box as an ROI, or a needle as a line and its target. The size of a needle's strip is not part of the file."""
    if isinstance(region, Box):
        turn = np.eye(3)
        turn[:2, :2] = rotation(math.radians(region.angle_deg)).T
        centre = pose.lps_from_plane(region.corner + turn[:2, :2] @ region.size_mm / 2)
        box = {
            "roiType": "Box",
            "center": centre.tolist(),
            "orientation": (pose.matrix[:3, :3] @ turn).ravel().tolist(),
            "size": [*map(float, region.size_mm), _BOX_THICKNESS_MM],
        }
        markups = [_markup("ROI", centre[None]) | box]
    else:
        markups = [_markup("Line", pose.lps_from_plane([region.start, region.end]))]
        if region.target is not None:
            markups.append(_markup("Fiducial", pose.lps_from_plane([region.target])))
    with staged_file(Path(path)) as staged:
        staged.write_text(json.dumps({"@schema": _SCHEMA, "markups": markups}, indent=2) + "\n", "ascii")


def _markup(kind: str, points_lps: np.ndarray) -> Markup:
    points = [{"position": position, "positionStatus": "defined"} for position in points_lps.tolist()]
    return {"type": kind, "coordinateSystem": "LPS", "coordinateUnits": "mm", "controlPoints": points}


def _markups(path: Path) -> list[Markup]:
    document = parse_json(path.read_bytes())
    return _objects(document.get("markups") if isinstance(document, dict) else None, "markups")


def _objects(values: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise InputError(f"it has no list of {name}. Save the markup from Slicer as .mrk.json.")
    return values


def _lps_from_file(markup: Markup) -> np.ndarray:
    """3 x 3. The defaults are those of Slicer's schema."""
    system, units = markup.get("coordinateSystem", "LPS"), markup.get("coordinateUnits", "mm")
    if system not in ("LPS", "RAS"):
        raise InputError(f"its coordinateSystem is {system!r}. It must be LPS or RAS.")
    if (units[:1] if isinstance(units, list) else [units]) != ["mm"]:
        raise InputError(f"its coordinateUnits are {units!r}. Save it from a scene whose lengths are in mm.")
    return LPS_RAS_FLIP[:3, :3] if system == "RAS" else np.eye(3)


def _points(markup: Markup) -> np.ndarray:
    """(n, 3) LPS mm of the control points that have been placed."""
    points = _objects(markup.get("controlPoints", []), "controlPoints")
    placed = [point for point in points if point.get("positionStatus", "defined") == "defined"]
    positions = [finite_numbers(point.get("position"), (3,), "a point's position") for point in placed]
    return np.reshape(positions, (-1, 3)) @ _lps_from_file(markup)


def _only_point(markups: list[Markup]) -> np.ndarray:
    points = [point for markup in markups if markup.get("type") == "Fiducial" for point in _points(markup)]
    if len(points) != 1:
        raise InputError(f"a target is a point list with one point, but it has {len(points)} such points. Keep one.")
    return points[0]


def _box(markup: Markup) -> BoxShape:
    if markup.get("insideOut"):
        raise InputError("its ROI is inside out. Turn that off, and save it again.")
    centre, size = (finite_numbers(markup.get(key), (3,), f"the ROI's {key}") for key in ("center", "size"))
    axes = finite_numbers(markup.get("orientation"), (9,), "the ROI's orientation").reshape(3, 3)
    if not np.allclose(axes.T @ axes, np.eye(3), atol=1e-2) or size.min() < 0:
        raise InputError("its ROI has a negative size, or an orientation that is no rotation. Draw it again.")
    to_lps = _lps_from_file(markup)
    return BoxShape.from_axes(to_lps @ centre, to_lps @ axes, size)


def _closed_spline(points: np.ndarray) -> np.ndarray:
    """The curve that Slicer draws on loading the file: a periodic cubic spline, one unit of parameter to a segment."""
    from scipy.interpolate import CubicSpline

    count = len(points)
    if count < 3:
        raise InputError(f"its closed curve has {count} points. Place at least three, and save it again.")
    spline = CubicSpline(np.arange(count + 1), np.concatenate([points, points[:1]]), bc_type="periodic")
    return np.asarray(spline(np.arange(count * _POINTS_IN_A_SEGMENT) / _POINTS_IN_A_SEGMENT))
