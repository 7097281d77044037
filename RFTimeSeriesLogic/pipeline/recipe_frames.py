"""Which frames a recipe takes from each recording."""

from dataclasses import dataclass

from RFTimeSeriesLogic.core.records import require


@dataclass(frozen=True)
class FramesSection:
    """Longer recordings are cut to `count`. With `at_most` instead, the count is the cohort's own, up to that.

    Attributes:
        first: How many frames are skipped. Like the count, it is in frames at `rate_hz`, so it is one time for all.
        rate_hz: A common frame rate, to which faster recordings are reduced by taking every k-th frame.
    """

    count: int | None = None
    at_most: int | None = None
    first: int = 0
    rate_hz: float | None = None

    def __post_init__(self) -> None:
        require(self.count is None or self.at_most is None, "give count or at_most, not both")
        require(all(value is None or value > 0 for value in (self.count, self.at_most)), "frames must be 1 or more")
        require(self.first >= 0, "first must be 0 or more")
        require(self.rate_hz is None or self.rate_hz > 0, "rate_hz must be above 0")
