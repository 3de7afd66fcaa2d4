"""From a model's scores to a submission, a vector of counts, or tracks for a genome browser."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge, Part, PathLike, as_path, check_not_reference
from epic_bench.challenge.initiator import UNKNOWN
from epic_bench.errors import InputError, option
from epic_bench.formats.counts import Counts, write_counts
from epic_bench.formats.submission import write_submission
from epic_bench.formats.tracks import TrackFiles
from epic_bench.scoring.tally import Array
from epic_bench.submission.browser import is_browser_file, output_files, write_for_browser
from epic_bench.submission.inspection import Inspector
from epic_bench.submission.levels import LevelMap, Read, choose_map
from epic_bench.submission.rereading import score_rereader
from epic_bench.submission.scores import Scores, locate, score_reader
from epic_bench.wording.findings import warn


def input_files(scores: Scores) -> list[Path]:
    if isinstance(scores, TrackFiles):
        return [Path(file).resolve() for file in scores]
    return [Path(scores).resolve()] if isinstance(scores, str | os.PathLike) else []


def _with_known(pieces: Iterable[Array], classes: Array) -> Iterator[tuple[Array, Array]]:
    """Each piece, and which of its positions are not N."""
    start = 0
    for values in pieces:
        stop, half = start + len(values), len(classes)
        on_minus = classes[max(start - half, 0) : max(stop - half, 0)]
        yield values, np.concatenate([classes[start:stop], on_minus]) != UNKNOWN
        start = stop


def _genome_classes(challenge: Challenge) -> Array:
    if (classes := challenge.site_classes) is None:
        raise InputError(f"{challenge.genome_file} is missing, and only the genome says which bases are N.")
    if classes.min() == UNKNOWN:
        raise InputError(f"{challenge.genome_file}: every base of the test template is N.")
    return classes


def mapped_levels(
    read: Read, challenge: Challenge, *, rank_power: float | None, divide: bool, zero_n: bool
) -> tuple[LevelMap, Iterator[Array]]:
    """The map that is fitted to the scores, and the submission's levels under it."""
    kept = _genome_classes(challenge) if zero_n else None
    fitted = read if kept is None else lambda: (values[known] for values, known in _with_known(read(), kept))
    level_map = choose_map(fitted, challenge, divide=divide, rank_power=rank_power)
    pieces = ((values, None) for values in read()) if kept is None else _with_known(read(), kept)
    level_map.record |= {"zero_n": True} if zero_n else {}
    return level_map, level_map.levels(pieces)


def write_mapped(
    read: Read,
    challenge: Challenge,
    output: Path,
    *,
    rank_power: float | None,
    divide: bool,
    zero_n: bool = False,
    will_be_scored: bool = False,
) -> dict[str, Any]:
    """Writes a submission of the scores, logs the advice on it, and gives the record of their map.

    One that `will_be_scored` gets its advice then, from the truth.
    """
    level_map, levels = mapped_levels(read, challenge, rank_power=rank_power, divide=divide, zero_n=zero_n)
    inspector = None if will_be_scored else Inspector(challenge)
    write_submission(output, inspector.watch(levels) if inspector else levels)
    warn(inspector.findings() if inspector else ())
    if not (inspector and inspector.has_ties):
        level_map.warn_of_zeros()
    return level_map.record


def convert(
    scores: Scores,
    challenge: PathLike,
    output: PathLike,
    *,
    rank_power: float | None = None,
    divide: bool = False,
    raw: bool = False,
    zero_n: bool = False,
    part: Part = "test",
    negate_minus: bool = False,
) -> dict[str, Any]:
    """Writes a submission (`.txt.gz`), BED6 (`.bed`) or bigWigs (`.bw`), and says which files and map.

    Advice on a submission goes to `logging`, and so does a note if bigWig's single precision rounds values.

    Args:
        scores: A vector in template order, `{(contig, "+" or "-"): array}`, `TrackFiles` or `Counts`.
        challenge: The challenge's folder.
        output: The file to write. `X.bw` stands for `X.plus.bw` and `X.minus.bw`.
        rank_power: Maps the scores to five decimals as `rank^-rank_power`. `sweep` helps to choose it.
        divide: Maps them by dividing by the highest.
        raw: Writes the values as they are, as a vector of counts is written.
        zero_n: Gives N bases the lowest score.
        part: "train" if the values are those of the train part. They can become tracks or a raw vector.
        negate_minus: Writes the minus strand of a track as negative numbers, which browsers draw downwards.

    Example:
        >>> convert("scores.npy", "test_data/toyFly", "toyFly.txt.gz", rank_power=0.3, zero_n=True)
        >>> reads = load_counts("test_data/toyFly", "train")
        >>> convert(reads, "test_data/toyFly", "train.bw", part="train", negate_minus=True)
    """
    public, output = Challenge.at(challenge, part), as_path(output)
    check_not_reference(output, is_vector=raw)
    is_for_browser = is_browser_file(output)
    if not is_for_browser and not output.name.lower().endswith(".txt.gz"):
        raise InputError(
            f"{output}: the name must end in .txt.gz, .bed, .bed.gz or .bw, which sets the format."
        )
    if (is_for_browser or raw) and (divide or zero_n or rank_power is not None):
        raise InputError("Tracks and raw vectors keep the values as they are. A map is for a submission.")
    if negate_minus and not is_for_browser:
        raise InputError(
            f"`{option('negate_minus')}` is for tracks, whose names end in .bed, .bed.gz or .bw."
        )
    if part == "train" and not (is_for_browser or raw):
        raise InputError(
            "A submission is of the test part. Write the train part as .bed, .bed.gz or .bw, "
            f"or as a vector with `{option('raw', True)}`."
        )
    if part == "test" and public.counts_file("train").resolve() in input_files(scores):
        raise InputError(f"{scores!s} holds the counts of the train part. Add `{option('part', 'train')}`.")
    files = output_files(output)
    if lost := [file for file in files if file.resolve() in input_files(locate(scores, public))]:
        raise InputError(
            f"{lost[0]} is the input too, and would be lost. Choose another name for the output."
        )

    record: dict[str, Any] = {"map": "none"}
    with (score_reader if is_for_browser or raw else score_rereader)(scores, public) as read:
        if is_for_browser:
            write_for_browser(public, read(), output, negate_minus=negate_minus)
        elif raw:
            sparse = (Counts(len(v), np.flatnonzero(v), v[v != 0].astype(np.float64)) for v in read())
            write_counts(output, sparse)
        else:
            record = write_mapped(read, public, output, rank_power=rank_power, divide=divide, zero_n=zero_n)
    return {"files": [str(file) for file in files]} | record
