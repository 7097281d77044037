"""What every reader shares: errors that name the file, and JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from RFTimeSeriesLogic.core.errors import InputError, MissingAcquisitionError


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Put `source` ahead of the message of any `InputError` raised within, and turn an `OSError` into one."""
    try:
        yield
    except MissingAcquisitionError:
        raise
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{error.filename or source} cannot be read: {error.strerror}. Check the path.") from None


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON ({error}). Mend it in a text editor, or save it again.") from None


def finite_numbers(values: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    """`values` as float64 of `shape`, in which -1 stands for any length."""
    try:
        numbers = np.array(values, float)
    except (TypeError, ValueError, OverflowError):
        numbers = np.array(np.nan)
    fits = numbers.ndim == len(shape) and all(size in (-1, got) for size, got in zip(shape, numbers.shape, strict=True))
    if not fits or not np.isfinite(numbers).all():
        wanted = " x ".join("a list of" if size < 0 else str(size) for size in shape)
        raise InputError(f"{name} must be {f'{wanted} numbers' if shape else 'a number'}, but is {values!r:.80}.")
    return numbers
