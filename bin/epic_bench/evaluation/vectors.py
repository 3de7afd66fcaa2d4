"""EPIC's scorer, for any finite floats, in memory that follows the positives and not the positions."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from epic_bench.errors import InputError
from epic_bench.formats.chunk import TOP_LEVEL, Array, Chunk, is_level, nearest_levels
from epic_bench.formats.counts import Counts, read_counts
from epic_bench.formats.findings import Fault, Findings
from epic_bench.formats.mask import Mask, read_mask
from epic_bench.formats.vector import Length, Vector
from epic_bench.scoring.accumulators import LEVEL_SCORES, Picker, count_levels
from epic_bench.scoring.tally import Tally

# Which values of the mask each part takes in.
PARTS = {"mask": (True,), "inverted_mask": (False,), "total": (False, True)}
MASK_MODES = {"mask": ["mask"], "inverse": ["inverted_mask"], "both": list(PARTS), "all": list(PARTS)}
# Each sorted batch is searched once per positive, so it must outgrow them for time to stay linear.
BATCH_PER_POSITIVE = 8
SMALLEST_BATCH = 1 << 20

NOT_STREAMABLE = Fault(
    "a value outside 0..1", "--streaming takes no others; without it any floats are scored."
)

log = logging.getLogger(__name__)


def check_noise_threshold(threshold: float) -> None:
    if not 0 <= threshold < np.inf:
        raise InputError(f"The noise threshold must be 0 or more, not {threshold}.")


def _rounded(chunk: Chunk, scale: int, findings: Findings) -> Chunk:
    if chunk.are_levels and scale == TOP_LEVEL:
        return chunk
    with np.errstate(over="ignore"):
        steps = np.rint(np.multiply(chunk.values(), scale, dtype=np.float64))
    chunk.report(findings, NOT_STREAMABLE, np.flatnonzero((steps < 0) | (steps > scale)))
    values = steps.clip(0, scale) / scale
    if is_level(values).all():
        return chunk.with_data(nearest_levels(values), are_levels=True)
    return chunk.with_data(values, are_levels=False)


def _as_scored(vector: Vector, length: Length, scale: int | None, findings: Findings) -> Iterator[Chunk]:
    changed = 0
    for chunk in vector.chunks(findings, length):
        if scale is not None:
            exact, chunk = chunk, _rounded(chunk, scale, findings)
            changed += 0 if chunk is exact else int(np.sum(chunk.values() != exact.values()))
        elif vector.is_text and vector.dtype == "float32":
            limit = np.finfo(np.float32).max
            chunk = chunk.with_data(chunk.values().clip(-limit, limit).astype(np.float32), are_levels=False)
        yield chunk
    # A training loop that asks for rounding need not hear of it at every step.
    if changed and vector.kind != "array":
        log.warning("%s: rounding to steps of 1/%d changed %d values.", vector.name, scale, changed)


class _Spool:
    """Floats that were parsed from text, kept on disk for the second pass."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.spans: list[tuple[int, int]] = []

    def write(self, start: int, values: Array) -> None:
        self.file.write(values.astype(np.float64, copy=False).data)
        self.spans.append((start, len(values)))

    def read(self) -> Iterator[tuple[int, Array]]:
        self.file.seek(0)
        for start, size in self.spans:
            yield start, np.frombuffer(self.file.read(8 * size), np.float64)


def _sorted_batches(
    pieces: Iterable[tuple[int, Array]], mask: Mask, size: int
) -> Iterator[tuple[bool, Array]]:
    waiting: dict[bool, list[Array]] = {False: [], True: []}
    held = {False: 0, True: 0}

    def batch(side: bool) -> tuple[bool, Array]:
        values = np.concatenate(waiting[side])
        waiting[side], held[side] = [], 0
        values.sort()
        return side, values

    for start, values in pieces:
        selected = mask.between(start, start + len(values))
        for side, taken in ((False, values[~selected]), (True, values[selected])):
            waiting[side].append(taken)
            held[side] += len(taken)
            if held[side] >= size:
                yield batch(side)
    yield from (batch(side) for side in waiting if held[side])


def _tally_parts(
    read: Callable[[], Iterator[Chunk]],
    spool: _Spool | None,
    truth: Counts,
    mask: Mask,
    noise: float,
    parts: list[str],
) -> dict[str, Tally]:
    """Levels are counted as they pass. Other floats wait until the positives' scores are known."""
    histograms = np.zeros((2, TOP_LEVEL + 1), np.int64)
    picker = Picker(truth.offsets, np.float64)
    has_floats = False
    for chunk in read():
        data = chunk.dense()
        picked = picker.pick(chunk.start, data)
        if chunk.are_levels:
            picked /= TOP_LEVEL
            count_levels(histograms, data, mask.between(chunk.start, chunk.start + chunk.size))
        else:
            has_floats = True
            if spool:
                spool.write(chunk.start, data)

    sides, is_noise, tallies = mask.at(truth.offsets), truth.values <= noise, {}
    for part in parts:
        inside = np.isin(sides, PARTS[part])
        tally = tallies[part] = Tally(picker.values[inside & ~is_noise], truth.values[inside & ~is_noise])
        tally.add(LEVEL_SCORES, histograms[np.array(PARTS[part], int)].sum(axis=0))
        dropped = np.sort(picker.values[inside & is_noise])
        tally.add(dropped, np.full(len(dropped), -1))

    if has_floats:
        floats = spool.read() if spool else ((c.start, c.dense()) for c in read() if not c.are_levels)
        size = max(SMALLEST_BATCH, BATCH_PER_POSITIVE * len(truth.offsets))
        for side, ascending in _sorted_batches(floats, mask, size):
            for part, tally in tallies.items():
                if side in PARTS[part]:
                    tally.add(ascending)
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
    """A tally for each part that `mask_mode` asks for, or for `total` alone. `scale` rounds predictions."""
    check_noise_threshold(noise_threshold)
    if mask_mode not in MASK_MODES:
        raise InputError(f"The mask mode is one of {', '.join(MASK_MODES)}, not {mask_mode!r}.")
    if sum(vector.is_stdin for vector in (truth, predictions, mask) if isinstance(vector, Vector)) > 1:
        raise InputError("Only one of the files can be standard input.")
    counts = truth if isinstance(truth, Counts) else read_counts(truth)
    if np.any(counts.values < 1) and counts.values.max() <= 1:
        log.warning("The truth has fractions and nothing above 1. Are truth and predictions swapped?")
    length = Length(counts.length, "the truth" if isinstance(truth, Counts) else truth.name)
    selection = read_mask(replace(mask, dtype="mask"), length) if mask else Mask.everything(counts.length)
    parts = MASK_MODES[mask_mode] if mask else ["total"]
    findings = Findings()
    with tempfile.TemporaryFile() as file:
        spool = _Spool(file) if predictions.is_text or scale else None
        tallies = _tally_parts(
            lambda: _as_scored(predictions, length, scale, findings),
            spool,
            counts,
            selection,
            noise_threshold,
            parts,
        )
    for warning in findings.warnings if predictions.kind == "txt" else []:
        log.warning("%s", warning)
    for part, tally in tallies.items():
        for cause in tally.degeneracies():
            log.warning("In %s, %s", f"the part '{part}'" if mask else "these data", cause)
    return tallies
