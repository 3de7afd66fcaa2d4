"""Files and standard input as streams of bytes, whether they are gzipped or not."""

import io
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib

from epic_bench import progress
from epic_bench.errors import InputError
from epic_bench.scoring.cores import one_ahead
from epic_bench.storage.inputs import open_input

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
