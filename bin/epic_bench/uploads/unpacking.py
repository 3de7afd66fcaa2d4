"""Finds one challenge's vector or model in what a participant sent: a file, a folder, a tar or a zip.

A *vector* is a submission: a text file, usually gzipped, with a score for each position. A *model* is an ONNX
network. A file's *fit* is how surely its path says that the file is meant for a given challenge.
"""

import logging
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from enum import IntEnum
from pathlib import Path, PurePosixPath

from epic_bench.challenge.folder import EPIC_ASSEMBLIES
from epic_bench.errors import InputError, one_line, some_of
from epic_bench.models.model import MAX_MODEL_BYTES
from epic_bench.storage.archives import Member, is_archive, members, naming_damage
from epic_bench.storage.outputs import replacing, writing
from epic_bench.storage.streams import first_bytes
from epic_bench.vectors.spelling import WEB_PAGE, is_web_page

MAX_MEMBERS = 1000
MAX_UNPACKED_BYTES = 20 * 10**9  # All five of EPIC's submissions are 11.2 GB as plain text.
MAX_BYTES_PER_VALUE = 100  # `numpy.savetxt` writes 25.

_PROSE = re.compile("readme|licen[cs]e|requirements|notes")
_VECTOR_ENDINGS = (".txt.gz", ".txt", ".gz")

log = logging.getLogger(__name__)


class AbsentError(InputError):
    """The entry has no vector or model for this challenge.

    `has_stray_file` says that the entry holds a file that looks like a submission but matches no challenge,
    so its name may be misspelt.
    """

    def __init__(self, message: str, has_stray_file: bool = False) -> None:
        super().__init__(message)
        self.has_stray_file = has_stray_file


class _Fit(IntEnum):
    """How surely a path is a challenge's vector or model. The file with the highest fit is chosen.

    A file is *named* for a challenge if it is `<id>.txt.gz` or the like. It fits *by path* if the id is
    merely a word of its path, as in `toyFly/scores.txt.gz`.
    """

    NONE = 0
    MODEL_BY_PATH = 1
    TEXT_BY_PATH = 2
    NAMED_MODEL = 3
    GZIP_BY_PATH = 4
    NAMED_IN_SUBFOLDER = 5
    NAMED = 6


_FITS_BY_PATH = (_Fit.MODEL_BY_PATH, _Fit.TEXT_BY_PATH, _Fit.GZIP_BY_PATH)


def _lower_path(name: str) -> PurePosixPath:
    """A member's name as a path in lower case, with backslashes treated as slashes."""
    return PurePosixPath(name.replace("\\", "/").lower())


def is_model(name: str) -> bool:
    """Whether a file's name is that of an ONNX network."""
    return name.lower().endswith(".onnx")


def _is_hidden(name: str) -> bool:
    """Whether the path is empty, or has a hidden component such as `._x`, `.DS_Store` or `__MACOSX`.

    macOS and Jupyter add such files without the sender's knowledge.
    """
    parts = _lower_path(name).parts
    if not parts:
        return True
    return any(part == "__macosx" or (part.startswith(".") and part != "..") for part in parts)


def _challenges_named(path: PurePosixPath, challenge_ids: Collection[str]) -> set[str]:
    """The ids that occur in the lower-case `path` as whole words, in lower case.

    A version number is one word, so `Ofas_2.0` never matches the id `Ofas_2`. The longest id is tried first,
    so `Ofas_2.0` matches the id `Ofas` only if `Ofas_2.0` is not an id itself.
    """
    longest_first = sorted(challenge_ids, key=len, reverse=True)
    any_id = "|".join(re.escape(each.lower()) for each in longest_first)
    word_start = r"(?<![a-z0-9])"
    word_end = r"(?![a-z0-9]|(?<=\d)\.\d)"
    return set(re.findall(f"{word_start}(?:{any_id}){word_end}", str(path)))


