"""Writing files whole or not at all, with an error that names the file when the disk is full."""

import errno
import io
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import IO

from isal import igzip_threaded

from epic_bench.errors import InputError, OutputError
from epic_bench.scoring.cores import thread_count
from epic_bench.storage.inputs import forget_inputs

GZIP_LEVEL = 1
GZIP_BLOCK_BYTES = 1 << 20

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_UNFINISHED_PREFIX = re.compile(r"\.part[0-9a-f]{8}\.")


@contextmanager
def writing(what: str) -> Iterator[None]:
    """Turns a full disk's error, which names no file, into an `OutputError` that names `what`.

    The same goes for a quota or a limit on a file's size. If `what` is a temporary name from `replacing`, the
    message gives the final name.
    """
    try:
        yield
    except OSError as fault:
        if isinstance(fault, OutputError) or fault.errno not in _NO_ROOM:
            raise
        final_name = _UNFINISHED_PREFIX.sub("", what)
        named = OutputError(f"{final_name} could not be written: {fault.strerror}. Make room, and try again.")
        named.errno = fault.errno
        raise named from fault


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    """Renames `source` to `target` if `source` exists, and registers the reverse rename with `undo`."""

    def move_back() -> None:
        if os.path.lexists(target) and not os.path.lexists(source):
            target.rename(source)

    # The undo is registered before the rename, since a signal may arrive between any two lines.
    undo.callback(move_back)
    if os.path.lexists(source):
        source.rename(target)


def _remove(path: Path) -> None:
    """Deletes a file, a link or a whole folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing_together(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Yields a hidden temporary path for each of `paths`. On success, all of them replace `paths` together.

    After the block, each existing path but the last is moved aside, and the new one takes its place. The
    rename of the last path commits the change: if anything fails before that, every move is undone.

    The last path must be a file, and must be written. Any other may be a folder, and is deleted if nothing
    was written to its temporary path.
    """
    tag = os.urandom(4).hex()
    unfinished = [path.with_name(f".part{tag}.{path.name}") for path in paths]
    moved_aside = [path.with_name(f".old{tag}.{path.name}") for path in paths]
    with writing(str(paths[0])), ExitStack() as clean_up:
        for path, new, old in zip(paths, unfinished, moved_aside, strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            clean_up.callback(_remove, new)
            clean_up.callback(_remove, old)

        yield unfinished

        for path, new in zip(paths, unfinished, strict=True):
            if path.is_dir() and not new.is_dir():
                raise InputError(f"{path} is a folder. Choose another name for the file.")
        with ExitStack() as undo:
            for path, new, old in zip(paths[:-1], unfinished, moved_aside, strict=False):
                _move(path, old, undo)
                _move(new, path, undo)
            unfinished[-1].replace(paths[-1])
            undo.pop_all()
    for path in paths:
        forget_inputs(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a hidden temporary path to write to, which becomes `path` only if the block succeeds."""
    with replacing_together([path]) as (unfinished,):
        yield unfinished


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8 with the line ends as they are, whole or not at all."""
    with replacing(path) as unfinished:
        unfinished.write_text(text, encoding="utf-8", newline="")


@contextmanager
def write_gzip(path: Path) -> Iterator[IO[bytes]]:
    """A stream that is compressed on other threads, and becomes `path` only if the writing succeeds.

    The header has no name and no date, so equal writes give equal bytes.
    """
    with (
        replacing(path) as unfinished,
        igzip_threaded.open(
            unfinished, "wb", GZIP_LEVEL, threads=thread_count(), block_size=GZIP_BLOCK_BYTES
        ) as stream,
    ):
        yield stream


@contextmanager
def _write_plain(path: Path) -> Iterator[IO[bytes]]:
    """An uncompressed stream that becomes `path` only if the writing succeeds."""
    with replacing(path) as unfinished, unfinished.open("wb") as stream:
        yield stream


def write_file(path: Path) -> AbstractContextManager[IO[bytes]]:
    """A stream that becomes `path` if the writing succeeds. It is gzipped if the name ends in `.gz`."""
    return write_gzip(path) if path.suffix.lower() == ".gz" else _write_plain(path)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Writes each text as a line, whole or not at all, and gzipped if the name ends in `.gz`."""
    # Do not enter these two through an `ExitStack`. On a full disk both raise the gzip library's same
    # exception object, and the stack's exit would then loop for ever.
    with write_file(path) as stream, io.TextIOWrapper(stream, encoding="utf-8", newline="") as text:
        text.writelines(f"{line}\n" for line in lines)
