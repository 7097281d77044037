"""Growing a cohort one region at a time. Its folder gets copies, so that it stands without the original files."""

import hashlib
import tempfile
from itertools import chain, count
from pathlib import Path

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.grid import Grid, PlaneImage
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.regions import NEEDLE_LENGTH_MM, NEEDLE_WIDTH_MM, Box, Mask, Needle, Polygon, Region
from RFTimeSeriesLogic.formats.markups import write_markups
from RFTimeSeriesLogic.formats.output import staged_file, staged_folder
from RFTimeSeriesLogic.formats.recordings import write_capture
from RFTimeSeriesLogic.formats.sequence_layout import attribute_text
from RFTimeSeriesLogic.formats.tables import read_rows, write_columns
from RFTimeSeriesLogic.formats.volumes import write_volume
from RFTimeSeriesLogic.studies.cohort import REQUIRED_COLUMNS

# Voxels centred on multiples of this hold the very centres of cells of 0.5, 1, 2 and 3 mm.
_MASK_STEP_MM = 0.25


def table_rows(table: Path) -> list[dict[str, str]]:
    """The rows as text; none for a table that does not exist yet."""
    rows = list(read_rows(table).values()) if table.exists() else []
    if rows and not set(REQUIRED_COLUMNS) <= set(rows[0]):
        raise InputError(f"{table} is not a cohort, which has the columns {', '.join(REQUIRED_COLUMNS)}. Pick another.")
    return rows


def add_region(table: Path, recording: Recording, region: Region, patient: str, label: str) -> None:
    """Adding the same region again changes its label. Files are named by their content, and so after nobody."""
    patient, label = patient.strip(), label.strip()
    if not patient or not label:
        raise InputError("Give the patient and the label. Regions of one patient must share one identifier.")
    rows, capture = _editable_rows(table), recording.capture
    identity = capture.fingerprint()[:12]
    if other := next((row for row in rows if identity in row["recording"] and row["patient"] != patient), None):
        raise InputError(f"This recording is already in the cohort under the patient {other['patient']}. Use that.")
    name = f"recordings/{identity}-{_digest(f'{attribute_text(capture)}{recording.shape}'.encode())}.seq.nrrd"
    content, suffix = _region_file(region, recording)
    row = {"patient": patient, "recording": name, "label": label, "region": f"regions/{_digest(content)}{suffix}"}
    with staged_folder(table.parent) as staged:
        if not (table.parent / name).exists():
            write_capture(capture, staged / name)
        (staged / "regions").mkdir()
        (staged / row["region"]).write_bytes(content)
    others = [old for old in rows if (old["recording"], old["region"]) != (name, row["region"])]
    _write(table, [*others, row])


def remove_rows(table: Path, indices: list[int]) -> None:
    """By position among `table_rows`. The files that they name stay."""
    _write(table, [row for index, row in enumerate(_editable_rows(table)) if index not in indices])


def unused_path(path: Path) -> Path:
    """The path, numbered if need be, so that an earlier result stays."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not each.exists())


def _editable_rows(table: Path) -> list[dict[str, str]]:
    if table.suffix.lower() != ".csv":
        raise InputError(f"{table.name} cannot be edited from here. Choose a cohort table whose name ends in .csv.")
    return table_rows(table)


def _write(table: Path, rows: list[dict[str, str]]) -> None:
    names = dict.fromkeys([*(name for row in rows for name in row), *REQUIRED_COLUMNS])
    with staged_file(table) as staged:
        write_columns(staged, {name: [row.get(name, "") for row in rows] for name in names})


def _region_file(region: Region, recording: Recording) -> tuple[bytes, str]:
    if isinstance(region, Needle) and (region.length_mm, region.width_mm) != (NEEDLE_LENGTH_MM, NEEDLE_WIDTH_MM):
        # A markups line does not hold the strip's size.
        region = region.strip(region.width_mm // 1 or region.width_mm, region.length_mm // 1 or region.length_mm)
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(region, Box | Needle):
            write_markups(path := Path(folder, "region.mrk.json"), region, recording.pose)
        else:
            write_volume(path := Path(folder, "region.nrrd"), _mask_image(region, recording), recording.pose)
        return path.read_bytes(), "".join(path.suffixes)


def _mask_image(region: Region, recording: Recording) -> PlaneImage:
    edges = Grid.covering(recording.geometry.outline(), (_MASK_STEP_MM, _MASK_STEP_MM))
    x, z = np.subtract(edges.corner, _MASK_STEP_MM / 2)
    grid = Grid((x, z), edges.step_mm, (edges.shape[0] + 1, edges.shape[1] + 1))
    centres = grid.centres().reshape(-1, 2)
    inside = region.contains(centres) if isinstance(region, Mask | Polygon) else np.ones(len(centres))
    return PlaneImage(inside.reshape(grid.shape).astype(np.uint8), grid)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]
