"""Resolves a path to the files that hold the scores: a challenge's file in a folder, or a track's pair."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError
from epic_bench.opening.arrays import contigs_and_strands_named
from epic_bench.storage.streams import checksum
from epic_bench.tracks.track import TrackFiles
from epic_bench.vectors.wig_pair import pair_name

SUBMISSION_ENDINGS = (".txt.gz", ".txt")

_MAYBE_GZIPPED = (".bin", ".bed", ".ctss", ".plus.bedgraph", ".plus.bg", ".plus.wig")
# What may follow a challenge's id in the name of a file with its scores. A pair is found by its plus file.
_SCORE_ENDINGS = (
    ".npy",
    ".npz",
    *SUBMISSION_ENDINGS,
    ".plus.bw",
    ".plus.bigwig",
    *(ending + packing for ending in _MAYBE_GZIPPED for packing in (".gz", "")),
)

_ONE_STRAND_ENDING = re.compile(r"\.(bw|bigwig|bedgraph|bg)(\.gz)?$", re.IGNORECASE)
_BOTH_STRANDS_ENDING = re.compile(r"\.(bed|ctss)(\.gz)?$", re.IGNORECASE)
_WIG_ENDING = re.compile(r"\.wig(\.gz)?$", re.IGNORECASE)
_WORD_PAIRS = (("plus", "minus"), ("Plus", "Minus"), ("PLUS", "MINUS"))
# The last word for a strand in a file's name, with what stands before and after it.
_STRAND_WORD = re.compile(r"(.*)(?<![A-Za-z])(plus|minus|Plus|Minus|PLUS|MINUS)(?![A-Za-z])(.*)")


def track_files(path: Path) -> TrackFiles | None:
    """The plus and minus files of the track that a path names, or None for a folder or another extension.

    `X.bw`, `X.plus.bw` and `X.minus.bw` all name the pair that `convert` writes, and bedGraph is named alike.
    A BED or CTSS holds both strands. Raises if a file of the pair is missing, or if the path is an existing
    one-strand file whose name does not say which strand.
    """
    if path.is_dir():
        return None
    if _BOTH_STRANDS_ENDING.search(path.name):
        return TrackFiles(path, path)
    ending = _ONE_STRAND_ENDING.search(path.name)
    if not ending:
        return None

    files = _with_strands_inserted(path, ending)
    strand_word = _STRAND_WORD.fullmatch(path.name)
    # The word may be a part of the model's name, as in net-plus-motif.bw for net-plus-motif.plus.bw.
    if strand_word and not files.plus.exists():
        before, word, after = strand_word.groups()
        plus, minus = next(pair for pair in _WORD_PAIRS if word in pair)
        files = TrackFiles(path.with_name(before + plus + after), path.with_name(before + minus + after))
    elif path.exists():
        raise InputError(
            f"{path} holds one strand, and its name does not say which. Name the two files as in "
            f"X.plus{ending[0]} and X.minus{ending[0]}, or give them as a pair."
        )
    for file in files:
        if not file.exists():
            raise InputError(f"{file} is missing. A track needs a file for each strand.")
    return files


def _with_strands_inserted(path: Path, ending: re.Match[str]) -> TrackFiles:
    """`X.plus.bw` and `X.minus.bw` for `X.bw`, where `ending` is the match of `.bw` in its name."""
    stem = path.name[: ending.start()]
    return TrackFiles(path.with_name(f"{stem}.plus{ending[0]}"), path.with_name(f"{stem}.minus{ending[0]}"))


def array_files(folder: Path) -> list[Path]:
    """A folder's `.npy` files that are not hidden, sorted by name."""
    return sorted(folder.glob("[!.]*.npy"))


def files_behind(path: Path) -> list[Path]:
    """The `.npy` files of a folder, `X.plus.wig` and `X.minus.wig` for `X.wig`, or else the path itself."""
    wig_ending = _WIG_ENDING.search(path.name)
    if path.is_dir():
        return array_files(path)
    if wig_ending:
        return list(_with_strands_inserted(path, wig_ending))
    return [path]


def record_file(submission: Path) -> Path:
    """The file in which `predict` records how it made a submission: `X.prediction.json` for `X.txt.gz`."""
    stem = submission.name.removesuffix(".gz").removesuffix(".txt")
    return submission.with_name(f"{stem}.prediction.json")


def named_for(folder: Path, challenge_id: str, endings: Sequence[str] = _SCORE_ENDINGS) -> list[Path]:
    """A folder's files that are named `challenge_id` plus one of the `endings`, in any letter case.

    The files are returned in the order of `endings`.
    """
    names = [(challenge_id + ending).lower() for ending in endings]
    files = [file for file in sorted(folder.iterdir()) if file.name.lower() in names and file.is_file()]
    return sorted(files, key=lambda file: names.index(file.name.lower()))


def single_path(found: list[Path], challenge_id: str) -> Path | None:
    """The single path in `found`, or None if `found` is empty. Raises if there are several."""
    if len(found) > 1:
        raise InputError(
            f"Both {found[0]} and {found[1]} hold scores for {challenge_id}, and they may be of different "
            "models. Name the one to read, or move the other away."
        )
    return found[0] if found else None


def candidates_in(folder: Path, challenge: Challenge) -> list[Path]:
    """Every path in a folder that may hold the challenge's scores.

    Those are the files named for the challenge's id, a subfolder of that name with `.npy` files, and the
    folder itself if its `.npy` files are named for contigs or strands.
    """
    found = named_for(folder, challenge.id)
    for inner in folder.iterdir():
        if inner.name.lower() == challenge.id.lower() and array_files(inner):
            found.append(inner)
    if any(
        contigs_and_strands_named(file.stem, challenge.template.contig_names) for file in array_files(folder)
    ):
        found.append(folder)
    return found


def scores_in(folder: Path, challenge: Challenge, *, as_uploaded: bool) -> Path | None:
    """The file or folder of arrays with the challenge's scores, or None. Raises if there are several.

    `predict` may leave a submission and its raw scores side by side. If both match the checksums in its
    record, that is no conflict: the submission is returned with `as_uploaded`, and otherwise the raw scores.
    A WIG pair is returned as `X.wig`.
    """
    found = candidates_in(folder, challenge)
    if [file.suffix.lower() for file in found] == [".npy", ".gz"]:
        raw, submission = found
        if _are_of_one_prediction(raw, submission):
            return submission if as_uploaded else raw
    file = single_path(found, challenge.id)
    return Path(pair_name(file)) if file else None


def _are_of_one_prediction(raw: Path, submission: Path) -> bool:
    """Whether the record that `predict` left beside the submission has the checksums of both files."""
    try:
        recorded = json.loads(record_file(submission).read_bytes())["checksums"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return bool(recorded == {"submission": checksum(submission), "raw_output": checksum(raw)})
