"""Finds one challenge's vector in what a participant sent: a file, a folder, a tar or a zip."""

import errno
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from epic_bench.errors import InputError, one_line

MAX_MEMBERS = 1000
MAX_UNPACKED_BYTES = 20 * 10**9  # All five of EPIC's submissions are 11.2 GB as plain text.
# What the readers raise on damage, with no common base. A zip raises the last two for a garbled header.
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    RuntimeError,
    ValueError,
)
_TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


class AbsentError(InputError):
    """The entry has no vector for this challenge."""


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_file: bool
    open: Callable[[], IO[bytes] | None]


def _base(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/")).name


def _is_for(challenge_id: str, name: str) -> bool:
    return _base(name).lower() in {challenge_id.lower() + ending for ending in (".txt.gz", ".txt", ".gz")}


def choose_file(challenge_id: str, names: list[str], where: str) -> str:
    matches = [name for name in names if _is_for(challenge_id, name)]
    if len(matches) > 1:
        raise InputError(f"{where} has both {matches[0]!r} and {matches[1]!r}. Send one file per challenge.")
    if not matches:
        # macOS adds files such as `._name` and `.DS_Store`, which their sender has never seen.
        seen = [name for name in names if _base(name)[:1] not in ("", ".") and "__MACOSX" not in name]
        has = ", ".join(repr(name[:100]) for name in seen[:10]) or "no file"
        raise AbsentError(f"{where} has no {challenge_id}.txt.gz. It has {has}.")
    return matches[0]


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def _is_tar(path: Path) -> bool:
    try:
        return path.name.lower().endswith(_TAR_ENDINGS) or tarfile.is_tarfile(path)
    except (*_DAMAGE, OSError):
        return False


def _open_zipped(zipped: zipfile.ZipFile, info: zipfile.ZipInfo, archive: str) -> IO[bytes]:
    if info.flag_bits & 1:
        raise InputError(f"{archive}: {info.filename!r} has a password. Pack it without one.")
    if info.compress_type not in _ZIP_METHODS:
        raise InputError(
            f"{archive}: {info.filename!r} is packed by a method that cannot be read here, such as the "
            "Deflate64 that Windows uses for large files. Gzip the vectors first, or send a tar."
        )
    return zipped.open(info)


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as zipped:
        for info in zipped.infolist():
            is_file = not (info.filename.endswith("/") or stat.S_ISLNK(info.external_attr >> 16))
            yield _Member(
                info.filename, info.file_size, is_file, partial(_open_zipped, zipped, info, path.name)
            )


def _tar_members(path: Path) -> Iterator[_Member]:
    with tarfile.open(path) as tar:
        for member in tar:
            yield _Member(member.name, member.size, member.isfile(), partial(tar.extractfile, member))
        # `tarfile` takes a missing or damaged header for the end, where only zeros should be. Reading past
        # them also checks a compressed tar's checksum.
        if tar.fileobj.tell() < tar.offset + tarfile.BLOCKSIZE or tar.fileobj.read(1 << 24).strip(b"\0"):
            raise tarfile.ReadError("it does not end as a tar does")


def _extract(path: Path, challenge_id: str, target: Path) -> str:
    """Only `target` is ever written, whatever the members are called."""
    names, unpacked = [], 0
    for member in _zip_members(path) if _is_zip(path) else _tar_members(path):
        names.append(member.name)
        unpacked += member.size
        if len(names) > MAX_MEMBERS:
            raise InputError(f"{path.name} has more members than the limit of {MAX_MEMBERS}.")
        if unpacked > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path.name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB."
            )
        if _is_for(challenge_id, member.name):
            if not member.is_file or (source := member.open()) is None:
                raise InputError(f"{path.name}: {member.name!r} is a link or a folder. Pack the file itself.")
            with source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy, 1 << 20)
    return f"{path.name}:{one_line(choose_file(challenge_id, names, path.name), 200)}"


def _is_damage(fault: Exception) -> bool:
    """gzip and bzip2 raise `OSError` too, and so does a seek to a garbled offset. A full disk is ours."""
    if isinstance(fault, OSError):
        return fault.errno in (None, errno.EINVAL)
    return isinstance(fault, _DAMAGE) and not isinstance(fault, InputError)


def find_vector(sent: Path, challenge_id: str, is_only_challenge: bool, target: Path) -> str:
    """Makes `target` the vector, and gives the name by which the participant knows it."""
    if not sent.exists():
        raise InputError(f"{sent.name}: there is no such file or folder.")
    if sent.is_dir():
        names = sorted(file.name for file in sent.iterdir())
        sent /= choose_file(challenge_id, names, "The input folder")
    elif _is_zip(sent) or _is_tar(sent):
        try:
            return _extract(sent, challenge_id, target)
        except Exception as fault:
            if not _is_damage(fault):
                raise
            reason = one_line(fault, 200)
            raise InputError(f"{sent.name}: the archive is cut short or damaged ({reason}).") from fault
    elif not is_only_challenge and not _is_for(challenge_id, sent.name):
        raise AbsentError(
            f"{sent.name} is one vector, and is not named {challenge_id}.txt.gz. For several challenges, "
            "send a folder, tar or zip with one such file for each."
        )
    target.symlink_to(sent.resolve())
    return sent.name
