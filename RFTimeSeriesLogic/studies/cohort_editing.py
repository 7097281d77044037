"""Growing a cohort one region at a time. Its folder gets copies, so that it stands without the original files."""

import codecs
import csv
import hashlib
import tempfile
from dataclasses import dataclass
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
from RFTimeSeriesLogic.formats.tables import read_rows, spreadsheet_text
from RFTimeSeriesLogic.formats.volumes import write_volume
from RFTimeSeriesLogic.studies.cohort import REQUIRED_COLUMNS

# Voxels centred on multiples of this hold the very centres of cells of 0.5, 1, 2 and 3 mm.
_MASK_STEP_MM = 0.25


@dataclass
class _Sheet:
    """A table cell for cell as its owner wrote it, header first, so that an edit changes nothing else.

    `rows` is the same table as `read_rows` understands it.
    """

    path: Path
    lines: list[list[str]]
    rows: dict[int, dict[str, str]]
    encoding: str = "utf-8"

    @classmethod
    def read(cls, path: Path) -> "_Sheet":
        if not path.exists() or not (content := path.read_bytes()).strip():
            return cls(path, [list(REQUIRED_COLUMNS)], {})
        rows = read_rows(path)
        # Without its mark, Excel would misread the table's accents.
        encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
        with path.open(newline="", encoding=encoding) as stream:
            sheet = cls(path, list(csv.reader(stream)) or [[]], rows, encoding)
        if not set(REQUIRED_COLUMNS) <= set(sheet.names):
            raise InputError(
                f"{path} is not a cohort, which has the columns {', '.join(REQUIRED_COLUMNS)}. Pick another."
            )
        return sheet

    @property
    def names(self) -> list[str]:
        return [name.strip().lower() for name in self.lines[0]]

    def spelling(self, column: str, text: str) -> str:
        """Guarded against spreadsheets, unless that would make two patients or two classes of one."""
        return text if any(row[column] == text for row in self.rows.values()) else spreadsheet_text(text)

    def put(self, number: int, values: dict[str, str]) -> None:
        """Into the row of that number, which may be the one after the last."""
        self.lines[0] += [name for name, text in values.items() if text and name not in self.names]
        line = dict(enumerate(self.lines[number - 1] if number <= len(self.lines) else []))
        self.lines[number - 1 : number] = [[values.get(name, line.get(at, "")) for at, name in enumerate(self.names)]]

    def write(self) -> None:
        with staged_file(self.path) as staged, staged.open("w", newline="", encoding=self.encoding) as stream:
            csv.writer(stream).writerows(self.lines)


def table_rows(table: Path) -> list[dict[str, str]]:
    """The rows as text; none for a table that does not exist yet."""
    return list(_Sheet.read(table).rows.values())


def add_region(table: Path, recording: Recording, region: Region, patient: str, label: str) -> None:
    """Adding the same region again changes its label. Files are named by their content, and so after nobody."""
    patient, label = patient.strip(), label.strip()
    if not patient or not label:
        raise InputError("Give the patient and the label. Regions of one patient must share one identifier.")
    sheet, capture = _editable(table), recording.capture
    rows, patient, label = sheet.rows.values(), sheet.spelling("patient", patient), sheet.spelling("label", label)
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
    same = (n for n, old in sheet.rows.items() if identity in old["recording"] and old["region"] == row["region"])
    sheet.put(next(same, len(sheet.lines) + 1), row | _departures(recording, region))
    sheet.write()


def remove_rows(table: Path, indices: list[int]) -> None:
    """By position among `table_rows`. The files that they name stay."""
    sheet = _editable(table)
    gone = {number for index, number in enumerate(sheet.rows) if index in indices}
    sheet.lines = [line for number, line in enumerate(sheet.lines, start=1) if number not in gone]
    sheet.write()


def unused_path(path: Path) -> Path:
    """The path, numbered if need be, so that an earlier result stays."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not each.exists())


def _editable(table: Path) -> _Sheet:
    if table.suffix.lower() != ".csv":
        raise InputError(f"{table.name} cannot be edited from here. Choose a cohort table whose name ends in .csv.")
    return _Sheet.read(table)


def _departures(recording: Recording, region: Region) -> dict[str, str]:
    """What the copied files do not hold; empty where it is the default."""
    values: dict[str, tuple[float, float]] = {"first_frame": (recording.frames.start, 0)}
    if isinstance(region, Needle):
        values["needle_length_mm"] = (region.length_mm, NEEDLE_LENGTH_MM)
        values["needle_width_mm"] = (region.width_mm, NEEDLE_WIDTH_MM)
    return {name: "" if value == default else f"{value:g}" for name, (value, default) in values.items()}


def _region_file(region: Region, recording: Recording) -> tuple[bytes, str]:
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
