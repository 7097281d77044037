"""Which frames a recipe takes from each recording."""

from dataclasses import dataclass

from RFTimeSeriesLogic.core.records import require


@dataclass(frozen=True)
class FramesSection:
    """Longer recordings are cut to `count`. With `at_most` instead, the count is the cohort's own, up to that."""

    count: int | None = None
    at_most: int | None = None

    def __post_init__(self) -> None:
        require(self.count is None or self.at_most is None, "give count or at_most, not both")
        require(all(value is None or value > 0 for value in (self.count, self.at_most)), "frames must be 1 or more")
