"""From a recording and a region to a feature table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from RFTimeSeriesLogic.core.cells import CELL_MM, Cells, tile
from RFTimeSeriesLogic.core.errors import InputError, MissingAcquisitionError
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.regions import CellSize, Region, WholeFrame
from RFTimeSeriesLogic.core.status import Status
from RFTimeSeriesLogic.core.table import FeatureTable
from RFTimeSeriesLogic.features.feature_set import Options, feature_set
from RFTimeSeriesLogic.quality.timing import require_even_frames

DEFAULT_SETS = ("temporal",)
NO_OPTIONS = Options()


def extract_features(
    recording: Recording,
    sets: Sequence[str] = DEFAULT_SETS,
    region: Region | str | None = None,
    frames: slice | None = None,
    cell_mm: float | CellSize = CELL_MM,
    options: Mapping[str, float] | None = None,
    reference: Recording | None = None,
) -> FeatureTable:
    """A row for each cell of the region, with its centre as the keys `x_mm` and `z_mm`.

    With a set that describes a whole region, there is one row.

    Args:
        sets: Names of feature sets.
        region: A region in plane mm, text such as `"box -4 12 4 18"`, or the path of a markups or mask file.
            By default the whole frame.
        frames: Which frames, such as `slice(0, 128)`. By default all.
        cell_mm: The side of a cell, or its width and height.
        options: Values that the sets take, by name; `docs/methods.md` links to them.
        reference: A glass plate or a phantom, recorded with the same settings, that calibrates `spectral`.
    """
    if frames is not None:
        recording = recording.select_frames(frames)
    cells = tile(resolve_region(region, recording), recording.geometry, cell_mm)
    return features_of_cells(recording, cells, sets, Options(options or {}, reference))


def resolve_region(region: Region | str | None, recording: Recording) -> Region:
    if region is None:
        return WholeFrame()
    if hasattr(region, "layout"):
        return region  # type: ignore[return-value]
    from RFTimeSeriesLogic.formats.region_files import read_region

    return read_region(region, recording).region


def features_of_cells(
    recording: Recording, cells: Cells, sets: Sequence[str], options: Options = NO_OPTIONS
) -> FeatureTable:
    """The sets' columns side by side. A cell has a value only where every set gives it one."""
    return side_by_side(tables_of_sets(recording, cells, sets, options), cells)


def tables_of_sets(recording: Recording, cells: Cells, sets: Sequence[str], options: Options) -> list[FeatureTable]:
    names = [sets] if isinstance(sets, str) else list(dict.fromkeys(sets))
    require_computable(recording, names)
    if is_time_series(names):
        require_even_frames(recording)
    require_known_options(names, options.values)
    if options.reference is not None and not takes_reference(names):
        raise InputError(f"A reference recording was given, but {', '.join(names)} takes none. Leave it out.")
    options = replace(options, values={**measured_options(recording, names, options), **options.values})
    return [feature_set(name).compute(recording, cells, options) for name in names]


def measured_options(recording: Recording, sets: Sequence[str], options: Options) -> dict[str, float]:
    """Those that the sets need and that are not stated."""
    found = {key: value for name in sets for key, value in feature_set(name).measure(recording, options).items()}
    return {key: float(value) for key, value in found.items() if key not in options.values}


def require_known_options(sets: Sequence[str], values: Mapping[str, float]) -> None:
    known = [key for name in sets for key in feature_set(name).options]
    if unknown := [key for key in values if key not in known]:
        offered = f"Choose from {', '.join(dict.fromkeys(known))}" if known else "They take none"
        raise InputError(f"{unknown[0]} is not an option of the sets {', '.join(sets)}. {offered}.")


def takes_reference(sets: Sequence[str]) -> bool:
    return any(feature_set(name).takes_reference for name in sets)


def describes_regions(sets: Sequence[str]) -> bool:
    """Then there is one row for a region, and a model gives a score and no map."""
    return any(feature_set(name).unit == "region" for name in sets)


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


def side_by_side(tables: Sequence[FeatureTable], cells: Cells, moved: np.ndarray | bool = False) -> FeatureTable:
    """One table from those of several sets, with the cells' centres. Beside a region's row, cells are averaged.

    Args:
        moved: (cells,) booleans: whose tissue drifted away.
    """
    centres = cells.centres
    if any(table.unit == "region" for table in tables):
        tables = [table if table.unit == "region" else _as_one_row(_marked(table, moved)) for table in tables]
        centres, moved = centres.mean(0, keepdims=True), False
    status = np.max([table.status for table in tables], axis=0)
    # Sets that share a column, such as the four bands, give it once.
    columns = {name: values for table in tables for name, values in zip(table.columns, table.values.T, strict=True)}
    values = np.column_stack(list(columns.values()))
    values[status != 0] = np.nan
    x, z = np.round(centres.T, 9) + 0.0
    notes = tuple(dict.fromkeys(note for table in tables for note in table.notes))
    return _marked(FeatureTable(tables[0].unit, tuple(columns), values, status, {"x_mm": x, "z_mm": z}, notes), moved)


def _marked(table: FeatureTable, moved: np.ndarray | bool) -> FeatureTable:
    return replace(table, status=np.where(table.usable & moved, np.uint8(Status.MOVED), table.status))


def _as_one_row(table: FeatureTable) -> FeatureTable:
    """A region that loses more than half of its cells has no value."""
    usable = table.usable
    if 2 * usable.sum() >= len(table):
        values, status = table.values[usable].mean(0), int(Status.OK)
    else:
        values, status = np.full(len(table.columns), np.nan), int(np.bincount(table.status[~usable]).argmax())
    return replace(table, unit="region", values=values[None], status=np.array([status], np.uint8))


def _require_frames(recording: Recording, name: str) -> None:
    needed, held = feature_set(name).fewest_frames, len(recording.frames)
    if held < needed:
        raise InputError(
            f"{recording.source}: the {name} features need at least {needed} frames, but "
            f"{'there is only 1' if held == 1 else f'there are only {held}'}. Use a longer recording."
        )
