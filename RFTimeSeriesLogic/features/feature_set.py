"""What a feature set declares."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module

from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.table import FeatureTable, Unit
from RFTimeSeriesLogic.features import SET_MODULES


@dataclass(frozen=True, eq=False)
class Options:
    """What a set may be told besides the recording and the cells.

    Attributes:
        values: By the names that sets declare. Each set takes those that it knows.
        reference: A recording of a glass plate or a phantom, made with the same settings.
    """

    values: Mapping[str, float] = field(default_factory=dict)
    reference: Recording | None = None


def _measures_nothing(recording: Recording, options: Options) -> dict[str, float]:
    return {}


@dataclass(frozen=True)
class FeatureSet:
    """A family of features. A model's guards come from what its sets declare here.

    Attributes:
        compute: Gives a row for each unit; it never learns which region or probe the cells came from.
        fewest_frames: A set that needs more than one is a time series: its frames must be evenly spaced, and its
            values depend on their number.
        depends_on: The acquisition keys, or `line_spacing_mm`, on which a model and a recording must agree.
        options: The names of the values that it takes, each with its meaning.
        measure: Gives those options that it needs and that nobody stated, from the data. `compute` is always given
            them. A model fixes them at the median of its cohort, so that a column means one thing throughout.
    """

    unit: Unit
    compute: Callable[[Recording, Cells, Options], FeatureTable]
    fewest_frames: int
    depends_on: tuple[str, ...]
    options: Mapping[str, str] = field(default_factory=dict)
    measure: Callable[[Recording, Options], dict[str, float]] = _measures_nothing
    takes_reference: bool = False


def feature_set(name: str) -> FeatureSet:
    if name not in SET_MODULES:
        raise InputError(f"There is no feature set {name!r}. Choose from {', '.join(SET_MODULES)}.")
    return import_module(f"{__package__}.{SET_MODULES[name]}").FEATURE_SET


def parse_options(texts: Iterable[str]) -> dict[str, float]:
    """From texts such as `band_low_mhz=2`."""
    values = {}
    for text in texts:
        name, _, number = text.partition("=")
        try:
            values[name.strip().lower()] = value = float(number)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"The option {text!r} is not NAME=NUMBER, such as band_low_mhz=2.")
    return values
