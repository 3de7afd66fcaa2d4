"""Finds one challenge's vector or model in what a participant sent: a file, a folder, a tar or a zip."""

import logging
import re
from collections.abc import Collection
from dataclasses import replace
from enum import IntEnum
from pathlib import Path, PurePosixPath

from epic_bench.challenge.folder import EPIC_ASSEMBLIES
from epic_bench.errors import InputError, one_line, some_of
from epic_bench.models.model import MAX_MODEL_BYTES
from epic_bench.storage.archives import Member, is_archive, members, naming_damage
from epic_bench.storage.streams import replacing

MAX_MEMBERS = 1000
MAX_UNPACKED_BYTES = 20 * 10**9  # All five of EPIC's submissions are 11.2 GB as plain text.
MAX_BYTES_PER_VALUE = 100  # `numpy.savetxt` writes 25.

_PROSE = re.compile("readme|licen[cs]e|requirements|notes")

log = logging.getLogger(__name__)


class AbsentError(InputError):
    """The entry has no vector for this challenge."""


class _Fit(IntEnum):
    """How surely a path is a challenge's vector or model. Only the best fit counts."""

    NONE = 0
    MODEL_BY_PATH = 1
    TEXT_BY_PATH = 2
    NAMED_MODEL = 3
    GZIP_BY_PATH = 4
    NAMED_IN_SUBFOLDER = 5
    NAMED = 6


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/").lower())


def is_model(name: str) -> bool:
    return name.lower().endswith(".onnx")


def _is_hidden(name: str) -> bool:
    """macOS and Jupyter add files such as `._name` and `.DS_Store`, which their sender has never seen."""
    parts = _path(name).parts
    return not parts or any(part == "__macosx" or (part[0] == "." and part != "..") for part in parts)


def _challenges_named(path: PurePosixPath, challenge_ids: Collection[str]) -> set[str]:
    """As whole words, the longest first: `Ofas_2.0` names neither `Ofas` nor `Ofas_2` if it is known."""
    words = "|".join(re.escape(each.lower()) for each in sorted(challenge_ids, key=len, reverse=True))
    return set(re.findall(rf"(?<![a-z0-9])(?:{words})(?![a-z0-9]|(?<=\d)\.\d)", str(path)))


def _fit(challenge_id: str, name: str, others: Collection[str]) -> _Fit:
    path = _path(name)
    if path.name in {challenge_id.lower() + ending for ending in (".txt.gz", ".txt", ".gz")}:
        return _Fit.NAMED if len(path.parts) == 1 else _Fit.NAMED_IN_SUBFOLDER
    if path.name == f"{challenge_id.lower()}.onnx":
        return _Fit.NAMED_MODEL
    is_only_one_named = _challenges_named(path, {challenge_id, *others, *EPIC_ASSEMBLIES}) == {
        challenge_id.lower()
    }
    if not is_only_one_named or _is_hidden(name) or _PROSE.match(path.name):
        return _Fit.NONE
    if path.name.endswith(".txt.gz"):
        return _Fit.GZIP_BY_PATH
    return {".txt": _Fit.TEXT_BY_PATH, ".onnx": _Fit.MODEL_BY_PATH}.get(path.suffix, _Fit.NONE)


def _listed(names: list[str]) -> str:
    return some_of([repr(name[:100]) for name in names])


def choose_file(challenge_id: str, names: list[str], where: str, others: Collection[str] = ()) -> str:
    """The one of these relative paths that is the challenge's vector. `others` are the run's challenges."""
    fits = [(name, _fit(challenge_id, name, others)) for name in names]
    if not (best := max((fit for _, fit in fits), default=_Fit.NONE)):
        has = _listed([name for name in names if not _is_hidden(name)]) or "no file"
        raise AbsentError(f"{where} has no {challenge_id}.txt.gz. It has {has}.")
    chosen, *rivals = [name for name, fit in fits if fit == best]
    if rivals:
        raise InputError(
            f"{where} has both {chosen[:100]!r} and {_listed(rivals)}. Send one file per challenge, "
            f"named {challenge_id}.txt.gz."
        )
    if best < _Fit.NAMED_IN_SUBFOLDER and best != _Fit.NAMED_MODEL:
        message = "%s has no %s.txt.gz, so %r is taken by its path, which names that challenge."
        log.warning(message, where, challenge_id, chosen[:200])
    elif deeper := [name for name, fit in fits if best > fit == _Fit.NAMED_IN_SUBFOLDER]:
        log.warning("%s: %r is taken, and not %s.", where, chosen, _listed(deeper))
    return chosen


def _why_unusable(member: Member, length: int | None) -> str | None:
    if not member.is_file:
        return "is a link or a folder. Pack the file itself."
    if is_model(member.name):
        return (
            f"is over the limit of {MAX_MODEL_BYTES // 10**9} GB." if member.size > MAX_MODEL_BYTES else None
        )
    if length and member.size > MAX_BYTES_PER_VALUE * length:
        return (
            f"unpacks to {member.size:,} bytes, past the limit of {MAX_BYTES_PER_VALUE} for each of the "
            f"template's {length:,} values."
        )
    return None


def _extract(path: Path, challenge_id: str, target: Path, others: Collection[str], length: int | None) -> str:
    """Only `target` is ever written, whatever the members are called. A tar is read once, in its order."""
    names, unpacked, best, fault = [], 0, _Fit.NONE, None
    for count, member in enumerate(members(path), 1):
        unpacked += member.size
        if count > MAX_MEMBERS:
            raise InputError(f"{path.name} has more members than the limit of {MAX_MEMBERS}.")
        if unpacked > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path.name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB."
            )
        if (fit := _fit(challenge_id, member.name, others)) or member.is_file:
            names.append(member.name)
        if fit > best:
            best, fault = fit, _why_unusable(member, length)
            if not fault:
                with target.open("wb") as copy:
                    copy.writelines(member.pieces())
    chosen = choose_file(challenge_id, names, path.name, others)
    if fault:
        raise InputError(f"{path.name}: {chosen[:200]!r} {fault}")
    return f"{path.name}:{one_line(chosen, 200)}"


def extract_weights(sent: Path, challenge_id: str, target: Path, others: Collection[str]) -> None:
    """If `find_vector` took a network from this archive, makes `target` the weights that lie beside it."""
    if not is_archive(sent):
        return
    with naming_damage(sent.name):
        network = max((each.name for each in members(sent)), key=lambda x: _fit(challenge_id, x, others))
        for member in members(sent):
            if member.name == f"{network}.data":
                if fault := _why_unusable(replace(member, name=network), None):
                    raise InputError(f"{sent.name}: {member.name[:200]!r} {fault}")
                with target.open("wb") as copy:
                    copy.writelines(member.pieces())


def find_vector(
    sent: Path,
    challenge_id: str,
    is_only_challenge: bool,
    target: Path,
    *,
    others: Collection[str] = (),
    length: int | None = None,
) -> str:
    """Makes `target` the vector that a file is or holds, and gives the participant's name for it.

    With the template's `length`, a member that is far too large is refused without being unpacked.
    """
    name = sent.name
    if is_archive(sent):
        with replacing(target) as unfinished, naming_damage(name):
            return _extract(sent, challenge_id, unfinished, others, length)
    if not is_only_challenge and not is_model(name):
        if not _fit(challenge_id, name, others):
            raise AbsentError(
                f"{name} is one vector, and is not named {challenge_id}.txt.gz. For several challenges, "
                "send a folder, tar or zip with one such file for each."
            )
        choose_file(challenge_id, [name], "The entry", others)
    target.symlink_to(sent.resolve())
    return name
