"""EPIC's scorer for any finite floats. Its memory grows with the positives, and not with all positions.

The metrics need only the positives' scores, and how many positions lie below or at each of those scores. A
`Tally` holds that. Scores with five decimals are handled as levels (the score times 100,000, an integer), and
are counted in a histogram in the first pass. Other floats can be counted only once the positives' scores are
known. So a second pass sorts them in batches, and looks the positives' scores up in each batch.

A side is the positions that the mask selects, or the others. A part is what gets metrics: `mask`,
`inverted_mask` or `total`.
"""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.evaluation.scan import segments
from epic_bench.scoring.accumulators import GroupHistograms
from epic_bench.scoring.cores import on_threads
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.tally import Tally, counts_below
from epic_bench.storage.store import scratch
from epic_bench.vectors.chunk import Chunk, is_level, nearest_levels
from epic_bench.vectors.counts import Counts
from epic_bench.vectors.faults import Fault, FaultLog
from epic_bench.vectors.mask import Mask, read_mask
from epic_bench.vectors.sparse_counts import read_counts_quickly
from epic_bench.vectors.vector import Length, Vector
from epic_bench.wording.findings import warn

# The two sides of a mask: the positions that it selects, and the others.
_SELECTED = "selected"
_UNSELECTED = "unselected"
_SIDES_OF_PART = {"mask": [_SELECTED], "inverted_mask": [_UNSELECTED], "total": [_SELECTED, _UNSELECTED]}
_PARTS_OF_MODE = {
    "mask": ["mask"],
    "inverse": ["inverted_mask"],
    "both": list(_SIDES_OF_PART),
    "all": list(_SIDES_OF_PART),
}
# A batch is searched once per positive, so its size grows with the positives to keep time linear.
BATCH_BYTES_PER_POSITIVE = 64
SMALLEST_BATCH_BYTES = 1 << 24

NOT_STREAMABLE = Fault(
    "a value outside 0..1",
    "--streaming takes no others; without it any floats are scored.",
    python_remedy="`rounded=True` takes no others; without it any floats are scored.",
)

log = logging.getLogger(__name__)


class _FloatPiece(NamedTuple):
    """Consecutive scores that are not all levels, and the index in the vector at which they `start`."""

    start: int
    scores: Array


@dataclass
class _FloatBatch:
    """Scores from one side of the mask, which are to be sorted together."""

    side: str
    pieces: list[Array]


def check_noise_threshold(threshold: float) -> None:
    """Raises unless the threshold is a finite number from 0 up."""
    if not 0 <= threshold < np.inf:
        raise InputError(f"The noise threshold must be 0 or more, not {threshold}.")


def _rounded(chunk: Chunk, scale: int, faults: FaultLog) -> Chunk:
    """The chunk rounded to multiples of 1/`scale`, as levels if all values then have five decimals.

    Values outside 0..1 are clipped, and logged in `faults`.
    """
    if chunk.are_levels and scale == TOP_LEVEL:
        return chunk
    with np.errstate(over="ignore"):
        steps = np.rint(np.multiply(chunk.values(), scale, dtype=np.float64))
    chunk.report(faults, NOT_STREAMABLE, np.flatnonzero((steps < 0) | (steps > scale)))
    values = steps.clip(0, scale) / scale
    if is_level(values).all():
        return chunk.with_data(nearest_levels(values), are_levels=True)
    return chunk.with_data(values, are_levels=False)


def _narrowed(chunk: Chunk) -> Chunk:
    """The chunk in single precision, as EPIC's scorer reads text under `--dtype float32`."""
    limit = np.finfo(np.float32).max
    return chunk.with_data(chunk.values().clip(-limit, limit).astype(np.float32), are_levels=False)


def _as_scored(vector: Vector, length: Length, scale: int | None, faults: FaultLog) -> Iterator[Array]:
    """Yields the predictions in chunks, each of integer levels or of floats.

    With a `scale`, values are rounded to multiples of 1/`scale`. Without one, text is narrowed to single
    precision if its dtype is float32, and anything else is left as it is.
    """
    changed_values = 0
    for chunk in vector.chunks(faults, length):
        if scale is not None:
            rounded = _rounded(chunk, scale, faults)
            if rounded is not chunk:
                changed_values += int(np.count_nonzero(rounded.values() != chunk.values()))
            yield rounded.dense()
        elif vector.is_text and vector.dtype == "float32":
            yield _narrowed(chunk).dense()
        else:
            yield chunk.dense()
    # A training loop that asks for rounding need not hear of it at every step.
    if changed_values and vector.kind != "array":
        log.warning("%s: rounding to steps of 1/%d changed %d values.", vector.name, scale, changed_values)


def _batches(pieces: Iterable[_FloatPiece], mask: Mask, batch_bytes: int) -> Iterator[_FloatBatch]:
    """Yields the scores in batches of about `batch_bytes`, each from one side of the mask."""
    waiting: dict[str, list[Array]] = {_SELECTED: [], _UNSELECTED: []}
    for start, scores in pieces:
        is_selected = mask.between(start, start + len(scores))
        for side, is_on_side in ((_SELECTED, is_selected), (_UNSELECTED, ~is_selected)):
            if is_on_side.any():
                waiting[side].append(scores if is_on_side.all() else scores[is_on_side])
            if sum(piece.nbytes for piece in waiting[side]) >= batch_bytes:
                yield _FloatBatch(side, waiting[side])
                waiting[side] = []
    for side, rest in waiting.items():
        if rest:
            yield _FloatBatch(side, rest)


