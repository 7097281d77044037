"""Timing rivals side by side."""

import os
import time
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


def best_times(rivals, rounds=7):
    """The least seconds that each took. Turns alternate, so that a busy spell of the machine hits all alike."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, work in rivals.items():
            start = time.perf_counter()
            work()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


@contextmanager
def cores(count):
    before = os.environ.get("RFTS_THREADS", "")
    os.environ["RFTS_THREADS"] = str(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        os.environ["RFTS_THREADS"] = before
