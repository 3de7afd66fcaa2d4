"""Opening a user's file so that a change during the run is an error, and never a mixed result.

Many inputs are read more than once: raw scores, for example, are first counted and then mapped. So each
file's stamp (its inode, size and time of modification) is noted when it is first opened, and must be the same
whenever the file is opened, read or closed.
"""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from epic_bench.errors import InputError


class ChangedInputError(InputError):
    """A file was replaced or written to while it was in use."""


class CannotOpenError(InputError, OSError):
    """The system would not open a file, as when it is missing or forbidden."""


def _changed(name: str) -> ChangedInputError:
    return ChangedInputError(
        f"{name} changed while it was being read. Wait until it is fully written, and try again."
    )


class Stamp(NamedTuple):
    """What differs once a file has been replaced, or written to."""

    inode: int
    size: int
    modified_ns: int


# The first stamp of each file by its absolute path, or None outside `watching_inputs`.
_first_stamps: ContextVar[dict[Path, Stamp] | None] = ContextVar("first_stamps", default=None)


@contextmanager
def watching_inputs() -> Iterator[None]:
    """A block within which `open_input` raises if a file has changed since it was first opened.

    Put it around one command, or one call from Python. It also serves as a decorator. A nested block shares
    the stamps of the outer one.
    """
    if _first_stamps.get() is not None:
        yield
        return
    token = _first_stamps.set({})
    try:
        yield
    finally:
        _first_stamps.reset(token)


def forget_inputs(replaced: Path) -> None:
    """Drops the noted stamp of the file `replaced`, or of every file under it if it is a folder.

    Call it after this program itself has replaced the path, so that opening it again is no error.
    """
    stamps = _first_stamps.get() or {}
    replaced = replaced.absolute()
    for path in list(stamps):
        if path.is_relative_to(replaced):
            del stamps[path]


def stamp_of(file: io.IOBase) -> Stamp | None:
    """The present stamp of an open file, or None for a pipe or a device, which is read only once."""
    status = os.fstat(file.fileno())
    if not stat.S_ISREG(status.st_mode):
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


class _WatchedFile(io.FileIO):
    """A file that raises `ChangedInputError` after a read if its stamp has changed since it was opened."""

    def __init__(self, path: Path, shown_name: str) -> None:
        super().__init__(path)
        self._shown_name = shown_name
        self.stamp = stamp_of(self)

    def check(self) -> None:
        """Raises if the file is still open and its stamp has changed."""
        if not self.closed and stamp_of(self) != self.stamp:
            raise _changed(self._shown_name)

    def readinto(self, buffer: Any) -> int | None:  # type: ignore[override,unused-ignore]
        size = super().readinto(buffer)
        self.check()
        return size


@contextmanager
def open_input(
    path: str | Path, name: str | None = None, expected: Stamp | None = None
) -> Iterator[io.BufferedReader]:
    """The file, open for reading bytes. Messages call it `name`.

    Raises `ChangedInputError` if the file is written to before it is closed, or if it no longer has the
    `expected` stamp. Within `watching_inputs`, `expected` defaults to the stamp that the file had when it was
    first opened. Raises `CannotOpenError` if the system cannot open it.
    """
    name = name or str(path)
    path = Path(path).absolute()
    first_stamps = _first_stamps.get()
    if expected is None and first_stamps is not None:
        expected = first_stamps.get(path)
    try:
        watched = _WatchedFile(path, name)
    except OSError as fault:
        if expected and isinstance(fault, FileNotFoundError):
            raise _changed(name) from fault
        raise CannotOpenError(f"{name}: cannot be opened: {fault.strerror}.") from fault

    file: io.BufferedReader = io.BufferedReader(watched)
    with file:
        if expected and watched.stamp != expected:
            raise _changed(name)
        if watched.stamp and first_stamps is not None:
            first_stamps[path] = watched.stamp
        # A library may read past Python, by the file's descriptor, so the stamp is checked at the end too.
        try:
            yield file
        except Exception:
            # A file that is being written looks damaged. Report the change, which is the real cause.
            watched.check()
            raise
        watched.check()