def _count_floats(pieces: Iterable[_FloatPiece], mask: Mask, tallies: dict[str, Tally]) -> None:
    """Adds the positions in `pieces` to the tally of each part that they belong to."""
    # A tally's thresholds are its positives' distinct scores. One search serves all tallies.
    thresholds = np.unique(np.concatenate([tally.thresholds for tally in tallies.values()]))
    needed_sides = {side for part in tallies for side in _SIDES_OF_PART[part]}

    def count(batch: _FloatBatch) -> tuple[str, int, Array]:
        """The batch's side, its size, and how many of its scores are below, and not above, each threshold."""
        scores = np.concatenate(batch.pieces)
        batch.pieces.clear()  # Several batches are in memory at once, so none is kept twice.
        scores.sort()
        return batch.side, len(scores), counts_below(scores, thresholds)

    batch_bytes = max(SMALLEST_BATCH_BYTES, BATCH_BYTES_PER_POSITIVE * len(thresholds))
    batches = (batch for batch in _batches(pieces, mask, batch_bytes) if batch.side in needed_sides)
    positions = dict.fromkeys(needed_sides, 0)
    around_thresholds = {side: np.zeros((2, len(thresholds)), np.int64) for side in needed_sides}
    for side, size, counted in on_threads(count, batches):
        positions[side] += size
        around_thresholds[side] += counted

    for part, tally in tallies.items():
        for side in _SIDES_OF_PART[part]:
            if positions[side]:
                own_thresholds = thresholds.searchsorted(tally.thresholds)
                tally.add_counted(positions[side], around_thresholds[side][:, own_thresholds])


def _tally_parts(
    histograms: GroupHistograms,
    predictions: Vector,
    length: Length,
    mask: Mask,
    parts: list[str],
    scale: int | None,
) -> dict[str, Tally]:
    """Reads the predictions into the empty `histograms`, and gives the tally of each of the `parts`."""
    faults = FaultLog()
    # Floats that were parsed or rounded wait in a scratch file. Binary input is cheaper to read again.
    keeps_floats = predictions.is_text or scale is not None
    kept_spans = []
    with scratch(np.float64) as store:
        for segment in segments(_as_scored(predictions, length, scale, faults), mask):
            histograms.add(segment)
            if keeps_floats and not segment.are_levels:
                store.write(segment.start, segment.scores)
                kept_spans.append((segment.start, segment.stop))

        tallies = {}
        for part in parts:
            sides = _SIDES_OF_PART[part]
            tallies[part] = histograms.tally(selected=_SELECTED in sides, unselected=_UNSELECTED in sides)

        if keeps_floats:
            floats = (_FloatPiece(start, store.read(start, stop)) for start, stop in kept_spans)
        else:
            floats = (_FloatPiece(chunk.start, chunk.data) for chunk in predictions.chunks(faults, length))
        _count_floats(floats, mask, tallies)
    if predictions.kind == "txt":
        for warning in faults.warnings:
            log.warning("%s", warning)
    return tallies


def tally_vectors(
    truth: Vector | Counts,
    predictions: Vector,
    mask: Vector | None = None,
    *,
    mask_mode: str = "mask",
    noise_threshold: float = 0,
    scale: int | None = None,
) -> dict[str, Tally]:
    """The tally of each part that `mask_mode` asks for, by name. Without a mask the only part is `total`.

    With a `scale`, the predictions must lie in 0..1, and are first rounded to multiples of 1/`scale`.
    """
    check_noise_threshold(noise_threshold)
    if mask_mode not in _PARTS_OF_MODE:
        raise InputError(f"The mask mode is one of {', '.join(_PARTS_OF_MODE)}, not {mask_mode!r}.")
    piped = [each for each in (truth, predictions, mask) if isinstance(each, Vector) and each.is_stdin]
    if len(piped) > 1:
        raise InputError("Only one of the files can be standard input.")

    counts = truth if isinstance(truth, Counts) else read_counts_quickly(truth)
    if np.any(counts.values < 1) and counts.values.max() <= 1:
        log.warning("The truth has fractions and nothing above 1. Are truth and predictions swapped?")
    length = Length(counts.length, "the truth" if isinstance(truth, Counts) else truth.name)
    if mask:
        selection = read_mask(replace(mask, dtype="mask"), length)
        parts = _PARTS_OF_MODE[mask_mode]
    else:
        selection = Mask.everything(counts.length)
        parts = ["total"]

    is_selected = selection.at(counts.offsets)
    histograms = GroupHistograms(
        counts.length, counts.offsets, counts.values, is_selected, noise_threshold, {}
    )
    tallies = _tally_parts(histograms, predictions, length, selection, parts, scale)
    for part, tally in tallies.items():
        named_part = part if mask else None
        warn(replace(cause, numbers={"part": named_part}) for cause in tally.degeneracies())
    return tallies
