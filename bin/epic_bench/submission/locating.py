"""Which files a path to scores stands for: a challenge's own in a folder, or both strands of a track."""

import os
import re
from pathlib import Path

from epic_bench.challenge.folder import Challenge, as_path
from epic_bench.errors import InputError
from epic_bench.formats.raw import TypedFile
from epic_bench.formats.tracks import TrackFiles
from epic_bench.submission.arrays import meanings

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
    if named := _STRAND.fullmatch(path.name):
        names = [f"{named[1]}{word}{named[3]}" for pair in _PAIRS if named[2] in pair for word in pair]
    elif path.exists():
        raise InputError(
            f"{path} holds one strand, and its name does not say which. Name the two files as in "
            f"X.plus{ending[0]} and X.minus{ending[0]}, or give them as a pair."
        )
    else:
        names = [f"{path.name[: ending.start()]}.{word}{ending[0]}" for word in _PAIRS[0]]
    files = TrackFiles(*map(path.with_name, names))
    if missing := [file for file in files if not file.exists()]:
        raise InputError(f"{missing[0]} is missing. A track needs a file for each strand.")
    return files


def _named(folder: Path, challenge_id: str, *endings: str) -> list[Path]:
    """In the order of the endings. As in the workflow, the letter case does not matter."""
    names = sorted(file.name for file in folder.glob("*"))
    found = []
    for wanted in (challenge_id + ending for ending in endings):
        fitting = [wanted] if wanted in names else [name for name in names if name.lower() == wanted.lower()]
        if len(fitting) > 1:
            raise InputError(f"{folder} has both {fitting[0]} and {fitting[1]}. Keep one.")
        found += [folder / name for name in fitting]
    return found


def submission_in(folder: Path, challenge_id: str) -> Path | None:
    return next(filter(Path.is_file, _named(folder, challenge_id, ".txt.gz", ".txt")), None)


def scores_in(folder: Path, challenge_id: str) -> Path | None:
    """What is named for the challenge. Arrays come first, since the other forms are made from them."""
    arrays = list(filter(Path.is_file, _named(folder, challenge_id, ".npy", ".npz")))
    arrays += [inner for inner in _named(folder, challenge_id, "") if any(inner.glob("[!.]*.npy"))]
    if len(arrays) > 1:
        raise InputError(f"{folder} has both {arrays[0].name} and {arrays[1].name}. Name the one to read.")
    others = _named(folder, challenge_id, ".txt.gz", ".txt", ".plus.bw", ".bed.gz", ".bed")
    return next(iter(arrays or filter(Path.is_file, others)), None)


def located(given: str | os.PathLike[str], challenge: Challenge) -> str | os.PathLike[str] | TrackFiles:
    path, own = as_path(given), None
    if isinstance(given, TypedFile):
        return given
    if path.is_dir() and not any(
        meanings(file.stem, challenge.template.contig_sizes) for file in path.glob("[!.]*.npy")
    ):
        own = scores_in(path, challenge.id)
    return track_files(own or path) or own or (given if path == Path(given) else path)
