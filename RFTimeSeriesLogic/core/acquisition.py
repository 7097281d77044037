"""How a recording was acquired: the values that users and file headers state."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any

from RFTimeSeriesLogic.core.errors import InputError

SOFT_TISSUE_SPEED_M_S = 1540.0


def _key(meaning: str, low: float = -math.inf, high: float = math.inf) -> Any:
    """An optional value. Its range is far wider than real use, and is there to catch a wrong unit."""
    return field(default=None, metadata={"meaning": meaning, "range": (low, high)})


@dataclass(frozen=True)
class Acquisition:
    """Stated acquisition values; None where nobody stated one. Each name ends in its unit."""

    sampling_frequency_mhz: float | None = _key("samples along a line each microsecond (complex ones for IQ)", 0.1, 5e3)
    depth_mm: float | None = _key("length of a line; stands in for the sampling frequency", 0.5, 1000)
    center_frequency_mhz: float | None = _key("centre frequency of the pulse", 0.1, 500)
    demodulation_frequency_mhz: float | None = _key("carrier that was removed from IQ data", 0.1, 500)
    frame_rate_hz: float | None = _key("frames each second", 0.01, 1e5)
    line_pitch_mm: float | None = _key("distance between the lines of a linear probe", 0.002, 20)
    lateral_offset_mm: float | None = _key("x of the middle of a linear probe's window of lines", -200, 200)
    radius_mm: float | None = _key("radius of a convex probe's face; 0 for a phased array", 0, 500)
    field_of_view_deg: float | None = _key("angle from a convex probe's first line to its last", 4, 360)
    angle_offset_deg: float | None = _key("angle of the middle of a convex probe's window of lines", -180, 180)
    start_depth_mm: float | None = _key("range of the first sample (default 0)", -50, 1000)
    speed_of_sound_m_s: float | None = _key("speed of sound (default 1540)", 300, 7000)
    clip_level: float | None = _key("amplitude at which the converter saturates, in the file's units", 1e-300)
    axes: str | None = _key("order of a plain array's axes, such as frame,line,sample")

    def __post_init__(self) -> None:
        for key in fields(self):
            value = getattr(self, key.name)
            if value is not None:
                checked = _checked_axes(value) if key.name == "axes" else _checked_number(key, value)
                object.__setattr__(self, key.name, checked)
        linear = self.line_pitch_mm is not None or self.lateral_offset_mm is not None
        if linear and self.is_convex:
            raise InputError(
                "the values describe both a linear probe (line_pitch_mm, lateral_offset_mm) and a convex one "
                "(radius_mm, field_of_view_deg, angle_offset_deg). Keep one kind."
            )

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any], source: str) -> "Acquisition":
        """Check keys and values as a user typed them; errors name `source`."""
        for name in values:
            if name not in ACQUISITION_KEYS:
                near = get_close_matches(name, ACQUISITION_KEYS, n=1)
                mend = f"Did you mean {near[0]}?" if near else f"The keys are {', '.join(ACQUISITION_KEYS)}."
                raise InputError(f"{source}: {name!r} is not an acquisition key. {mend}")
        try:
            return cls(**values)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    def stated(self) -> dict[str, Any]:
        """The values that are not None, ready for JSON."""
        return {key: value for key, value in vars(self).items() if value is not None}

    @property
    def is_convex(self) -> bool:
        return any(value is not None for value in (self.radius_mm, self.field_of_view_deg, self.angle_offset_deg))

    @property
    def sound_mm_per_us(self) -> float:
        return (self.speed_of_sound_m_s or SOFT_TISSUE_SPEED_M_S) / 1000

    def missing_for_geometry(self, lines: int) -> list[str]:
        """The keys without which the samples cannot be placed in millimetres."""
        missing = []
        if self.sampling_frequency_mhz is None and self.depth_mm is None:
            missing.append("sampling_frequency_mhz")
        if lines > 1:
            needed = ("radius_mm", "field_of_view_deg") if self.is_convex else ("line_pitch_mm",)
            missing += [key for key in needed if getattr(self, key) is None]
        return missing


ACQUISITION_KEYS: dict[str, str] = {key.name: key.metadata["meaning"] for key in fields(Acquisition)}
AXIS_NAMES = ("frame", "line", "sample", "iq")


def _checked_number(key: Any, value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{key.name} is {value!r}, which is not a number. Write it like 40 or 0.3, with no unit.")
    low, high = key.metadata["range"]
    if not low <= number <= high:
        raise InputError(f"{key.name} is {number:g}, outside {low:g} to {high:g}. Check its unit.")
    return number


def _checked_axes(value: Any) -> str:
    parts = value if isinstance(value, list | tuple) else str(value).replace(",", " ").split()
    names = [str(part).strip().lower().removesuffix("s") for part in parts]
    if "sample" not in names or len(set(names)) != len(names) or not set(names) <= set(AXIS_NAMES):
        raise InputError(
            f"axes is {value!r}. Name each axis once, slowest first, from {', '.join(AXIS_NAMES)}; "
            "for example frame,line,sample."
        )
    return ",".join(names)
