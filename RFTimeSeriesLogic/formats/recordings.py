"""Reading and writing recordings, whatever their format."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from RFTimeSeriesLogic.core.acquisition import Acquisition
from RFTimeSeriesLogic.core.capture import Capture
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.pose import Pose
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.formats import numpy_arrays, plus_sequences, sidecars, slicer_sequences, ultrasonix
from RFTimeSeriesLogic.formats.merging import Shared, merge
from RFTimeSeriesLogic.formats.metadata import Contents, Metadata
from RFTimeSeriesLogic.formats.output import staged_file
from RFTimeSeriesLogic.formats.poses import read_pose
from RFTimeSeriesLogic.formats.reading import naming


class Format(Protocol):
    """A module that reads one format. Its errors leave out the file's name, which is added here."""

    NAME: str

    def recognises(self, path: Path) -> bool:
        """Whether the header is of this format, even if `read` will refuse what it holds."""

    def holds_rf(self, path: Path) -> bool:
        """Whether a recognised file's header gives reason to take it for RF."""

    def read(self, path: Path) -> Contents: ...


# Tried in order. Ultrasonix has no magic number, so it stays last.
FORMATS: tuple[Format, ...] = (
    numpy_arrays,
    plus_sequences,
    slicer_sequences,
    ultrasonix,
)


def format_name(path: Path | str) -> str | None:
    """The format of a file that holds RF, from its header alone. None for any other file; it never raises."""
    try:
        found = _format_of(Path(path))
        return found.NAME if found.holds_rf(Path(path)) else None
    except (InputError, OSError):
        return None


def read_capture(
    path: Path | str,
    acquisition: Path | str | Acquisition | None = None,
    *,
    pose: Path | str | Pose | None = None,
    **overrides: Any,
) -> Capture:
    """A file's samples, mapped unless they are compressed, with all that is stated about them.

    Args:
        acquisition: A JSON file, PLUS device-set XML or preset that serves many recordings. Like `acquisition.json`
            in the recording's folder, over which it takes precedence, it fills gaps and may not contradict a header.
        pose: The plane's place in the ultrasound space, or a file for `read_pose`.
        overrides: Acquisition keys, which override all else, even the recording's own `NAME.acquisition.json`.
    """
    path = Path(path)
    with naming(path):
        contents = _format_of(path).read(path)
    options = Metadata(
        Acquisition.from_mapping(overrides, str(path)), pose=read_pose(pose) if isinstance(pose, Path | str) else pose
    )
    sidecar = sidecars.own_sidecar(path)
    own = sidecars.read_sidecar(sidecar) if sidecar else None
    return merge(contents, str(path), own, options, _shared(path, acquisition, sidecar))


def read_recording(
    path: Path | str,
    acquisition: Path | str | Acquisition | None = None,
    *,
    pose: Path | str | Pose | None = None,
    **overrides: Any,
) -> Recording:
    """`read_capture`, as real RF placed in millimetres. Raises `MissingAcquisitionError` if it cannot be placed."""
    return Recording.from_capture(read_capture(path, acquisition, pose=pose, **overrides))


def write_capture(capture: Capture, path: Path | str, inputs: Iterable[Path] = ()) -> None:
    """Write a `.seq.nrrd`, or a `.npy` with its sidecar, frame by frame. None of `inputs` is ever replaced."""
    path, inputs = Path(path), list(inputs)
    is_array = path.name.lower().endswith(".npy")
    if not is_array and not path.name.lower().endswith(".seq.nrrd"):
        raise InputError(f"{path}: a recording is written as .seq.nrrd or .npy. End the name with one of those.")
    sidecar = sidecars.sidecar_to_write(path, inputs, needed=is_array)
    capture = replace(capture, acquisition=replace(capture.acquisition, axes="frame,line,sample" if is_array else None))
    with staged_file(path, inputs) as staged:
        with staged.open("wb") as file:
            (numpy_arrays if is_array else slicer_sequences).write(capture, file)
        if sidecar:
            staged.with_name(sidecar.name).write_text(Metadata.of(capture).to_text() + "\n", "ascii")


def _format_of(path: Path) -> Format:
    for candidate in FORMATS:
        if candidate.recognises(path):
            return candidate
    names = ", ".join(candidate.NAME for candidate in FORMATS)
    raise InputError(f"this is none of: {names}. Open its header file if it has one, or save its RF as a .npy array.")


def _shared(path: Path, acquisition: Path | str | Acquisition | None, own: Path | None) -> list[Shared]:
    """Weakest first."""
    files = [in_folder] if (in_folder := path.with_name(sidecars.FOLDER_SIDECAR)).is_file() else []
    if isinstance(acquisition, Path | str) and (own is None or Path(acquisition).resolve() != own.resolve()):
        files.append(Path(acquisition))
    shared: list[Shared] = [(str(file), partial(sidecars.read_shared, file)) for file in files]
    if isinstance(acquisition, Acquisition):
        shared.append(("the preset", lambda lines: acquisition))
    return shared
