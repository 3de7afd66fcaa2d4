"""Work on all the cores that the process may use. NumPy releases the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from epic_bench.scoring.tally import Array

# Each thread holds pieces of its own, and one reader cannot feed more than these.
MOST_THREADS = 8

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_count() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, MOST_THREADS)


def on_threads(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """As `map`, and in its order. Unlike an executor's `map`, it reads only a few items ahead."""
    threads = thread_count()
    waiting: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def sort_each(arrays: Iterable[Array]) -> None:
    deque(on_threads(lambda values: values.sort(), arrays), 0)
