"""What a feature set declares, and the table of those that exist."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.table import FeatureTable, Unit

# Each module defines FEATURE_SET.
_MODULES = {
    "temporal": "temporal",
}
FEATURE_SET_NAMES = tuple(_MODULES)


@dataclass(frozen=True)
class FeatureSet:
    """A family of features. A model's guards come from what its sets declare here.

    Attributes:
        compute: Gives a row for each unit; it never learns which region or probe the cells came from.
        fewest_frames: A set that needs more than one is a time series: its frames must be evenly spaced, and its
            values depend on their number.
        depends_on: The acquisition keys that change the values, on which a model and a recording must agree.
    """

    unit: Unit
    compute: Callable[[Recording, Cells], FeatureTable]
    fewest_frames: int
    depends_on: tuple[str, ...]


def feature_set(name: str) -> FeatureSet:
    if name not in _MODULES:
        raise InputError(f"There is no feature set {name!r}. Choose from {', '.join(_MODULES)}.")
    return import_module(f"{__package__}.{_MODULES[name]}").FEATURE_SET
