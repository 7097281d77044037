"""Point lists that pair up between two images."""

from pathlib import Path

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.formats.markups import _markups, _names, _point_lists, _points
from RFTimeSeriesLogic.formats.parts import pick, split_part
from RFTimeSeriesLogic.formats.reading import naming


def read_paired_points(first: Path | str, second: Path | str) -> tuple[np.ndarray, np.ndarray]:
    """(n, 3) LPS mm from each `FILE` or `FILE#NAME`, in the files' order."""
    (points, labels), (others, other_labels) = _read(first), _read(second)
    if labels != other_labels and sorted(labels) == sorted(other_labels):
        raise InputError(f"{first} and {second} have the same labels in different orders. Put them in one order.")
    return points, others


def _read(source: Path | str) -> tuple[np.ndarray, list[str]]:
    path, name = split_part(source)
    with naming(path):
        lists = _point_lists(_markups(path))
        markup = lists[pick(_names(lists), name, "point lists")]
        points, listed = _points(markup), markup.get("controlPoints", [])
        if len(points) != len(listed):
            raise InputError("some of its points are not placed, which would shift the pairs. Place or delete them.")
    return points, [str(point.get("label", "")) for point in listed]
