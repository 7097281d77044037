"""What a feature set declares, and the table of those that exist."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module

from RFTimeSeriesLogic.core.cells import Cells
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.recording import Recording
from RFTimeSeriesLogic.core.table import FeatureTable, Unit

# Each module defines FEATURE_SET.
_MODULES = {
    "temporal": "temporal",
    "temporal-bins": "temporal_bins",
    "temporal-shape": "temporal_shape",
    "series": "series",
    "spectral": "spectral",
    "harmonic-bands": "harmonic_bands",
    "texture": "texture",
    "parametric": "parametric",
    "radiomics": "radiomics",
}
FEATURE_SET_NAMES = tuple(_MODULES)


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
        depends_on: The acquisition keys that change the values, on which a model and a recording must agree.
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
    if name not in _MODULES:
        raise InputError(f"There is no feature set {name!r}. Choose from {', '.join(_MODULES)}.")
    return import_module(f"{__package__}.{_MODULES[name]}").FEATURE_SET
