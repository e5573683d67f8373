"""Times contenders in turn, so that a change in the machine's speed reaches all alike."""

import ctypes
import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

Name = TypeVar("Name")
SAMPLE_SECONDS = 0.01
# A call of this length needs no second one to warm up.
LONG_CALL_SECONDS = 0.05
# A long call that takes this many times as long as the fastest is not worth a second sample.
FAR_BEHIND = 20


def keep_freed_memory() -> None:
    """Spares a peer that allocates its output the page faults of a fresh block on each call."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def _wait_for_idle_threads() -> None:
    """Each runtime's workers spin for a while after its last call, on the next one's cores."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


def _warm_up(run: Callable[[], object]) -> int:
    """The last cache takes several passes to settle. Gives the number of calls that were made."""
    calls, start = 0, time.perf_counter()
    while time.perf_counter() - start < (LONG_CALL_SECONDS if calls < 2 else SAMPLE_SECONDS):
        run()
        calls += 1
    return calls


def _seconds(run: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        run()
    return (time.perf_counter() - start) / calls


def sample_times(
    runs: Mapping[Name, Callable[[], object]], rounds: int, threads: int
) -> dict[Name, list[float]]:
    """Gives the seconds that one call of each takes, with the caches as that call leaves them."""
    samples: dict[Name, list[float]] = {name: [] for name in runs}
    # In a fixed order, one contender would always inherit its buffers in cache, and another never.
    order = random.Random(0)
    for _ in range(rounds):
        for name, run in order.sample(list(runs.items()), len(runs)):
            if threads > 1:
                _wait_for_idle_threads()
            samples[name].append(_seconds(run, _warm_up(run)))
        limit = max(FAR_BEHIND * min(map(min, samples.values())), LONG_CALL_SECONDS)
        runs = {name: run for name, run in runs.items() if min(samples[name]) < limit}
    return samples


def median_times(
    runs: Mapping[Name, Callable[[], object]], rounds: int, threads: int
) -> dict[Name, float]:
    samples = sample_times(runs, rounds, threads)
    return {name: statistics.median(times) for name, times in samples.items()}


def median_ratio(slow: Sequence[float], fast: Sequence[float]) -> float:
    """Pairs the times of each round, which share the machine's drift."""
    return statistics.median(a / b for a, b in zip(slow, fast, strict=False))
