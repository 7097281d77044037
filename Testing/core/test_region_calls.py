import numpy as np
import pytest

from RFTimeSeriesLogic.core.status import Status, region_can_be_called


@pytest.mark.parametrize(
    ("counts", "is_called"),
    [
        ({"ok": 2, "moved": 22}, False),
        ({"ok": 11, "clipped": 13}, False),
        ({"ok": 12, "no_tissue": 12}, True),
        ({"ok": 15, "noise": 5, "unlike_training": 4}, False),
        ({"ok": 16, "noise": 8}, True),
        ({"ok": 3, "outside_image": 17}, True),
        ({"outside_image": 4}, False),
    ],
)
def test_a_call_needs_half_of_the_imaged_cells_and_at_most_a_third_out_of_range(counts, is_called):
    status = np.repeat([Status[word.upper()] for word in counts], list(counts.values()))
    assert region_can_be_called(status) == is_called
