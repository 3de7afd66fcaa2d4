"""The members of a tar or zip, in bounded memory.

Python's own readers take a header or a dictionary of any size into memory, and all that one read of a
zip's bzip2 or LZMA unpacks to. Only those three cases have code of their own here.
"""

import bz2
import copy
import errno
import gzip
import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from epic_bench.errors import InputError, one_line
from epic_bench.storage.inputs import CannotOpenError, ChangedInputError, open_input
from epic_bench.storage.streams import GZIP_MAGIC, first_bytes

PIECE_BYTES = 1 << 20
MAX_TAR_HEADER_BYTES = 16_000
MAX_ZIP_LISTING_BYTES = 20 * 10**6
MAX_LZMA_BYTES = 300 * 10**6  # `xz -9` needs 68 MB.

# What the readers raise on damage, with no common base. A garbled header gives the built-in ones.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError)
_GARBLED = (RuntimeError, ValueError, IndexError, OverflowError)
_TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


@dataclass(frozen=True)
class Member:
    """In a tar, `pieces` must be called before the next member is asked for."""

    name: str
    size: int
    is_file: bool
    pieces: Callable[[], Iterator[bytes]]


@contextmanager
def naming_damage(archive: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, *_GARBLED, OSError) as fault:
        # gzip and bzip2 raise `OSError` too, and so does a seek to a garbled offset. A full disk is ours.
        if isinstance(fault, InputError) or getattr(fault, "errno", None) not in (None, errno.EINVAL):
            raise
        if isinstance(fault, lzma.LZMAError) and "Memory usage limit" in str(fault):
            raise InputError(
                f"{archive} needs more memory to unpack than the limit of {MAX_LZMA_BYTES // 10**6} MB. "
                "Pack it with a smaller dictionary, or with gzip."
            ) from fault
        raise InputError(
            f"{archive}: the archive is cut short or damaged ({one_line(fault, 200)})."
        ) from fault


class _Metered:
    """A file that refuses to be read past its `allowance`, which is for headers."""

    def __init__(self, file: Any, refusal: str) -> None:
        self.allowance: float = float("inf")
        self._file, self._refusal = file, refusal

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        size = size if size >= 0 else PIECE_BYTES  # Only a zip's last bytes are rightly read so.
        if size > self.allowance:
            raise InputError(self._refusal)
        self.allowance -= len(data := self._file.read(size))
        return bytes(data)

    @contextmanager
    def allowing(self, size: int) -> Iterator[None]:
        self.allowance = size
        yield
        self.allowance = float("inf")


def _inflate(file: IO[bytes], decompressor: Any, data: bytes = b"") -> Iterator[bytes]:
    """One stream of bzip2 or LZMA, of which `data` was read already."""
    while not decompressor.eof:
        if decompressor.needs_input and not (data := data or file.read(PIECE_BYTES)):
            raise EOFError("the compressed data ends too early")
        yield decompressor.decompress(data, PIECE_BYTES)
        data = b""


class _Xz(io.RawIOBase):
    """`lzma.open` takes no limit of memory. This one seeks forwards only."""

    def __init__(self, file: IO[bytes]) -> None:
        self._pieces, self._left, self._position = self._streams(file), io.BytesIO(), 0

    @staticmethod
    def _streams(file: IO[bytes]) -> Iterator[bytes]:
        rest = b""
        while rest := rest or file.read(PIECE_BYTES):
            if rest := rest.lstrip(b"\0"):
                decompressor = lzma.LZMADecompressor(memlimit=MAX_LZMA_BYTES)
                yield from filter(None, _inflate(file, decompressor, rest))
                rest = decompressor.unused_data

    def read(self, size: int = -1) -> bytes:
        data = self._left.read(size)
        while len(data) < size and (piece := next(self._pieces, b"")):
            self._left = io.BytesIO(piece)
            data += self._left.read(size - len(data))
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0) -> int:
        while self._position < offset and self.read(min(offset - self._position, PIECE_BYTES)):
            pass
        return self._position


def _unpacked(file: io.BufferedReader) -> Any:
    start = file.peek(6)
    if start.startswith(GZIP_MAGIC):
        return gzip.open(file)
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        return bz2.open(file)
    return _Xz(file) if start.startswith((b"\xfd7zXZ", b"]\0\0")) else file


