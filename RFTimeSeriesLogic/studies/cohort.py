"""A cohort: a table with a row for each labelled region."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from RFTimeSeriesLogic.core.acquisition import ACQUISITION_KEYS
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.regions import Region, with_needle_size
from RFTimeSeriesLogic.formats.recordings import read_recording
from RFTimeSeriesLogic.formats.region_files import read_region
from RFTimeSeriesLogic.formats.tables import read_rows

REQUIRED_COLUMNS = ("patient", "recording", "label", "region")
# These place a region elsewhere. To pass them through as notes would train on the wrong tissue.
_UNSUPPORTED_COLUMNS = ("transform", "gland")
_MOST_PROBLEMS_SHOWN = 50


@dataclass(frozen=True)
class Row:
    """`number` is the row's number in a spreadsheet, and `columns` all its text by header."""

    number: int
    columns: dict[str, str]

    @property
    def patient(self) -> str:
        return self.columns["patient"]

    @property
    def label(self) -> str:
        return self.columns["label"]

    def amount(self, column: str) -> float | None:
        """A number from 0 up; None where the column is absent or empty."""
        if not (text := self.columns.get(column)):
            return None
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?", text):
            raise InputError(f"{column} is {text!r}. Write a plain number, with no unit.")
        return float(text)


@dataclass(frozen=True)
class Cohort:
    """Attributes:
    path: The table. Paths in it are relative to its folder.
    acquisition: A shared acquisition file, which fills gaps.
    overrides: Acquisition values for every row that does not state its own.
    """

    path: Path
    rows: tuple[Row, ...]
    acquisition: Path | None = None
    overrides: dict[str, Any] = field(default_factory=dict)

    def files(self) -> list[Path]:
        """The table and every file that it names."""
        columns = ("recording", "region", "target", "pose")
        named = {self.path.parent / row.columns.get(column, "") for row in self.rows for column in columns}
        return [self.path, *(path for path in named if path.is_file())]

    def recording(self, row: Row) -> Recording:
        folder, columns = self.path.parent, row.columns
        stated = {key: columns[key] for key in ACQUISITION_KEYS if columns.get(key)}
        pose = folder / columns["pose"] if columns.get("pose") else None
        whole = read_recording(folder / columns["recording"], self.acquisition, pose=pose, **self.overrides | stated)
        return whole.select_frames(slice(int(row.amount("first_frame") or 0), None))

    def region(self, row: Row, recording: Recording) -> Region:
        target = row.columns.get("target") or None
        region = read_region(row.columns["region"], recording, target=target, base=self.path.parent).region
        return with_needle_size(region, row.amount("needle_length_mm"), row.amount("needle_width_mm"))

    def require_no_problems(self, problems: Iterable[tuple[Row, object]]) -> None:
        """Report every bad row at once, so that the table is mended in one sitting."""
        lines = [f"  row {row.number}: {problem}" for row, problem in problems]
        if len(lines) > _MOST_PROBLEMS_SHOWN:
            lines[_MOST_PROBLEMS_SHOWN:] = [f"  and {len(lines) - _MOST_PROBLEMS_SHOWN} more"]
        if lines:
            raise InputError("\n".join([f"{self.path} has rows that cannot be used:", *lines]))


def read_cohort(path: str | Path, acquisition: str | Path | None = None, **overrides: Any) -> Cohort:
    """Read the table alone; its recordings are opened later, one at a time."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of a cohort table.")
    rows = tuple(Row(number, columns) for number, columns in read_rows(path).items())
    if not rows:
        raise InputError(f"{path} has no rows. Give it one for each region, under {', '.join(REQUIRED_COLUMNS)}.")
    if missing := [name for name in REQUIRED_COLUMNS if name not in rows[0].columns]:
        raise InputError(f"{path} has no column {' or '.join(missing)}. Its columns are {', '.join(rows[0].columns)}.")
    cohort = Cohort(path, rows, Path(acquisition) if acquisition else None, overrides)
    cohort.require_no_problems((row, problem) for row in rows for problem in _problems(row))
    return cohort


def _problems(row: Row) -> list[str]:
    return [f"{name} is empty" for name in REQUIRED_COLUMNS if not row.columns[name]] + [
        f"this release cannot apply the {name} column; give the region in the ultrasound space and leave it empty"
        for name in _UNSUPPORTED_COLUMNS
        if row.columns.get(name)
    ]
