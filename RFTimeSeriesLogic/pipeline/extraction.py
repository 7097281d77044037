"""From a recording and a region to a feature table."""

from collections.abc import Sequence

import numpy as np

from RFTimeSeriesLogic.core.cells import CELL_MM, Cells, tile
from RFTimeSeriesLogic.core.errors import InputError, MissingAcquisitionError
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.regions import CellSize, Region, WholeFrame
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.features.feature_set import feature_set
from RFTimeSeriesLogic.quality.timing import require_even_frames

DEFAULT_SETS = ("temporal",)


def extract_features(
    recording: Recording,
    sets: Sequence[str] = DEFAULT_SETS,
    region: Region | str | None = None,
    frames: slice | None = None,
    cell_mm: float | CellSize = CELL_MM,
) -> FeatureTable:
    """A row for each cell of the region, with its centre as the keys `x_mm` and `z_mm`.

    Args:
        sets: Names of feature sets.
        region: A region in plane mm, text such as `"box -4 12 4 18"`, or the path of a markups or mask file.
            By default the whole frame.
        frames: Which frames, such as `slice(0, 128)`. By default all.
        cell_mm: The side of a cell, or its width and height.
    """
    if frames is not None:
        recording = recording.select_frames(frames)
    return features_of_cells(recording, tile(resolve_region(region, recording), recording.geometry, cell_mm), sets)


def resolve_region(region: Region | str | None, recording: Recording) -> Region:
    if region is None:
        return WholeFrame()
    if hasattr(region, "layout"):
        return region  # type: ignore[return-value]
    from RFTimeSeriesLogic.formats.region_files import read_region

    return read_region(region, recording).region


def features_of_cells(recording: Recording, cells: Cells, sets: Sequence[str]) -> FeatureTable:
    """The sets' columns side by side. A cell has a value only where every set gives it one."""
    names = [sets] if isinstance(sets, str) else list(dict.fromkeys(sets))
    require_computable(recording, names)
    if is_time_series(names):
        require_even_frames(recording)
    return side_by_side([feature_set(name).compute(recording, cells) for name in names], cells)


def require_computable(recording: Recording, sets: Sequence[str]) -> None:
    """What can be told without reading samples. A time series also needs `require_even_frames`."""
    if not sets:
        raise InputError("No feature set was named.")
    if "demodulation_frequency_mhz" in recording.capture.missing():
        raise MissingAcquisitionError(recording.source, ["demodulation_frequency_mhz"], "for features of IQ data")
    for name in sets:
        _require_frames(recording, name)


def is_time_series(sets: Sequence[str]) -> bool:
    return any(feature_set(name).fewest_frames > 1 for name in sets)


def side_by_side(tables: Sequence[FeatureTable], cells: Cells) -> FeatureTable:
    """One table from those of several sets, with the cells' centres."""
    status = np.max([table.status for table in tables], axis=0)
    values = np.hstack([table.values for table in tables])
    values[status != 0] = np.nan
    x, z = np.round(cells.centres.T, 9) + 0.0
    columns = tuple(column for table in tables for column in table.columns)
    return FeatureTable("cell", columns, values, status, {"x_mm": x, "z_mm": z})


def _require_frames(recording: Recording, name: str) -> None:
    needed, held = feature_set(name).fewest_frames, len(recording.frames)
    if held < needed:
        raise InputError(
            f"{recording.source}: the {name} features need at least {needed} frames, but "
            f"{'there is only 1' if held == 1 else f'there are only {held}'}. Use a longer recording."
        )
