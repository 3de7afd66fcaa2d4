"""The members of a tar or zip, in bounded memory.

Python's own readers can take any amount of memory in three cases: for a header or a list of members, for an
LZMA dictionary, and for what one read of a zip's bzip2 or LZMA member unpacks to. The code here limits those
three, and leaves the rest to `tarfile` and `zipfile`.
"""

import bz2
import copy
import errno
import gzip
import io
import lzma
import math
import re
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
from epic_bench.storage.inputs import open_input
from epic_bench.storage.streams import GZIP_MAGIC, first_bytes

PIECE_BYTES = 1 << 20
MAX_TAR_HEADER_BYTES = 16_000
MAX_ZIP_LISTING_BYTES = 20 * 10**6
MAX_LZMA_BYTES = 300 * 10**6  # `xz -9` needs 68 MB.

# What the readers raise for a damaged archive. These have no common base class.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError)
# The built-in errors that the readers let through when a header is garbled.
_GARBLED = (RuntimeError, ValueError, IndexError, OverflowError)
_TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_BZIP2_MAGIC = re.compile(rb"BZh.1AY&SY", re.DOTALL)
_XZ_OR_LZMA_MAGICS = (b"\xfd7zXZ", b"]\0\0")
_ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")  # The second is an empty zip's.
_ZIP_PASSWORD_FLAG = 1
_ZIP_END_MARK_FLAG = 2  # An LZMA member ends in a mark, and not at its stated size.
_TAR_END_BYTES = 1 << 24  # At most this much is read past a tar's last member.


@dataclass(frozen=True)
class Member:
    """A file, folder or link in an archive. Calling `pieces` yields its unpacked bytes, a piece at a time.

    In a tar, a member must be unpacked before the next member is asked for.
    """

    name: str
    size: int
    is_file: bool
    pieces: Callable[[], Iterator[bytes]]


@contextmanager
def naming_damage(archive: str) -> Iterator[None]:
    """Turns whatever a reader raises on a damaged archive into an `InputError` that names the archive."""
    try:
        yield
    except InputError:
        raise
    except (*_DAMAGE, *_GARBLED, OSError) as fault:
        # Damage shows as an `OSError` with no errno (gzip, bzip2) or with EINVAL (a seek to a garbled
        # offset). Any other errno is a fault of the machine, and is passed on.
        is_machines_fault = getattr(fault, "errno", None) not in (None, errno.EINVAL)
        if is_machines_fault:
            raise
        # liblzma has one class for all its errors, so only the text tells the memory limit from damage. The
        # archive is refused in both cases.
        if isinstance(fault, lzma.LZMAError) and "Memory usage limit" in str(fault):
            raise InputError(
                f"{archive} needs more memory to unpack than the limit of {MAX_LZMA_BYTES // 10**6} MB. "
                "Pack it with a smaller dictionary, or with gzip."
            ) from fault
        raise InputError(
            f"{archive}: the archive is cut short or damaged ({one_line(fault, 200)})."
        ) from fault


class _LimitedFile:
    """A wrapper around a file that limits how much is read from it within `allowing`.

    It keeps a library from reading a huge header into memory. Going past the limit raises an `InputError`
    with the message `refusal`.
    """

    def __init__(self, file: Any, refusal: str) -> None:
        self._file = file
        self._refusal = refusal
        self._bytes_allowed = math.inf

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        """Reads up to `size` bytes, or one piece with no `size`. Raises first if that is past the limit."""
        if size < 0:
            size = PIECE_BYTES  # `zipfile` omits the size only for the last few bytes of a zip.
        if size > self._bytes_allowed:
            raise InputError(self._refusal)
        data = self._file.read(size)
        self._bytes_allowed -= len(data)
        return bytes(data)

    @contextmanager
    def allowing(self, size: int) -> Iterator[None]:
        """Within it, reading more than `size` bytes in all raises the refusal."""
        self._bytes_allowed = size
        yield
        self._bytes_allowed = math.inf


def _inflate(file: IO[bytes], decompressor: Any, packed: bytes = b"") -> Iterator[bytes]:
    """Yields the content of one bzip2 or LZMA stream in pieces of bounded size, of which some may be empty.

    `packed` is the start of the compressed stream, if that was already read from `file`.
    """
    while not decompressor.eof:
        if decompressor.needs_input and not packed:
            packed = file.read(PIECE_BYTES)
            if not packed:
                raise EOFError("the compressed data ends too early")
        yield decompressor.decompress(packed, PIECE_BYTES)
        packed = b""


