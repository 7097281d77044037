"""Timing rivals side by side."""

import os
import time
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


def best_times(rivals, rounds=7, clock=time.perf_counter):
    """The least seconds that each took. Turns alternate, so that a busy spell of the machine hits all alike."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, work in rivals.items():
            start = clock()
            work()
            best[name] = min(best[name], clock() - start)
    return best


def least_cpu_seconds(rivals, rounds):
    """`best_times` of a list, in this process's CPU time, which other work on the machine disturbs less."""
    return list(best_times(dict(enumerate(rivals)), rounds, time.process_time).values())


@contextmanager
def cores(count):
    before = os.environ.get("RFTS_THREADS", "")
    os.environ["RFTS_THREADS"] = str(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        os.environ["RFTS_THREADS"] = before