def is_zip(path: Path) -> bool:
    return first_bytes(path).startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(path: Path) -> bool:
    try:
        with open_input(path) as file, naming_damage(path.name):
            tarfile.TarInfo.frombuf(_unpacked(file).read(tarfile.BLOCKSIZE), "utf-8", "replace")
    except (CannotOpenError, ChangedInputError):
        raise
    except InputError:
        return path.name.lower().endswith(_TAR_ENDINGS)
    return True


def is_archive(path: Path) -> bool:
    return is_zip(path) or is_tar(path)


def _tarred(tar: tarfile.TarFile, info: tarfile.TarInfo) -> Iterator[bytes]:
    source: Any = tar.extractfile(info)
    return iter(partial(source.read, PIECE_BYTES), b"")


def tar_members(path: Path) -> Iterator[Member]:
    refusal = (
        f"{path.name} has a member whose name or header is past the limit of {MAX_TAR_HEADER_BYTES:,} bytes."
    )
    with open_input(path) as file:
        stream: Any = _Metered(_unpacked(file), refusal)
        with stream.allowing(MAX_TAR_HEADER_BYTES):
            tar: Any = tarfile.TarFile(fileobj=stream)
            info = tar.next()
        while info:
            # A sparse member may take more room than its size says.
            size = max(info.size, tar.offset - info.offset_data - tarfile.BLOCKSIZE, 0)
            yield Member(info.name, size, info.isfile(), partial(_tarred, tar, info))
            tar.pax_headers.clear()  # Each member would keep a copy of all that came before.
            with stream.allowing(MAX_TAR_HEADER_BYTES):
                info = tar.next()
        # `tarfile` takes a missing or damaged header for the end, where only zeros should be. Reading past
        # them also checks a compressed tar's checksum.
        if stream.tell() < tar.offset + tarfile.BLOCKSIZE or stream.read(1 << 24).strip(b"\0"):
            raise tarfile.ReadError("it does not end as a tar does")


def _inflate_zipped(zipped: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    as_stored: Any = copy.copy(info)
    as_stored.compress_type, as_stored.file_size, as_stored.CRC = zipfile.ZIP_STORED, info.compress_size, None
    with zipped.open(as_stored) as packed:
        if info.compress_type == zipfile.ZIP_BZIP2:
            pieces = _inflate(packed, bz2.BZ2Decompressor())
        else:
            # The header of an .lzma file: the same five bytes of settings, then the size if no mark ends it.
            size = b"\xff" * 8 if info.flag_bits & 2 else info.file_size.to_bytes(8, "little")
            decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE, MAX_LZMA_BYTES)
            pieces = _inflate(packed, decompressor, packed.read(9)[4:] + size)
        left, checksum = info.file_size, 0
        for piece in pieces:
            left, checksum = left - len(piece), zlib.crc32(piece, checksum)
            if left < 0:
                break
            yield piece
    if left or checksum != info.CRC:
        raise zipfile.BadZipFile(f"{info.filename!r} has the wrong size or checksum")


def _zipped(zipped: zipfile.ZipFile, info: zipfile.ZipInfo, archive: str) -> Iterator[bytes]:
    if info.flag_bits & 1:
        raise InputError(f"{archive}: {info.filename!r} has a password. Pack it without one.")
    if info.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        yield from _inflate_zipped(zipped, info)
    elif info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with zipped.open(info) as source:
            yield from iter(partial(source.read, PIECE_BYTES), b"")
    else:
        raise InputError(
            f"{archive}: {info.filename!r} is packed by a method that cannot be read here, such as the "
            "Deflate64 that Windows uses for large files. Gzip the vectors first, or send a tar."
        )


@contextmanager
def zip_members(path: Path) -> Iterator[list[Member]]:
    refusal = f"{path.name} has a list of members past the limit of {MAX_ZIP_LISTING_BYTES // 10**6} MB."
    with open_input(path) as file:
        stream: Any = _Metered(file, refusal)
        with naming_damage(path.name), stream.allowing(MAX_ZIP_LISTING_BYTES):
            zipped = zipfile.ZipFile(stream)
        yield [
            Member(
                info.filename,
                info.file_size,
                not (info.filename.endswith("/") or stat.S_ISLNK(info.external_attr >> 16)),
                partial(_zipped, zipped, info, path.name),
            )
            for info in zipped.infolist()
        ]


def members(path: Path) -> Iterator[Member]:
    """Of a tar or a zip, whichever it is. Read them under `naming_damage`."""
    if is_zip(path):
        with zip_members(path) as listed:
            yield from listed
    else:
        yield from tar_members(path)