class _Xz(io.RawIOBase):
    """The content of an xz file, under a limit of memory, which `lzma.open` lacks. It seeks forwards only."""

    def __init__(self, file: IO[bytes]) -> None:
        self._pieces = self._inflated_pieces(file)
        self._current_piece = io.BytesIO()
        self._position = 0

    @staticmethod
    def _inflated_pieces(file: IO[bytes]) -> Iterator[bytes]:
        """The content in pieces that are not empty. A file may have several streams, with zeros between."""
        packed = file.read(PIECE_BYTES)
        while packed:
            packed = packed.lstrip(b"\0")
            if packed:
                decompressor = lzma.LZMADecompressor(memlimit=MAX_LZMA_BYTES)
                yield from filter(None, _inflate(file, decompressor, packed))
                packed = decompressor.unused_data
            packed = packed or file.read(PIECE_BYTES)

    def read(self, size: int = -1) -> bytes:
        """The next `size` bytes of the content, or fewer at its end."""
        data = self._current_piece.read(size)
        while len(data) < size:
            piece = next(self._pieces, None)
            if piece is None:
                break
            self._current_piece = io.BytesIO(piece)
            data += self._current_piece.read(size - len(data))
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0) -> int:
        """Skips forwards to `offset`, or to the end if that comes first, and returns the new position."""
        while self._position < offset:
            if not self.read(min(offset - self._position, PIECE_BYTES)):
                break
        return self._position


def _inflating(file: io.BufferedReader) -> Any:
    """A stream that decompresses the file if it begins as gzip, bzip2 or xz does. Else the file itself."""
    start = file.peek(10)
    if start.startswith(GZIP_MAGIC):
        return gzip.open(file)
    if _BZIP2_MAGIC.match(start):
        return bz2.open(file)
    if start.startswith(_XZ_OR_LZMA_MAGICS):
        return _Xz(file)
    return file


def is_zip(path: Path) -> bool:
    """Whether the file begins as a zip does, whatever its name."""
    return first_bytes(path).startswith(_ZIP_MAGICS)


def is_tar(path: Path) -> bool:
    """Whether the file begins with a tar's header, compressed or not.

    A file without such a header counts too if its name ends as a tar's does, so that it is reported as a
    damaged tar.
    """
    with open_input(path) as file:
        try:
            with naming_damage(path.name):
                first_block = _inflating(file).read(tarfile.BLOCKSIZE)
                tarfile.TarInfo.frombuf(first_block, "utf-8", "replace")
        except InputError:
            return path.name.lower().endswith(_TAR_ENDINGS)
    return True


def is_archive(path: Path) -> bool:
    return is_zip(path) or is_tar(path)


def _tar_pieces(tar: tarfile.TarFile, info: tarfile.TarInfo) -> Iterator[bytes]:
    """The content of one member of a tar."""
    content: Any = tar.extractfile(info)
    return iter(partial(content.read, PIECE_BYTES), b"")


def tar_members(path: Path) -> Iterator[Member]:
    """The members of a tar in their order. It is an error if the file does not end as a whole tar does."""
    refusal = (
        f"{path.name} has a member whose name or header is past the limit of {MAX_TAR_HEADER_BYTES:,} bytes."
    )
    with open_input(path) as file:
        stream: Any = _LimitedFile(_inflating(file), refusal)
        with stream.allowing(MAX_TAR_HEADER_BYTES):
            tar: Any = tarfile.TarFile(fileobj=stream)
            info = tar.next()
        while info:
            # A sparse member may take more room in the archive than its size says.
            room_taken = tar.offset - info.offset_data - tarfile.BLOCKSIZE
            size = max(info.size, room_taken, 0)
            yield Member(info.name, size, info.isfile(), partial(_tar_pieces, tar, info))
            tar.pax_headers.clear()  # Or each member would copy the global headers of all before it.
            with stream.allowing(MAX_TAR_HEADER_BYTES):
                info = tar.next()
        # `tarfile` treats a missing or damaged header as the end of the archive. A complete tar has only
        # zeros there, at least one block of them. Reading to the end also verifies a compressed tar's
        # checksum.
        lacks_end_block = stream.tell() < tar.offset + tarfile.BLOCKSIZE
        if lacks_end_block or stream.read(_TAR_END_BYTES).strip(b"\0"):
            raise tarfile.ReadError("it does not end as a tar does")


