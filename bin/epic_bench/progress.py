"""Progress bars for long work.

`reading` and `counting` show a bar only if `is_shown` is set, which the command line does for a terminal.
`timing` always shows its progress.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from typing import IO, Any

# Outside a terminal, the seconds before the first line of progress, and the seconds between later lines.
FIRST_LINE_SECONDS = 10
LINE_SECONDS = 60

is_shown = ContextVar("is_shown", default=False)
_STYLE: dict[str, Any] = {"delay": 1, "leave": False, "unit_scale": True}


def reading(file: IO[bytes], name: str) -> AbstractContextManager[Any]:
    """A context manager that gives the file, wrapped so that its reads move a bar if bars are shown."""
    if not is_shown.get():
        return nullcontext(file)
    from tqdm import tqdm

    return tqdm.wrapattr(file, "read", total=os.fstat(file.fileno()).st_size or None, desc=name, **_STYLE)


@contextmanager
def counting(what: str, total: int) -> Iterator[Callable[[int], object]]:
    """Yields a function to call with each amount of work done, which moves a bar that ends at `total`."""
    if not is_shown.get():
        yield lambda amount: None
        return
    from tqdm import tqdm

    with tqdm(desc=what, total=total, unit="", **_STYLE) as bar:
        yield bar.update


@contextmanager
def timing(what: str, total: int, done: int) -> Iterator[Callable[[int], object]]:
    """Yields a function to call with each amount of work done, for work that may take hours.

    The progress and the time left are always shown on standard error: as a bar in a terminal, and otherwise
    as lines. `done` is the part of the `total` that an earlier run has finished.
    """
    if sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(desc=what, total=total, initial=done, unit="", **_STYLE) as bar:
            yield bar.update
        return
    began = time.monotonic()
    done_at_start = done
    due = began + FIRST_LINE_SECONDS

    def advance(amount: int) -> None:
        """Counts the amount as done, and prints a line if one is due."""
        nonlocal done, due
        done += amount
        now = time.monotonic()
        if now >= due and done > done_at_start:
            seconds_for_each = (now - began) / (done - done_at_start)
            left = timedelta(seconds=round(seconds_for_each * (total - done)))
            print(
                f"{what}: {done:,} of {total:,} ({done / total:.0%}), {left} left",
                file=sys.stderr,
                flush=True,
            )
            due = now + LINE_SECONDS

    yield advance
