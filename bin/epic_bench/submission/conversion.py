"""From a model's scores to a submission, a vector of counts, or tracks for a genome browser."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge, PathLike
from epic_bench.errors import InputError
from epic_bench.formats.counts import Counts, write_counts
from epic_bench.formats.submission import write_submission
from epic_bench.formats.tracks import TrackFiles
from epic_bench.submission.browser import is_browser_file, output_files, write_for_browser
from epic_bench.submission.levels import Read, choose_map
from epic_bench.submission.scores import Scores, score_reader


def _input_files(scores: Scores) -> list[Path]:
    if isinstance(scores, TrackFiles):
        return [Path(file).resolve() for file in scores]
    return [Path(scores).resolve()] if isinstance(scores, str | os.PathLike) else []


def write_mapped(
    read: Read, challenge: Challenge, output: Path, *, rank_power: float | None, divide: bool
) -> dict[str, Any]:
    """Writes a submission of the scores, and gives the record of their map."""
    level_map = choose_map(read, challenge, divide=divide, rank_power=rank_power)
    write_submission(output, level_map.apply(read()))
    return level_map.record


def convert(
    scores: Scores,
    challenge: PathLike,
    output: PathLike,
    *,
    rank_power: float | None = None,
    divide: bool = False,
    raw: bool = False,
) -> dict[str, Any]:
    """Writes a submission (`.txt.gz`), BED6 (`.bed`) or bigWigs (`.bw`), and says which files and map.

    `scores` is a vector in template order, `{(contig, "+" or "-"): array}`, or `TrackFiles`.
    """
    public, output = Challenge.at(challenge), Path(output)
    is_for_browser = is_browser_file(output)
    if not is_for_browser and not output.name.lower().endswith(".txt.gz"):
        raise InputError(
            f"{output}: the name must end in .txt.gz, .bed, .bed.gz or .bw, which sets the format."
        )
    if (is_for_browser or raw) and (divide or rank_power is not None):
        raise InputError("Tracks and raw vectors keep the values as they are. A map is for a submission.")
    files = output_files(output)
    if lost := [file for file in files if file.resolve() in _input_files(scores)]:
        raise InputError(
            f"{lost[0]} is the input too, and would be lost. Choose another name for the output."
        )

    record: dict[str, Any] = {"map": "none"}
    with score_reader(scores, public) as read:
        if is_for_browser:
            write_for_browser(public, read(), output)
        elif raw:
            sparse = (Counts(len(v), np.flatnonzero(v), v[v != 0].astype(np.float64)) for v in read())
            write_counts(output, sparse)
        else:
            record = write_mapped(read, public, output, rank_power=rank_power, divide=divide)
    return {"files": [str(file) for file in files]} | record
