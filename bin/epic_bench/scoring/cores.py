"""Work on all the cores that the process may use. NumPy releases the GIL, so threads are enough."""

import math
import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from epic_bench.array_types import Array

# Each thread holds pieces of its own, and one reader cannot feed more than these.
MOST_THREADS = 8
OWN_CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

Item = TypeVar("Item")
T = TypeVar("T")


def _quotas() -> Iterator[int]:
    """The cores' worth of time that this process's cgroup allows, and each cgroup above it."""
    for group in re.findall(r"^0::/(.*)", OWN_CGROUPS.read_text(), re.M) if OWN_CGROUPS.exists() else ():
        for folder in (Path(group), *Path(group).parents):
            with suppress(OSError, ValueError):  # A group with no quota has no such file, or says `max`.
                quota, period = map(int, (CGROUP_ROOT / folder / "cpu.max").read_text().split())
                yield math.ceil(quota / period)


def core_count() -> int:
    """A container or a job often sees every core of the machine, but may use only a few."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([visible or 1, *_quotas()])


def thread_count() -> int:
    return min(core_count(), MOST_THREADS)


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the kernel at once, and each new array then costs page faults.

    It stops once it has seen a larger block freed, of up to 32 MiB: see mallopt(3).
    """
    bytes(30 * 2**20)


def on_threads(function: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
    """As `map`, and in its order. Unlike an executor's `map`, it reads only a few items ahead."""
    keep_freed_memory()
    threads = thread_count()
    waiting: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def one_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """The same items, none of which is None. A thread makes the next while this one is used."""
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = maker.submit(next, items, None)
            yield item


def sort_each(arrays: Iterable[Array]) -> None:
    deque(on_threads(lambda values: values.sort(), arrays), 0)