def _lzma_header(packed: IO[bytes], info: zipfile.ZipInfo) -> bytes:
    """Reads the header of a zip's LZMA member, and returns the header of an .lzma file that says the same."""
    packed.read(4)  # The packer's version, and the length of the settings.
    settings = packed.read(5)
    unknown_size = b"\xff" * 8
    size = unknown_size if info.flag_bits & _ZIP_END_MARK_FLAG else info.file_size.to_bytes(8, "little")
    return settings + size


def _bzip2_or_lzma_pieces(zipped: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    """Yields the content of a zip's bzip2 or LZMA member in pieces of bounded size.

    Raises at the end if the content does not have the member's stated size and checksum.
    """
    # Told that the member is stored as it is, `zipfile` hands out its packed bytes.
    as_stored: Any = copy.copy(info)
    as_stored.compress_type = zipfile.ZIP_STORED
    as_stored.file_size = info.compress_size
    as_stored.CRC = None
    bytes_left = info.file_size
    checksum = 0
    with zipped.open(as_stored) as packed:
        if info.compress_type == zipfile.ZIP_BZIP2:
            pieces = _inflate(packed, bz2.BZ2Decompressor())
        else:
            decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE, MAX_LZMA_BYTES)
            pieces = _inflate(packed, decompressor, _lzma_header(packed, info))
        for piece in pieces:
            bytes_left -= len(piece)
            if bytes_left < 0:
                break
            checksum = zlib.crc32(piece, checksum)
            yield piece
    if bytes_left != 0 or checksum != info.CRC:
        raise zipfile.BadZipFile(f"{info.filename!r} has the wrong size or checksum")


def _zip_pieces(zipped: zipfile.ZipFile, info: zipfile.ZipInfo, archive: str) -> Iterator[bytes]:
    """The content of one member of a zip. Messages call the zip `archive`."""
    if info.flag_bits & _ZIP_PASSWORD_FLAG:
        raise InputError(f"{archive}: {info.filename!r} has a password. Pack it without one.")
    if info.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        yield from _bzip2_or_lzma_pieces(zipped, info)
    elif info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with zipped.open(info) as content:
            yield from iter(partial(content.read, PIECE_BYTES), b"")
    else:
        raise InputError(
            f"{archive}: {info.filename!r} is packed by a method that cannot be read here, such as the "
            "Deflate64 that Windows uses for large files. Gzip the vectors first, or send a tar."
        )


def _is_ordinary_file(info: zipfile.ZipInfo) -> bool:
    """Whether a zip's member is neither a folder nor a link."""
    # The upper 16 bits of a member's attributes are its Unix mode.
    unix_mode = info.external_attr >> 16
    return not info.filename.endswith("/") and not stat.S_ISLNK(unix_mode)


@contextmanager
def zip_members(path: Path) -> Iterator[list[Member]]:
    """All members of a zip, which can be unpacked in any order while it is open."""
    refusal = f"{path.name} has a list of members past the limit of {MAX_ZIP_LISTING_BYTES // 10**6} MB."
    with open_input(path) as file:
        stream: Any = _LimitedFile(file, refusal)
        with naming_damage(path.name), stream.allowing(MAX_ZIP_LISTING_BYTES):
            zipped = zipfile.ZipFile(stream)
        yield [
            Member(
                name=info.filename,
                size=info.file_size,
                is_file=_is_ordinary_file(info),
                pieces=partial(_zip_pieces, zipped, info, path.name),
            )
            for info in zipped.infolist()
        ]


def members(path: Path) -> Iterator[Member]:
    """Yields the members of a tar or a zip, whichever the file is.

    Iterate and unpack within `naming_damage`, which turns the errors of a damaged archive into an
    `InputError`.
    """
    if is_zip(path):
        with zip_members(path) as listed:
            yield from listed
    else:
        yield from tar_members(path)
