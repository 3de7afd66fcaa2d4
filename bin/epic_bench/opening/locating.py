"""Which files a path to scores stands for: a challenge's in a folder, or both strands of a track."""

import json
import re
from pathlib import Path

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError
from epic_bench.opening.arrays import meanings
from epic_bench.storage.streams import checksum
from epic_bench.tracks.track import TrackFiles
from epic_bench.vectors.wig_pair import pair_name

SUBMISSION_ENDINGS = (".txt.gz", ".txt")
_MAYBE_GZIPPED = (".bin", ".bed", ".ctss", ".plus.bedgraph", ".plus.bg", ".plus.wig")
_ENDINGS = (
    *(".npy", ".npz", *SUBMISSION_ENDINGS, ".plus.bw", ".plus.bigwig"),
    *(ending + packing for ending in _MAYBE_GZIPPED for packing in (".gz", "")),
)

_ONE_STRAND = re.compile(r"\.(bw|bigwig|bedgraph|bg)(\.gz)?$", re.IGNORECASE)
_BOTH_STRANDS = re.compile(r"\.(bed|ctss)(\.gz)?$", re.IGNORECASE)
# The last word for a strand in a file's name.
_STRAND = re.compile(r"(.*)(?<![A-Za-z])(plus|minus|Plus|Minus|PLUS|MINUS)(?![A-Za-z])(.*)")
_PAIRS = (("plus", "minus"), ("Plus", "Minus"), ("PLUS", "MINUS"))


def track_files(path: Path) -> TrackFiles | None:
    """`X.bw`, `X.plus.bw` and `X.minus.bw` all name the pair that `convert` writes."""
    if _BOTH_STRANDS.search(path.name) and not path.is_dir():
        return TrackFiles(path, path)
    if not (ending := _ONE_STRAND.search(path.name)) or path.is_dir():
        return None
    names = [f"{path.name[: ending.start()]}.{word}{ending[0]}" for word in _PAIRS[0]]
    if (named := _STRAND.fullmatch(path.name)) and not path.with_name(names[0]).exists():
        names = [f"{named[1]}{word}{named[3]}" for pair in _PAIRS if named[2] in pair for word in pair]
    elif path.exists():
        raise InputError(
            f"{path} holds one strand, and its name does not say which. Name the two files as in "
            f"X.plus{ending[0]} and X.minus{ending[0]}, or give them as a pair."
        )
    files = TrackFiles(*map(path.with_name, names))
    if missing := [file for file in files if not file.exists()]:
        raise InputError(f"{missing[0]} is missing. A track needs a file for each strand.")
    return files


def array_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.npy"))


def record_file(submission: Path) -> Path:
    """Where `predict` says how it made the submission."""
    stem = submission.name.removesuffix(".gz").removesuffix(".txt")
    return submission.with_name(f"{stem}.prediction.json")


def _are_of_one_prediction(array: Path, submission: Path) -> bool:
    try:
        recorded = json.loads(record_file(submission).read_bytes())["checksums"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return bool(recorded == {"submission": checksum(submission), "raw_output": checksum(array)})


def named_for(folder: Path, challenge_id: str, endings: tuple[str, ...] = _ENDINGS) -> list[Path]:
    """In the order of the endings. As in the workflow, the letter case does not matter."""
    names = [(challenge_id + ending).lower() for ending in endings]
    files = [file for file in sorted(folder.iterdir()) if file.name.lower() in names and file.is_file()]
    return sorted(files, key=lambda file: names.index(file.name.lower()))


def only_one(found: list[Path], challenge_id: str) -> Path | None:
    if len(found) > 1:
        raise InputError(
            f"Both {found[0]} and {found[1]} hold scores for {challenge_id}, and they may be of different "
            "models. Name the one to read, or move the other away."
        )
    return found[0] if found else None


def candidates_in(folder: Path, challenge: Challenge) -> list[Path]:
    """Whatever in a folder may hold the challenge's scores. That includes the folder's own arrays."""
    found = named_for(folder, challenge.id)
    inner = [each for each in folder.iterdir() if each.name.lower() == challenge.id.lower()]
    found += filter(array_files, inner)
    if any(meanings(file.stem, challenge.template.contig_names) for file in array_files(folder)):
        found.append(folder)
    return found


def scores_in(folder: Path, challenge: Challenge, *, as_uploaded: bool) -> Path | None:
    """The one of its candidates that holds the scores.

    `predict` may leave a submission and its raw values side by side. While its record vouches for both,
    they count as one: the submission for those who score it `as_uploaded`, and else the values.
    """
    found = candidates_in(folder, challenge)
    if [file.suffix.lower() for file in found] == [".npy", ".gz"] and _are_of_one_prediction(*found):
        return found[as_uploaded]
    file = only_one(found, challenge.id)
    return Path(pair_name(file)) if file else None
