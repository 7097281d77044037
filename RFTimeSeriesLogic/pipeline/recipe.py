"""A recipe: the frames, features, classifier and validation of a study, as data."""

import tomllib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from RFTimeSeriesLogic.core.cells import CELL_MM
from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.core.records import from_plain_data, require
from RFTimeSeriesLogic.features.feature_set import feature_set
from RFTimeSeriesLogic.formats.reading import read_text, unique_keys
from RFTimeSeriesLogic.formats.typed_text import folded, tidied
from RFTimeSeriesLogic.learning.classifiers import CLASSIFIERS
from RFTimeSeriesLogic.learning.fitting import Learner

BUILT_IN = Path(__file__).with_name("recipes")
# Free text, and the settings of a classifier, such as C.
_KEEPS_ITS_CASE = ("name", "description", "grid")


@dataclass(frozen=True)
class FramesSection:
    """Longer recordings are cut to `count`. With `at_most` instead, the count is the cohort's own, up to that."""

    count: int | None = None
    at_most: int | None = None

    def __post_init__(self) -> None:
        require(self.count is None or self.at_most is None, "give count or at_most, not both")
        require(all(value is None or value > 0 for value in (self.count, self.at_most)), "frames must be 1 or more")


@dataclass(frozen=True)
class FeaturesSection:
    """With no `columns`, all those of the sets are used."""

    sets: tuple[str, ...] = ("temporal",)
    columns: tuple[str, ...] = ()
    cell_mm: float = CELL_MM

    def __post_init__(self) -> None:
        require(bool(self.sets), "sets names no feature set")
        require(self.cell_mm > 0, "cell_mm must be above 0")
        for name in self.sets:
            feature_set(name)


@dataclass(frozen=True)
class ClassifierSection:
    """A cell is positive from a likelihood of `threshold`."""

    kind: str = "rbf-svm"
    grid: dict[str, tuple[float, ...]] = field(default_factory=dict)
    threshold: float = 0.5
    most_rows: int = 4000

    def __post_init__(self) -> None:
        require(self.kind in CLASSIFIERS, f"kind is {self.kind!r}; choose from {', '.join(CLASSIFIERS)}")
        known = CLASSIFIERS[self.kind].defaults
        for name, values in self.grid.items():
            require(name in known, f"{self.kind} has no setting {name!r}; it has {', '.join(known)}")
            require(bool(values) and min(values) > 0, f"{name} needs one or more values above 0")
        require(0 < self.threshold < 1, "threshold must lie between 0 and 1")
        require(self.most_rows >= 100, "most_rows must be 100 or more")


@dataclass(frozen=True)
class ValidationSection:
    """Rows that share the `group` key are never split between training and testing."""

    group: Literal["patient", "cell"] = "patient"
    folds: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        require(self.folds >= 2, "folds must be 2 or more")
        require(self.seed >= 0, "seed must be 0 or more")


@dataclass(frozen=True)
class Recipe:
    name: str = "custom"
    description: str = ""
    frames: FramesSection = field(default_factory=FramesSection)
    features: FeaturesSection = field(default_factory=FeaturesSection)
    classifier: ClassifierSection = field(default_factory=ClassifierSection)
    validation: ValidationSection = field(default_factory=ValidationSection)

    @property
    def learner(self) -> Learner:
        classifier, validation = self.classifier, self.validation
        return Learner(classifier.kind, classifier.grid, validation.folds, classifier.most_rows, validation.seed)

    @property
    def takes_any_labels(self) -> bool:
        """A study within one recording tells any two tissues apart; one across patients, benign from malignant."""
        return self.validation.group == "cell"

    def plain_data(self) -> dict[str, Any]:
        return asdict(self)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_recipe(name_or_path: str | Path = "default") -> Recipe:
    """A built-in recipe by name, or a TOML file."""
    path = BUILT_IN / f"{name_or_path}.toml" if name_or_path in recipe_names() else Path(name_or_path)
    if not path.is_file():
        raise InputError(f"{name_or_path} is neither a recipe file nor one of {', '.join(recipe_names())}.")
    try:
        values = tomllib.loads("\n".join(tidied(read_text(path)).splitlines()))
        require(bool(values), "it is empty. Copy a built-in recipe into it, or name that one")
        return from_plain_data(Recipe, _in_lower_case(values))
    except (InputError, tomllib.TOMLDecodeError, OSError, RecursionError) as error:
        raise InputError(f"{path}: {str(error).rstrip('.')}.") from None


def _in_lower_case(value: Any) -> Any:
    if isinstance(value, dict):
        items = unique_keys([(folded(key).replace("-", "_"), item) for key, item in value.items()])
        return {key: item if key in _KEEPS_ITS_CASE else _in_lower_case(item) for key, item in items.items()}
    if isinstance(value, list):
        return list(map(_in_lower_case, value))
    return folded(value) if isinstance(value, str) else value
