"""Why a cell has, or lacks, a value."""

from enum import IntEnum

import numpy as np


class Status(IntEnum):
    OK = 0
    OUTSIDE_IMAGE = 1
    CLIPPED = 2
    NO_SIGNAL = 3
    UNLIKE_TRAINING = 4
    MOVED = 5

    @property
    def word(self) -> str:
        """As tables and summaries spell it."""
        return self.name.lower()


def status_words(codes: np.ndarray) -> np.ndarray:
    return np.array([status.word for status in Status])[codes]
