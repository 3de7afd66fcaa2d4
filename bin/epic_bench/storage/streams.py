"""Files as streams of bytes: gzipped or not on the way in, whole or absent on the way out."""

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

PathLike = str | os.PathLike[str]

STDIN_NAMES = ("-", "stdin")
GZIP_MAGIC = b"\x1f\x8b"
READ_BYTES = 1 << 21
GZIP_BLOCK_BYTES = 1 << 20

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_UNFINISHED = re.compile(r"\.part[0-9a-f]{8}\.")


def as_path(given: PathLike) -> Path:
    """No shell expands a `~` in Python, so every path that a user gives passes through here."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"A path is wanted, not {type(given).__name__}. Check the order of the arguments.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own raises for a name like ~draft)


def display_name(path: str | Path) -> str:
    return "standard input" if path in STDIN_NAMES else str(path) or "an empty file name"


def first_bytes(path: Path) -> bytes:
    # A look into a pipe would take its first values away.
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(4096)


def checksum(*files: Path) -> str:
    """The SHA-256 of their contents, end to end."""
    import hashlib  # It loads OpenSSL, which `score` and `validate` never need.

    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            hashlib.file_digest(content, lambda: digest)
    return digest.hexdigest()


def is_gzipped(stream: IO[bytes]) -> bool:
    return isinstance(stream, igzip.IGzipFile)


@contextmanager
def open_bytes(path: str | Path, name: str | None = None) -> Iterator[IO[bytes]]:
    """The file's content, inflated if it is gzipped, whatever its name says."""
    name = name or display_name(path)
    with ExitStack() as stack:
        try:
            source = sys.stdin.fileno() if path in STDIN_NAMES else path
            file = stack.enter_context(open(source, "rb", closefd=path not in STDIN_NAMES))
        except OSError as fault:
            raise InputError(f"{name}: cannot be opened: {fault.strerror}.") from fault
        # No text starts with gzip's first byte, and a pipe promises no more than one.
        gzipped = file.peek(2)[:2] in (GZIP_MAGIC, GZIP_MAGIC[:1])
        stream: Any = stack.enter_context(progress.reading(file, name))
        try:
            yield stack.enter_context(igzip.IGzipFile(fileobj=stream, mode="rb")) if gzipped else stream
        except (EOFError, igzip.BadGzipFile, isal_zlib.error) as fault:
            raise InputError(
                f"{name}: the gzip data is cut short or damaged ({fault}). Write or copy the file again."
            ) from fault


@contextmanager
def open_text(path: str | Path) -> Iterator[IO[str]]:
    with open_bytes(path) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig")
        except UnicodeDecodeError as fault:
            raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from fault


def read_ahead(stream: IO[bytes]) -> Generator[bytes, None, None]:
    """Pieces of the stream. ISA-L releases the GIL, so the next one inflates while this one is used."""
    return one_ahead(iter(lambda: stream.read(READ_BYTES), b""))


@contextmanager
def writing(what: str) -> Iterator[None]:
    """A full disk's own error names no file."""
    try:
        yield
    except OSError as fault:
        if isinstance(fault, OutputError) or fault.errno not in _NO_ROOM:
            raise
        named = OutputError(
            f"{_UNFINISHED.sub('', what)} could not be written: {fault.strerror}. Make room, and try again."
        )
        named.errno = fault.errno
        raise named from fault


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    # The way back comes first, since a signal may arrive between any two lines.
    undo.callback(lambda: os.path.lexists(target) and not os.path.lexists(source) and target.rename(source))
    if os.path.lexists(source):
        source.rename(target)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing_together(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Names to write to, which all become `paths` or none does. Any but the last may be a folder."""
    tag = os.urandom(4).hex()
    new, old = ([path.with_name(f".{state}{tag}.{path.name}") for path in paths] for state in ("part", "old"))
    with writing(str(paths[0])), ExitStack() as scratch:
        for path, *hidden in zip(paths, new, old, strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            for each in hidden:
                scratch.callback(_remove, each)
        yield new
        for path, unfinished in zip(paths, new, strict=True):
            if path.is_dir() and not unfinished.is_dir():
                raise InputError(f"{path} is a folder. Choose another name for the file.")
        with ExitStack() as undo:
            for path, unfinished, earlier in zip(paths[:-1], new, old, strict=False):
                _move(path, earlier, undo)
                _move(unfinished, path, undo)
            new[-1].replace(paths[-1])
            undo.pop_all()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write to, which becomes `path` only if the writing succeeds."""
    with replacing_together([path]) as (unfinished,):
        yield unfinished


def write_text(path: Path, text: str) -> None:
    with replacing(path) as unfinished:
        unfinished.write_text(text, encoding="utf-8", newline="")


@contextmanager
def write_gzip(path: Path) -> Iterator[IO[bytes]]:
    """Compresses in the background. The header has no name and no date, so equal writes give equal bytes."""
    with (
        replacing(path) as unfinished,
        igzip_threaded.open(
            unfinished, "wb", 1, threads=thread_count(), block_size=GZIP_BLOCK_BYTES
        ) as stream,
    ):
        yield stream


@contextmanager
def _write_plain(path: Path) -> Iterator[IO[bytes]]:
    with replacing(path) as unfinished, unfinished.open("wb") as stream:
        yield stream


def write_file(path: Path) -> AbstractContextManager[IO[bytes]]:
    """Gzipped if the name ends in `.gz`."""
    return write_gzip(path) if path.suffix.lower() == ".gz" else _write_plain(path)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    # No `ExitStack`: on a full disk ISA-L raises one exception twice, which sends that into an endless loop.
    with write_file(path) as stream, io.TextIOWrapper(stream, encoding="utf-8", newline="") as text:
        text.writelines(f"{line}\n" for line in lines)
