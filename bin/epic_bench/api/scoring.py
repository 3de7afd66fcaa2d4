"""EPIC's metrics of any vectors, and a challenge's template and counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge, Part
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.evaluation.vectors import tally_vectors
from epic_bench.opening.predictions import Scores, is_plain_vector, needs_template, open_predictions
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.store import scratch
from epic_bench.storage.streams import PathLike
from epic_bench.vectors.counts import Counts
from epic_bench.vectors.vector import Source, Vector

Metrics = dict[str, float | None]


@dataclass(frozen=True)
class ChallengeCounts(Counts):
    """Read counts with their challenge, whose template lets `score` take scores in any form."""

    challenge: Challenge = field(repr=False)


def score_parts(
    truth: Source | Counts,
    predictions: Scores,
    mask: Source | None,
    *,
    noise_threshold: float = 0,
    rounded: bool = False,
    sparse: bool = False,
) -> dict[str, Metrics]:
    """EPIC's four metrics for each of `mask`, `inverted_mask` and `total`, from one pass.

    Args:
        truth, predictions, noise_threshold, rounded, sparse: As for `score`.
        mask: 1 for each position of the part `mask`, and 0 for each of `inverted_mask`. With None, the
            result has only `total`.

    Example:
        >>> score_parts([0, 1, 5, 0], [0.1, 0.2, 0.9, 0.3], [0, 0, 1, 1])["mask"]["prauc"]
        1.0
    """
    return _metrics_by_part(
        truth, predictions, mask, "all", noise_threshold=noise_threshold, rounded=rounded, sparse=sparse
    )


def score(
    truth: Source | Counts,
    predictions: Scores,
    mask: Source | None = None,
    *,
    noise_threshold: float = 0,
    rounded: bool = False,
    sparse: bool = False,
) -> Metrics:
    """EPIC's four metrics of the scores as they are, with no map to five decimals.

    For the metrics that the scores would get as an upload, use `Scorer`.

    Args:
        truth: The read counts, or what `load_counts` gave.
        predictions: The scores, which may be any finite numbers. With a truth from `load_counts`, they may
            have any form that `convert` takes.
        mask: 1 for each position to score. By default all are scored.
        noise_threshold: Positions with 0 < count <= this are left out.
        rounded: Rounds the scores to five decimals first, as a submission has them.
        sparse: A track has gaps on purpose, as predictions on peaks alone do.

    Example:
        >>> score([0, 1, 5, 0, 2, 4], [0.1, 0.2, 0.9, 0.3, 0.5, 0.4])["prauc"]
        0.95
    """
    parts = _metrics_by_part(
        truth, predictions, mask, "mask", noise_threshold=noise_threshold, rounded=rounded, sparse=sparse
    )
    return parts["total" if mask is None else "mask"]


@contextmanager
def _as_one_vector(scores: Any, truth: Source | Counts, sparse: bool) -> Iterator[Any]:
    """Gives the scores as one vector in the template's order.

    A plain vector is given as it is. Any other form, such as a track, is copied to a scratch file in that
    order. This needs a `truth` from `load_counts`, and raises with any other.
    """
    if isinstance(truth, ChallengeCounts) and not is_plain_vector(scores):
        with scratch(np.float64) as store:
            with open_predictions(scores, truth.challenge, sparse=sparse) as predictions:
                for values in predictions.read_finite():
                    store.append(values)
            yield store.mapped(0, len(store))
    elif needs_template(scores):
        raise InputError(
            "Scores in this form are put in order by a challenge's template. "
            "Give `load_counts(challenge)` as the truth."
        )
    else:
        yield scores


@watching_inputs()
def _metrics_by_part(
    truth: Source | Counts,
    predictions: Scores,
    mask: Source | None,
    mask_mode: str,
    *,
    noise_threshold: float,
    rounded: bool,
    sparse: bool,
) -> dict[str, Metrics]:
    """The metrics of each part that `mask_mode` asks for, or without a mask of `total` alone."""
    with _as_one_vector(predictions, truth, sparse) as scores:
        tallies = tally_vectors(
            truth if isinstance(truth, Counts) else Vector.of(truth, role="the truth"),
            Vector.of(scores, role="the predictions"),
            None if mask is None else Vector.of(mask, role="the mask"),
            mask_mode=mask_mode,
            noise_threshold=noise_threshold,
            scale=TOP_LEVEL if rounded else None,
        )
    return {part: tally.metrics() for part, tally in tallies.items()}


def load_template(challenge: PathLike, part: Part = "test") -> Template:
    """A challenge's template: the intervals that are scored, and their offsets in its vectors.

    Args:
        challenge: The challenge's folder.
        part: "train" or "test".

    Example:
        >>> contig, start, end = next(load_template("test_data/toyFly").rows())
    """
    return Challenge.at(challenge, part).template


def load_counts(challenge: PathLike, part: Part = "test") -> Counts:
    """A challenge's read counts, held sparsely: only the positions with reads are stored.

    `score` takes them as its truth, and `convert` writes them for a genome browser.

    Args:
        challenge: The challenge's folder.
        part: "train" or "test".

    Example:
        >>> reads = load_counts("test_data/toyFly", "train").values.sum()
    """
    loaded_challenge = Challenge.at(challenge, part)
    loaded_challenge.check_counts(part)
    counts = loaded_challenge.read_counts(part, loaded_challenge.template)
    return ChallengeCounts(counts.length, counts.offsets, counts.values, challenge=loaded_challenge)
