"""Observers that come and go with the nodes that they watch."""

from collections.abc import Callable, Iterable
from typing import Any


class Watch:
    def __init__(self, events: Iterable[int], callback: Callable[[], None]) -> None:
        self._events, self._callback = tuple(events), callback
        self._tags: dict[Any, list[int]] = {}

    def only(self, watched: Iterable[Any]) -> None:
        """Watch these VTK objects and no others. None is skipped."""
        wanted = {each for each in watched if each is not None}
        for gone in self._tags.keys() - wanted:
            for tag in self._tags.pop(gone):
                gone.RemoveObserver(tag)
        for new in wanted - self._tags.keys():
            self._tags[new] = [new.AddObserver(event, lambda *_: self._callback()) for event in self._events]
