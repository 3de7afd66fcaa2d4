"""Reading files that may be gzipped, and writing files atomically: each is either complete or absent."""

import errno
import io
import os
import re
import shutil
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from isal import igzip, igzip_threaded, isal_zlib

from epic_bench import progress
from epic_bench.errors import InputError, OutputError
from epic_bench.scoring.cores import one_ahead, thread_count
from epic_bench.storage.inputs import forget_inputs, open_input

PathLike = str | os.PathLike[str]

STDIN_NAMES = ("-", "stdin")
GZIP_MAGIC = b"\x1f\x8b"
FIRST_BYTES = 4096
READ_BYTES = 1 << 21


def as_path(given: PathLike) -> Path:
    """A path that a user gave, with `~` expanded, since in Python no shell has done that."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"A path is wanted, not {type(given).__name__}. Check the order of the arguments.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own raises for a name like ~draft)


def display_name(path: str | Path) -> str:
    """What messages call an input."""
    if path in STDIN_NAMES:
        return "standard input"
    return str(path) or "an empty file name"


def first_bytes(path: Path) -> bytes:
    """The first `FIRST_BYTES` of a file, to tell its format by. Empty for anything but a regular file."""
    # Reading from a pipe would consume its first values.
    if not path.is_file():
        return b""
    with open_input(path) as file:
        return file.read(FIRST_BYTES)


def checksum(*files: Path) -> str:
    """The SHA-256 of the files' contents, end to end."""
    import hashlib  # It loads OpenSSL, which `score` and `validate` never need.

    digest = hashlib.sha256()
    for file in files:
        with open_input(file) as content:
            hashlib.file_digest(content, lambda: digest)
    return digest.hexdigest()


def is_gzipped(stream: IO[bytes]) -> bool:
    """Whether a stream from `open_bytes` inflates its file."""
    return isinstance(stream, igzip.IGzipFile)


@contextmanager
def open_bytes(path: str | Path, name: str | None = None) -> Iterator[IO[bytes]]:
    """The content of a file or of standard input, inflated if it is gzipped, whatever its name says."""
    name = name or display_name(path)
    with ExitStack() as stack:
        if path in STDIN_NAMES:
            file = stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
        else:
            file = stack.enter_context(open_input(path, name))
        # From a pipe, `peek` may return a single byte. That is enough, since no text starts with gzip's first
        # byte.
        starts_as_gzip = file.peek(2)[:2] in (GZIP_MAGIC, GZIP_MAGIC[:1])
        stream: Any = stack.enter_context(progress.reading(file, name))
        if starts_as_gzip:
            stream = stack.enter_context(igzip.IGzipFile(fileobj=stream, mode="rb"))
        try:
            yield stream
        except (EOFError, igzip.BadGzipFile, isal_zlib.error) as fault:
            raise InputError(
                f"{name}: the gzip data is cut short or damaged ({fault}). Write or copy the file again."
            ) from fault


@contextmanager
def open_text(path: str | Path) -> Iterator[IO[str]]:
    """The content of a UTF-8 file, gzipped or not, without its byte order mark."""
    with open_bytes(path) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig")
        except UnicodeDecodeError as fault:
            raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from fault


def read_ahead(stream: IO[bytes]) -> Generator[bytes, None, None]:
    """Yields the stream in pieces of `READ_BYTES`, while a background thread reads the next piece.

    ISA-L releases the GIL, so gzip is inflated at the same time as the caller works.
    """
    return one_ahead(iter(lambda: stream.read(READ_BYTES), b""))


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
    # On a full disk ISA-L raises one exception twice, which would send an `ExitStack` into an endless loop.
    # So none is used here.
    with write_file(path) as stream, io.TextIOWrapper(stream, encoding="utf-8", newline="") as text:
        text.writelines(f"{line}\n" for line in lines)
