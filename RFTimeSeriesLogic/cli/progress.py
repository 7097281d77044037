"""Progress in a terminal."""

from collections.abc import Iterable

from RFTimeSeriesLogic.core.progress import Item


def progress_bar(items: Iterable[Item], total: int, task: str, /) -> Iterable[Item]:
    """On standard error, once the work has taken half a second."""
    from tqdm import tqdm

    return tqdm(items, task, total, leave=False, delay=0.5, mininterval=0.5)
