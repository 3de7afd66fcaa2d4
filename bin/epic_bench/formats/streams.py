"""Files as streams of bytes: gzipped or not on the way in, whole or absent on the way out."""

import io
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from isal import igzip, igzip_threaded, isal_zlib

from epic_bench import progress
from epic_bench.errors import InputError

STDIN_NAMES = ("-", "stdin")
GZIP_MAGIC = b"\x1f\x8b"
READ_BYTES = 1 << 21
GZIP_BLOCK_BYTES = 1 << 20


def display_name(path: str | Path) -> str:
    return "standard input" if path in STDIN_NAMES else str(path) or "an empty file name"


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
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(stream.read, READ_BYTES)
        while piece := coming.result():
            coming = reader.submit(stream.read, READ_BYTES)
            yield piece


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write to, which becomes `path` only if the writing succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".part{os.getpid()}.{path.name}")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def write_gzip(path: Path) -> Iterator[IO[bytes]]:
    """Compresses in the background. The header has no name and no date, so equal writes give equal bytes."""
    with (
        replacing(path) as unfinished,
        igzip_threaded.open(unfinished, "wb", 1, threads=2, block_size=GZIP_BLOCK_BYTES) as stream,
    ):
        yield stream


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Gzipped if the name ends in `.gz`."""
    with ExitStack() as stack:
        if path.suffix.lower() == ".gz":
            stream = stack.enter_context(write_gzip(path))
        else:
            stream = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
        text = stack.enter_context(io.TextIOWrapper(stream, encoding="utf-8", newline=""))
        text.writelines(f"{line}\n" for line in lines)