def _fit(challenge_id: str, name: str, others: Collection[str]) -> _Fit:
    """How surely the file `name` is the vector or model of `challenge_id`.

    A file that is not named `<id>.txt.gz` or the like has no fit if it is hidden, is prose such as a README,
    or has a path that also names one of the `others` or of EPIC's challenges.
    """
    path = _lower_path(name)
    wanted = challenge_id.lower()
    if path.name in {wanted + ending for ending in _VECTOR_ENDINGS}:
        return _Fit.NAMED if len(path.parts) == 1 else _Fit.NAMED_IN_SUBFOLDER
    if path.name == f"{wanted}.onnx":
        return _Fit.NAMED_MODEL

    named = _challenges_named(path, {challenge_id, *others, *EPIC_ASSEMBLIES})
    if named != {wanted} or _is_hidden(name) or _PROSE.match(path.name):
        return _Fit.NONE
    if path.name.endswith(".txt.gz"):
        return _Fit.GZIP_BY_PATH
    if path.suffix == ".txt":
        return _Fit.TEXT_BY_PATH
    return _Fit.MODEL_BY_PATH if path.suffix == ".onnx" else _Fit.NONE


def _fits_no_challenge(name: str, challenge_ids: Collection[str]) -> bool:
    """Whether the file is for none of these challenges, and for none of EPIC's."""
    known = {*challenge_ids, *EPIC_ASSEMBLIES}
    return all(_fit(challenge_id, name, known) == _Fit.NONE for challenge_id in known)


def _is_stray(name: str, challenge_ids: Collection[str]) -> bool:
    """Whether the file looks like a submission or a model, but is for no challenge."""
    file_name = _lower_path(name).name
    is_scores = file_name.endswith((*_VECTOR_ENDINGS, ".onnx")) and not _PROSE.match(file_name)
    return is_scores and not _is_hidden(name) and _fits_no_challenge(name, challenge_ids)


def _quoted_names(names: list[str]) -> str:
    """The first few names in quotes, for a message."""
    return some_of([repr(name[:100]) for name in names])


def choose_file(challenge_id: str, names: list[str], where: str, others: Collection[str] = ()) -> str:
    """The relative path in `names` that best fits as the challenge's vector or model.

    `others` are the challenge ids of the workflow run, and `where` is what messages call the folder or
    archive. Raises `AbsentError` if no path fits, and `InputError` if two fit equally well. Warns if the file
    fits only by its path, or is chosen over a file named for the challenge in a subfolder.
    """
    fits = [(name, _fit(challenge_id, name, others)) for name in names]
    best = max((fit for _, fit in fits), default=_Fit.NONE)
    if best == _Fit.NONE:
        visible = [name for name in names if not _is_hidden(name)]
        raise AbsentError(
            f"{where} has no {challenge_id}.txt.gz. It has {_quoted_names(visible) or 'no file'}.",
            has_stray_file=any(_is_stray(name, others) for name in names),
        )

    chosen, *rivals = [name for name, fit in fits if fit == best]
    if rivals:
        raise InputError(
            f"{where} has both {chosen[:100]!r} and {_quoted_names(rivals)}. Send one file per challenge, "
            f"named {challenge_id}.txt.gz."
        )
    if best in _FITS_BY_PATH:
        message = "%s has no %s.txt.gz, so %r is taken by its path, which names that challenge."
        log.warning(message, where, challenge_id, chosen[:200])
    in_subfolders = [name for name, fit in fits if fit == _Fit.NAMED_IN_SUBFOLDER]
    if best == _Fit.NAMED and in_subfolders:
        log.warning("%s: %r is taken, and not %s.", where, chosen, _quoted_names(in_subfolders))
    return chosen


def _why_unusable(member: Member, length: int | None) -> str | None:
    """Why an archive member is unusable, as the end of a message, or None if it may be used.

    It is unusable if it is not a regular file, or is too large for a model or for a vector of `length`
    values. Without `length`, a vector's size is not checked.
    """
    if not member.is_file:
        return "is a link or a folder. Pack the file itself."
    if is_model(member.name):
        if member.size > MAX_MODEL_BYTES:
            return f"is over the limit of {MAX_MODEL_BYTES // 10**9} GB."
    elif length and member.size > MAX_BYTES_PER_VALUE * length:
        return (
            f"unpacks to {member.size:,} bytes, past the limit of {MAX_BYTES_PER_VALUE} for each of the "
            f"template's {length:,} values."
        )
    return None


