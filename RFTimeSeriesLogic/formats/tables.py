"""Tables of text, as people save them and as spreadsheets open them."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?")


def read_rows(path: Path) -> dict[int, dict[str, str]]:
    """Each row that is not empty, by its number in a spreadsheet, as text under lower-case headers."""
    try:
        with path.open(newline="", encoding="utf-8-sig") as stream:
            header, *rows = [[text.strip() for text in row] for row in csv.reader(stream)] or [[]]
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} cannot be read as a table ({error}). Save it as CSV UTF-8.") from None
    names = [name.lower() for name in header]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path} has more than one column named {repeated[0]}. Keep one, or rename the others.")
    table = {}
    for number, row in enumerate(rows, start=2):
        if any(row[len(names) :]):
            raise InputError(
                f"{path}: row {number} has more values than the header. Put quotes round text with commas."
            )
        if any(row):
            table[number] = dict.fromkeys(names, "") | dict(zip(names, row, strict=False))
    return table


def write_columns(path: Path, columns: Mapping[str, Iterable[Any]]) -> None:
    """Write CSV. NaN and None are left empty, and text that a spreadsheet would run gets a leading apostrophe."""
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(_cell, columns))
        writer.writerows(zip(*(map(_cell, np.asarray(values, object)) for values in columns.values()), strict=True))


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if value != value else f"{value:.9g}"
    return spreadsheet_text(value) if isinstance(value, str) else value


def spreadsheet_text(text: str) -> str:
    """With a leading apostrophe where a spreadsheet would run it. A plain number, such as -3, is left alone."""
    return f"'{text}" if text.startswith(_STARTS_A_FORMULA) and not _NUMBER.fullmatch(text) else text
