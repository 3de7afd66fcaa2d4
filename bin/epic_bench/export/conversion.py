"""From a model's scores to a submission, a vector of counts, or tracks for a genome browser."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.advice.inspection import Inspector
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge, Part, check_not_reference
from epic_bench.errors import InputError, option
from epic_bench.export.browser import is_browser_file, output_files, write_for_browser
from epic_bench.mapping.maps import ScoreMap, Submission
from epic_bench.opening.predictions import Predictions, Scores, input_files, locate, open_predictions
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.vectors.counts import Counts, write_counts
from epic_bench.vectors.submission import write_submission
from epic_bench.wording.findings import warn

# These kinds of advice are dropped after the warning that many scores became 0, which is their cause.
_EXPLAINED_BY_ROUNDING = ("outliers", "few_values")


def write_mapped(
    predictions: Predictions, score_map: ScoreMap, output: Path, *, will_be_scored: bool = False
) -> dict[str, Any]:
    """Maps the scores to five decimals, writes them as a submission, and returns the record of the map.

    Advice on the submission is logged, except with `will_be_scored`: then scoring gives advice from the
    truth.
    """
    submission = Submission(predictions, score_map)

    def write(levels: Iterator[Array]) -> None:
        """Writes the levels (values times 100,000). Called a second time if a later chunk proves raw."""
        if will_be_scored:
            write_submission(output, levels)
            return
        inspector = Inspector(predictions.challenge)
        write_submission(output, inspector.watch(levels))
        explained = _EXPLAINED_BY_ROUNDING if submission.lost_many else ()
        warn(finding for finding in inspector.findings() if finding.kind not in explained)

    submission.read(write)
    return submission.record


@watching_inputs()
def convert(
    scores: Scores,
    challenge: PathLike,
    output: PathLike,
    *,
    rank_power: float | None = None,
    divide: bool = False,
    raw: bool = False,
    zero_n: bool = False,
    round_only: bool = False,
    part: Part = "test",
    negate_minus: bool = False,
    sparse: bool = False,
) -> dict[str, Any]:
    """Writes a submission (`.txt.gz`), BED6 (`.bed`) or bigWigs (`.bw`), and returns a record of it.

    Scores that lie in 0..1 and have at most five decimals are a submission already, and stay as they are.
    Any other scores, and all in half precision, are raw: in a submission they become `rank^-0.3`, and N bases
    become 0. BED6 and bigWig get the scores with no map. Advice goes to `logging`.

    The record is a dict. It has the written `files`, the name of the `map` with its settings, and, for scores
    from a track, `share_listed`: the share of the positions that have a row.

    Args:
        scores: A vector in template order, `{(contig, "+" or "-"): array}`, `TrackFiles` or `Counts`.
        challenge: The challenge's folder.
        output: The file to write. `X.bw` stands for `X.plus.bw` and `X.minus.bw`.
        rank_power: A power other than 0.3, which `sweep` helps to choose. It applies even to a submission.
        divide: Maps the scores by dividing by the highest.
        raw: Writes the values with no map, in the format of a vector of counts.
        zero_n: Gives N bases the lowest score even where the scores are a submission, or only rounded.
        round_only: Only rounds the scores, which must lie in 0..1, and changes no N base.
        part: "train" if the values are those of the train part. They can become tracks or a raw vector.
        negate_minus: Writes the minus strand of a track as negative numbers, which browsers draw downwards.
        sparse: Accepts a track that has gaps on purpose, as predictions on peaks alone do.

    Example:
        >>> convert("scores.npy", "test_data/toyFly", "toyFly.txt.gz")
        >>> reads = load_counts("test_data/toyFly", "train")
        >>> convert(reads, "test_data/toyFly", "train.bw", part="train", negate_minus=True)
    """
    public = Challenge.at(challenge, part)
    output = as_path(output)
    score_map = ScoreMap(rank_power, divide, zero_n, round_only)
    check_not_reference(output, is_vector=raw)
    _check_choices(output, score_map, raw=raw, part=part, negate_minus=negate_minus)
    scores = locate(scores, public)
    _check_inputs(scores, public, output)

    record: dict[str, Any] = {"map": "none"}
    with open_predictions(scores, public, sparse=sparse) as predictions:
        if is_browser_file(output):
            write_for_browser(predictions, output, negate_minus=negate_minus)
        elif raw:
            write_counts(output, map(_as_counts, predictions.read_finite()))
        else:
            record = write_mapped(predictions, score_map, output)
    if predictions.share_listed is not None:
        record["share_listed"] = predictions.share_listed
    return {"files": [str(file) for file in output_files(output)]} | record


def _check_choices(output: Path, score_map: ScoreMap, *, raw: bool, part: Part, negate_minus: bool) -> None:
    """Raises if the output's extension is unknown, or if an option does not apply to that format."""
    is_track = is_browser_file(output)
    if not is_track and not output.name.lower().endswith(".txt.gz"):
        raise InputError(
            f"{output}: the name must end in .txt.gz, .bed, .bed.gz or .bw, which sets the format."
        )
    is_submission = not is_track and not raw
    if score_map and not is_submission:
        raise InputError("Tracks and raw vectors keep the values as they are. A map is for a submission.")
    if negate_minus and not is_track:
        raise InputError(
            f"`{option('negate_minus')}` is for tracks, whose names end in .bed, .bed.gz or .bw."
        )
    if part == "train" and is_submission:
        raise InputError(
            "A submission is of the test part. Write the train part as .bed, .bed.gz or .bw, "
            f"or as a vector with `{option('raw', True)}`."
        )


def _check_inputs(scores: Scores, challenge: Challenge, output: Path) -> None:
    """Raises if the scores are the train counts given for the test part, or the output would replace them.

    If the user gave a folder, `scores` is already the file or files in it that will be read.
    """
    inputs = input_files(scores)
    if challenge.part == "test" and challenge.counts_file("train").resolve() in inputs:
        raise InputError(f"{scores!s} holds the counts of the train part. Add `{option('part', 'train')}`.")
    for file in output_files(output):
        if file.resolve() in inputs:
            raise InputError(
                f"{file} is the input too, and would be lost. Choose another name for the output."
            )


def _as_counts(values: Array) -> Counts:
    """A chunk of values in sparse form: the indices and the values of its non-zero entries."""
    offsets = np.flatnonzero(values)
    return Counts(len(values), offsets, values[offsets].astype(np.float64))
