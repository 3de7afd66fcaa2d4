"""Work on all the cores that the process may use. NumPy releases the GIL, so threads are enough."""

import math
import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import TypeVar

from epic_bench.array_types import Array

# Each thread holds arrays of its own in memory, and one file reader cannot keep more threads busy.
MOST_THREADS = 8
OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")

Item = TypeVar("Item")
T = TypeVar("T")


def _quotas() -> Iterator[int]:
    """Yields the CPU quota, in cores and rounded up, of this process's cgroup and of each of its ancestors.

    A cgroup with no quota yields nothing, and neither does a system without cgroups v2.
    """
    if not OWN_CGROUPS.exists():
        return
    for group in re.findall(r"^0::/(.*)", OWN_CGROUPS.read_text(), re.MULTILINE):
        for folder in (Path(group), *Path(group).parents):
            with suppress(OSError, ValueError):  # A group with no quota has no such file, or says `max`.
                quota, period = (CGROUP_ROOT / folder / "cpu.max").read_text().split()
                yield math.ceil(int(quota) / int(period))


def core_count() -> int:
    """How many cores this process may use: those it can run on, or its cgroup's quota if that is less."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([visible or 1, *_quotas()])


def thread_count() -> int:
    """How many threads to share work among."""
    return min(core_count(), MOST_THREADS)


def keep_freed_memory() -> None:
    """Makes glibc keep freed blocks of up to 30 MiB, so that a new array does not cost page faults.

    glibc hands a large block back to the kernel unless it has already seen a larger block freed: see
    M_MMAP_THRESHOLD in mallopt(3). So allocating and dropping one such block is all it takes.
    """
    bytes(30 * 2**20)


def on_threads(function: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
    """Yields `function(item)` for each item, in order, computed on several threads.

    Unlike `Executor.map`, it takes only a few items ahead, so memory stays bounded.
    """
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
    """Yields the items, while a background thread already fetches the next one.

    No item may be None, which marks the end.
    """
    # The thread may open files, which are watched for changes through a context variable.
    callers_context = copy_context()

    def make_next() -> Item | None:
        return callers_context.run(next, items, None)

    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(make_next)
        while True:
            item = coming.result()
            if item is None:
                return
            coming = maker.submit(make_next)
            yield item


def sort_each(arrays: Iterable[Array]) -> None:
    """Sorts each array in place, several at once."""
    for _ in on_threads(lambda values: values.sort(), arrays):
        pass
