"""Finds one challenge's vector in what a participant sent: a file, a folder, a tar or a zip."""

import gzip
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from epic_bench.errors import InputError

MAX_MEMBERS = 1000
MAX_UNPACKED_BYTES = 20 * 10**9  # All five of EPIC's submissions are 11.2 GB as plain text.
_DAMAGE = (
    gzip.BadGzipFile,
    tarfile.TarError,
    zipfile.BadZipFile,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    RuntimeError,
)


class AbsentError(InputError):
    """The entry has no vector for this challenge."""


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_file: bool
    open: Callable[[], IO[bytes] | None]


def _is_for(challenge_id: str, name: str) -> bool:
    base = PurePosixPath(name.replace("\\", "/")).name
    return base.lower() in {challenge_id.lower() + ending for ending in (".txt.gz", ".txt", ".gz")}


def _the_one(challenge_id: str, names: list[str], where: str) -> str:
    matches = [name for name in names if _is_for(challenge_id, name)]
    if len(matches) > 1:
        raise InputError(f"{where} has both {matches[0]!r} and {matches[1]!r}. Send one file per challenge.")
    if not matches:
        has = ", ".join(repr(name[:100]) for name in names[:10]) or "no file"
        raise AbsentError(f"{where} has no {challenge_id}.txt.gz. It has {has}.")
    return matches[0]


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def _is_tar(path: Path) -> bool:
    try:
        return path.name.lower().endswith((".tar", ".tar.gz", ".tgz")) or tarfile.is_tarfile(path)
    except _DAMAGE:
        return False


def _members(path: Path) -> Iterator[_Member]:
    if _is_zip(path):
        with zipfile.ZipFile(path) as zipped:
            for info in zipped.infolist():
                is_link = info.external_attr >> 28 == 0xA
                yield _Member(info.filename, info.file_size, not is_link, partial(zipped.open, info))
        return
    with tarfile.open(path) as tar:
        for member in tar:
            yield _Member(member.name, member.size, member.isfile(), partial(tar.extractfile, member))
        # The checksum of a compressed tar is checked only on reading past its padding.
        tar.fileobj.read(1 << 24)


def _extract(path: Path, challenge_id: str, target: Path) -> str:
    """Only `target` is ever written, whatever the members are called."""
    names, unpacked = [], 0
    for member in _members(path):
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
    return f"{path.name}:{_the_one(challenge_id, names, path.name)!r}".replace("'", "")


def find_vector(sent: Path, challenge_id: str, is_only_challenge: bool, target: Path) -> str:
    """Makes `target` the vector, and gives the name by which the participant knows it."""
    if sent.is_dir():
        names = sorted(file.name for file in sent.iterdir())
        sent /= _the_one(challenge_id, names, "The input folder")
    elif _is_zip(sent) or _is_tar(sent):
        try:
            return _extract(sent, challenge_id, target)
        except _DAMAGE as fault:
            reason = " ".join(str(fault).split())
            raise InputError(f"{sent.name}: the archive is cut short or damaged ({reason}).") from fault
    elif not is_only_challenge and not _is_for(challenge_id, sent.name):
        raise AbsentError(
            f"{sent.name} is one vector, and is not named {challenge_id}.txt.gz. For several challenges, "
            "send a folder, tar or zip with one such file for each."
        )
    target.symlink_to(sent.resolve())
    return sent.name
