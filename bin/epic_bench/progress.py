"""Progress bars for long work. They stay off unless the command line turns them on for a terminal."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import IO, Any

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
    """A function to call with each amount that is done."""
    if not is_shown.get():
        yield lambda amount: None
        return
    from tqdm import tqdm

    with tqdm(desc=what, total=total, unit="", **_STYLE) as bar:
        yield bar.update
