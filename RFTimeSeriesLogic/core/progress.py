"""How long work tells a front that it is getting on."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], total: int, task: str, /) -> Iterable[Item]:
        """Yield the items while showing how many are done. It may raise to cancel the work."""


def silent(items: Iterable[Item], total: int, task: str, /) -> Iterable[Item]:
    return items
