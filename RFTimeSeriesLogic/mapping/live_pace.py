"""When a viewer should draw, where drawing shares a thread with the arrival of frames."""

import math

from RFTimeSeriesLogic.mapping.live import LiveMap, LiveState, LiveView

_PICTURES_HZ = 20
# A new map is drawn at once, and brings its B-mode along. Drawing takes time from mapping, so others come less often.
_PICTURES_BETWEEN_MAPS_HZ = 10
_RESTARTS_THAT_ARE_NO_CHANCE = 3
_PATIENCE_WINDOWS = 3


class Pace:
    """Slicer's OpenIGTLink connector keeps only the latest image, so a redraw that outlasts a frame loses frames.

    Where each picture restarts the window it would never fill, and then there is one picture for each window.
    """

    def __init__(self, live: LiveMap) -> None:
        self._live = live
        self._drawn: LiveView | None = None
        self._drawn_s, self._received, self._run, self._restarts = -math.inf, 0, 0, 0

    @property
    def is_sparing(self) -> bool:
        return self._restarts >= _RESTARTS_THAT_ARE_NO_CHANCE

    def is_due(self, view: LiveView, now_s: float) -> bool:
        """Whether to draw this view now. If so, it counts as drawn."""
        buffer, waited_s = self._live.buffer, now_s - self._drawn_s
        restarted = buffer.run_number != self._run
        if view.state == LiveState.NO_FRAMES:
            due = view is not self._drawn
        elif self.is_sparing and restarted and view.state == LiveState.FILLING:
            due = waited_s >= _PATIENCE_WINDOWS * buffer.length * (buffer.interval_s or 0)
        elif view.result is not (self._drawn and self._drawn.result):
            due = waited_s >= 1 / _PICTURES_HZ
        else:
            due = waited_s >= 1 / _PICTURES_BETWEEN_MAPS_HZ
        # A loss shows only in the timestamps of the next two frames.
        if self.is_sparing and view.state != LiveState.NO_FRAMES and buffer.received < self._received + 2:
            due = False
        if due:
            self._restarts = self._restarts + 1 if restarted else 0
            self._drawn, self._drawn_s, self._received, self._run = view, now_s, buffer.received, buffer.run_number
        return due
