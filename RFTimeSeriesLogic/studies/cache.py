"""Results kept beside a cohort, under names that are hashes of all that they depend on."""

import hashlib
import io
import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from RFTimeSeriesLogic import __version__
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.formats.output import staged_file

FOLDER = ".rfts-cache"
_OFF = ("off", "0", "no", "false", "none")
_CHECKSUM_BYTES = 32
# A file can change again within one tick of its clock and keep its time. FAT's tick is two seconds.
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000

Arrays = dict[str, np.ndarray]
Stamp = tuple[str, int, int, int]


def key_of(*parts: Any) -> str:
    """Of plain data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@cache
def code_version() -> str:
    """Taken from the source itself, so that nobody has to remember to raise it."""
    import scipy

    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in sources]
    return key_of(__version__, np.__version__, scipy.__version__, digests)


def stamp_of(path: Path) -> Stamp:
    """With the time of the last change of status, which gives away a copy that restores the time of writing."""
    status = path.stat()
    return (str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Cache:
    """An entry that is missing, damaged or cannot be written is simply computed."""

    def __init__(self, cohort_folder: Path) -> None:
        stated = os.environ.get("RFTS_CACHE", "").strip()
        self._folder = None if stated.lower() in _OFF else Path(stated or cohort_folder).expanduser() / FOLDER
        self._file_hashes: dict[Stamp, str] = {}
        self._hashing: dict[Stamp, threading.Lock] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the folder alone."""
        return vars(self) | {"_file_hashes": {}, "_hashing": {}}

    def plain(self, key: str, compute: Callable[[], Any]) -> Any:
        """For what JSON can hold."""
        return json.loads(self._entry(key, lambda: json.dumps(compute()).encode()))

    def arrays(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        def packed() -> bytes:
            np.savez(stream := io.BytesIO(), **compute())  # type: ignore[arg-type]
            return stream.getvalue()

        with np.load(io.BytesIO(self._entry(key, packed)), allow_pickle=False) as archive:
            return dict(archive)

    def file_hash(self, path: Path) -> str:
        """SHA-256, remembered while the file stays as it is. Threads may call it at once."""
        stamp = stamp_of(path)
        changed_ns = max(stamp[2:])
        is_settled = abs(time.time_ns() - changed_ns) > (_TICK_NS if changed_ns % 10**9 else _COARSE_TICK_NS)

        def remembered() -> str:
            return self.plain(key_of("file", stamp), lambda: _settled_hash(stamp))

        with self._hashing.setdefault(stamp, threading.Lock()):
            if stamp not in self._file_hashes:
                self._file_hashes[stamp] = remembered() if is_settled else _hash(path)
            return self._file_hashes[stamp]

    def _entry(self, key: str, compute: Callable[[], bytes]) -> bytes:
        if self._folder is None:
            return compute()
        path = self._folder / key
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[:_CHECKSUM_BYTES] == _checksum(key, content := stored[_CHECKSUM_BYTES:]):
                return content
        content = compute()
        with suppress(OSError, InputError):
            if not self._folder.is_dir():
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / ".gitignore").write_text("*\n")
            with staged_file(path) as staged:
                staged.write_bytes(_checksum(key, content) + content)
        return content


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=1 << 16)
def _settled_hash(stamp: Stamp) -> str:
    """Where nothing can be stored, a process that reads a cohort twice still hashes it once."""
    return _hash(Path(stamp[0]))


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()