def _unpack(member: Member, target: Path) -> None:
    """Writes the member's content to `target`. A full disk is not reported as the participant's fault."""
    with writing(f"The work folder's copy of {one_line(member.name, 200)}"), target.open("wb") as copy:
        copy.writelines(member.pieces())


def _members_within_limits(archive: Path) -> Iterator[Member]:
    """The archive's members. Raises as soon as they are too many, or too large together."""
    unpacked_bytes = 0
    for count, member in enumerate(members(archive), 1):
        unpacked_bytes += member.size
        if count > MAX_MEMBERS:
            raise InputError(f"{archive.name} has more members than the limit of {MAX_MEMBERS}.")
        if unpacked_bytes > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{archive.name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB."
            )
        yield member


def _extract(
    archive: Path, challenge_id: str, target: Path, others: Collection[str], length: int | None
) -> str:
    """Unpacks the challenge's member to `target`, and returns its name as `archive:member`.

    A tar can only be read in order, so each member that fits better than all earlier members overwrites
    `target`. Nothing but `target` is ever written, whatever the members are called.
    """
    names = []
    best = _Fit.NONE
    fault_of_best = None
    for member in _members_within_limits(archive):
        fit = _fit(challenge_id, member.name, others)
        if member.is_file or fit != _Fit.NONE:
            names.append(member.name)
        if fit > best:
            best = fit
            fault_of_best = _why_unusable(member, length)
            if fault_of_best is None:
                _unpack(member, target)
    chosen = choose_file(challenge_id, names, archive.name, others)
    if fault_of_best:
        raise InputError(f"{archive.name}: {chosen[:200]!r} {fault_of_best}")
    return f"{archive.name}:{one_line(chosen, 200)}"


def extract_weights(sent: Path, challenge_id: str, target: Path, others: Collection[str]) -> None:
    """Unpacks the external weights `X.onnx.data` of the challenge's network `X.onnx` to `target`.

    Does nothing if `sent` is not an archive, or has no such member.
    """
    if not is_archive(sent):
        return
    with naming_damage(sent.name):
        names = [member.name for member in members(sent)]
        network = max(names, key=lambda name: _fit(challenge_id, name, others))
        for member in members(sent):
            if member.name != f"{network}.data":
                continue
            # Weights have the same limits as their network.
            fault = _why_unusable(replace(member, name=network), None)
            if fault:
                raise InputError(f"{sent.name}: {member.name[:200]!r} {fault}")
            _unpack(member, target)


def find_vector(
    sent: Path,
    challenge_id: str,
    is_only_challenge: bool,
    target: Path,
    *,
    others: Collection[str] = (),
    length: int | None = None,
) -> str:
    """Puts the challenge's vector or model from the file `sent` at `target`, and returns a name for messages.

    If `sent` is an archive, the member is unpacked, and the name is `archive:member`. With the template's
    `length`, a member that is far too large is refused without being unpacked.

    Otherwise `target` becomes a symlink to `sent`, and the name is the file's own. A lone vector's file name
    must name the challenge, unless `is_only_challenge` says that the workflow run has no other. `others` are
    the challenge ids of that run. Raises `AbsentError` if nothing in `sent` is for the challenge.
    """
    name = sent.name
    if is_web_page(first_bytes(sent)):
        raise InputError(f"{name}: {WEB_PAGE.what}. {WEB_PAGE.remedy}")
    if is_archive(sent):
        with replacing(target) as unfinished, naming_damage(name):
            return _extract(sent, challenge_id, unfinished, others, length)
    if not is_only_challenge and not is_model(name):
        if _fit(challenge_id, name, others) == _Fit.NONE:
            raise AbsentError(
                f"{name} is one vector, and is not named {challenge_id}.txt.gz. For several challenges, "
                "send a folder, tar or zip with one such file for each.",
                has_stray_file=_fits_no_challenge(name, others),
            )
        choose_file(challenge_id, [name], "The entry", others)  # Warns if only its path fits.
    target.symlink_to(sent.resolve())
    return name
