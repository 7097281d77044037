"""Outputs that appear whole or not at all, and never in an input's place."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from RFTimeSeriesLogic.core.errors import InputError


@contextmanager
def staged_folder(folder: Path, inputs: Iterable[Path] = (), stale: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` once all are written.

    Files of `folder` that match a `stale` pattern and are not written again are removed, so that results of two runs
    never mix. Other files stay.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but a folder is needed there. Choose another output.")
    home = next(parent for parent in (folder.absolute(), *folder.absolute().parents) if parent.exists())
    scratch = Path(tempfile.mkdtemp(prefix=".rfts-unfinished-", dir=home))
    try:
        # A level down, since mkdtemp's own folder is private to this user.
        staged = scratch / "staged"
        staged.mkdir()
        yield staged
        if folder.exists():
            _move_files(staged, folder, [path for path in inputs if path.exists()], stale)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            staged.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def staged_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` once written. Files beside it move too."""
    with staged_folder(path.parent, inputs) as staged:
        yield staged / path.name


def _move_files(staged: Path, folder: Path, inputs: list[Path], stale: Iterable[str]) -> None:
    moves = {folder / path.relative_to(staged): path for path in sorted(staged.rglob("*")) if path.is_file()}
    leftovers = [path for pattern in stale for path in folder.glob(pattern) if path not in moves]
    for target in [*moves, *leftovers]:
        if target.is_dir():
            raise InputError(f"{target} is a folder, but a file is to be written there. Choose another output.")
        if target.exists() and any(target.samefile(path) for path in inputs):
            raise InputError(f"{target} is an input and would be overwritten. Choose another output.")
    for path in leftovers:
        path.unlink()
    for target, path in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
