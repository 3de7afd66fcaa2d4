"""Progress bars for long work. They stay off unless the command line turns them on for a terminal."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from typing import IO, Any

# A log gets its first line of progress after the one, and then one line in each of the other.
FIRST_LINE_SECONDS = 10
LINE_SECONDS = 60

is_shown = ContextVar("is_shown", default=False)
_STYLE: dict[str, Any] = {"delay": 1, "leave": False, "unit_scale": True}


def reading(file: IO[bytes], name: str) -> AbstractContextManager[Any]:
    """The file, with a bar that follows its reads."""
    if not is_shown.get():
        return nullcontext(file)
    from tqdm import tqdm

    return tqdm.wrapattr(file, "read", total=os.fstat(file.fileno()).st_size or None, desc=name, **_STYLE)


@contextmanager
def counting(what: str, total: int) -> Iterator[Callable[[int], object]]:
    """A bar for `total` units of work, as a function to call with each amount that is done."""
    if not is_shown.get():
        yield lambda amount: None
        return
    from tqdm import tqdm

    with tqdm(desc=what, total=total, unit="", **_STYLE) as bar:
        yield bar.update


@contextmanager
def timing(what: str, total: int, done: int) -> Iterator[Callable[[int], object]]:
    """The progress of work that may take hours, as a function to call with each amount that is done.

    It is always shown, with the time left: as a bar in a terminal, and as lines in a log. `done` of the
    `total` was done by an earlier run.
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
