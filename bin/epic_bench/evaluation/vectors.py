"""EPIC's scorer, for any finite floats, in memory that follows the positives and not the positions."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.evaluation.scan import segments
from epic_bench.scoring.accumulators import GroupHistograms
from epic_bench.scoring.cores import on_threads
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.tally import Tally, around
from epic_bench.storage.store import scratch
from epic_bench.vectors.chunk import Chunk, is_level, nearest_levels
from epic_bench.vectors.counts import Counts
from epic_bench.vectors.faults import Fault, FaultLog
from epic_bench.vectors.mask import Mask, read_mask
from epic_bench.vectors.sparse_counts import read_truth_counts
from epic_bench.vectors.vector import Length, Vector
from epic_bench.wording.findings import warn

# Whether each part takes in the positions that the mask selects, and the others.
PARTS = {"mask": (True, False), "inverted_mask": (False, True), "total": (True, True)}
MASK_MODES = {"mask": ["mask"], "inverse": ["inverted_mask"], "both": list(PARTS), "all": list(PARTS)}
# Each sorted batch is searched once per positive, so it must outgrow them for time to stay linear.
BATCH_BYTES_PER_POSITIVE = 64
SMALLEST_BATCH_BYTES = 1 << 24

NOT_STREAMABLE = Fault(
    "a value outside 0..1",
    "--streaming takes no others; without it any floats are scored.",
    python_remedy="`rounded=True` takes no others; without it any floats are scored.",
)

log = logging.getLogger(__name__)


def check_noise_threshold(threshold: float) -> None:
    if not 0 <= threshold < np.inf:
        raise InputError(f"The noise threshold must be 0 or more, not {threshold}.")


def _rounded(chunk: Chunk, scale: int, findings: FaultLog) -> Chunk:
    if chunk.are_levels and scale == TOP_LEVEL:
        return chunk
    with np.errstate(over="ignore"):
        steps = np.rint(np.multiply(chunk.values(), scale, dtype=np.float64))
    chunk.report(findings, NOT_STREAMABLE, np.flatnonzero((steps < 0) | (steps > scale)))
    values = steps.clip(0, scale) / scale
    if is_level(values).all():
        return chunk.with_data(nearest_levels(values), are_levels=True)
    return chunk.with_data(values, are_levels=False)


def _as_scored(vector: Vector, length: Length, scale: int | None, findings: FaultLog) -> Iterator[Array]:
    changed = 0
    for chunk in vector.chunks(findings, length):
        if scale is not None:
            exact, chunk = chunk, _rounded(chunk, scale, findings)
            changed += 0 if chunk is exact else int(np.sum(chunk.values() != exact.values()))
        elif vector.is_text and vector.dtype == "float32":
            limit = np.finfo(np.float32).max
            chunk = chunk.with_data(chunk.values().clip(-limit, limit).astype(np.float32), are_levels=False)
        yield chunk.dense()
    # A training loop that asks for rounding need not hear of it at every step.
    if changed and vector.kind != "array":
        log.warning("%s: rounding to steps of 1/%d changed %d values.", vector.name, scale, changed)


def _batches(pieces: Iterable[tuple[int, Array]], mask: Mask, size: int) -> Iterator[tuple[int, list[Array]]]:
    """Those that the mask selects come with 0, and the others with 1. A batch has about `size` bytes."""
    waiting: list[list[Array]] = [[], []]
    for start, values in pieces:
        selected = mask.between(start, start + len(values))
        for side, is_taken in enumerate((selected, ~selected)):
            if is_taken.any():
                waiting[side].append(values if is_taken.all() else values[is_taken])
            if sum(each.nbytes for each in waiting[side]) >= size:
                yield side, waiting[side]
                waiting[side] = []
    yield from ((side, batch) for side, batch in enumerate(waiting) if batch)


def _count_floats(pieces: Iterable[tuple[int, Array]], mask: Mask, tallies: dict[str, Tally]) -> None:
    """Sorts batches in their own type, and looks the positives' scores up in each."""
    thresholds = np.unique(np.concatenate([tally.thresholds for tally in tallies.values()]))
    takers = [[tally for part, tally in tallies.items() if PARTS[part][side]] for side in (0, 1)]

    def count(side: int, batch: list[Array]) -> tuple[int, int, Array]:
        values = np.concatenate(batch)
        batch.clear()
        values.sort()
        return side, len(values), around(values, thresholds)

    batch_bytes = max(SMALLEST_BATCH_BYTES, BATCH_BYTES_PER_POSITIVE * len(thresholds))
    batches = (each for each in _batches(pieces, mask, batch_bytes) if takers[each[0]])
    positions, found = [0, 0], np.zeros((2, 2, len(thresholds)), np.int64)
    for side, size, counted in on_threads(lambda each: count(*each), batches):
        positions[side] += size
        found[side] += counted
    for side in (0, 1):
        for tally in takers[side] if positions[side] else ():
            tally.add_counted(positions[side], found[side][:, thresholds.searchsorted(tally.thresholds)])


def tally_vectors(
    truth: Vector | Counts,
    predictions: Vector,
    mask: Vector | None = None,
    *,
    mask_mode: str = "mask",
    noise_threshold: float = 0,
    scale: int | None = None,
) -> dict[str, Tally]:
    """A tally for each part that `mask_mode` asks for, or for `total` alone. `scale` rounds predictions."""
    check_noise_threshold(noise_threshold)
    if mask_mode not in MASK_MODES:
        raise InputError(f"The mask mode is one of {', '.join(MASK_MODES)}, not {mask_mode!r}.")
    if sum(vector.is_stdin for vector in (truth, predictions, mask) if isinstance(vector, Vector)) > 1:
        raise InputError("Only one of the files can be standard input.")
    counts = truth if isinstance(truth, Counts) else read_truth_counts(truth)
    if np.any(counts.values < 1) and counts.values.max() <= 1:
        log.warning("The truth has fractions and nothing above 1. Are truth and predictions swapped?")
    length = Length(counts.length, "the truth" if isinstance(truth, Counts) else truth.name)
    selection = read_mask(replace(mask, dtype="mask"), length) if mask else Mask.everything(counts.length)
    parts = MASK_MODES[mask_mode] if mask else ["total"]
    findings = FaultLog()
    counted = GroupHistograms(
        counts.length, counts.offsets, counts.values, selection.at(counts.offsets), noise_threshold, {}
    )
    # Scores that are no levels are counted after the pass. Those from text are stored, to spare a parse.
    is_stored, spans = predictions.is_text or scale, []
    with scratch(np.float64) as store:
        for segment in segments(_as_scored(predictions, length, scale, findings), selection):
            counted.add(segment)
            if is_stored and not segment.are_levels:
                store.write(segment.start, segment.scores)
                spans.append((segment.start, segment.stop))
        tallies = {part: counted.tally(selected=PARTS[part][0], unselected=PARTS[part][1]) for part in parts}
        pieces = (
            ((start, store.read(start, stop)) for start, stop in spans)
            if is_stored
            else ((chunk.start, chunk.data) for chunk in predictions.chunks(findings, length))
        )
        _count_floats(pieces, selection, tallies)
    for warning in findings.warnings if predictions.kind == "txt" else []:
        log.warning("%s", warning)
    for part, tally in tallies.items():
        warn(replace(cause, numbers={"part": mask and part}) for cause in tally.degeneracies())
    return tallies
