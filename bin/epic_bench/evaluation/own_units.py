"""Putting an entry's raw scores into plotted loci, in place of the five decimals they were mapped to.

A level is a five-decimal value times 100,000, as an integer. An offset is a position's index in a vector.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from epic_bench.evaluation.locus import LocusWindow
from epic_bench.mapping.maps import Submission
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import Locus
from epic_bench.scoring.spans import by_strand


def _map_name(submission: Submission) -> str:
    """The name of the map that was applied to the submission, such as `rank-power 0.3`."""
    record = submission.record
    return f"rank-power {record['alpha']:g}" if record["map"] == "rank-power" else str(record["map"])


def in_own_units(submission: Submission, shown: Sequence[tuple[LocusWindow, Locus]]) -> list[Locus]:
    """The loci in `shown`, with `scores` and `lowest_call` in the entry's raw units.

    The submission must have been read. If it was not mapped, the loci are returned as they are. Many raw
    scores share a level, so the map cannot be inverted, and the scores are read again from the predictions.
    """
    if submission.is_unchanged or not shown:
        return [locus for _, locus in shown]
    offsets = np.unique(np.concatenate([window.offsets for window, _ in shown]))
    raw_scores = np.empty(len(offsets))
    for start, piece in by_strand(submission.predictions.read(), 0):
        # Copy the scores at those of the wanted offsets that lie in this piece of the vector.
        first, last = offsets.searchsorted((start, start + len(piece)))
        raw_scores[first:last] = piece[offsets[first:last] - start]

    loci = []
    for window, locus in shown:
        scores = window.by_strand_and_base(raw_scores[offsets.searchsorted(window.offsets)])
        lowest_call = locus.lowest_call
        if math.isfinite(lowest_call):
            lowest_level = round(lowest_call * TOP_LEVEL)
            lowest_call = submission.raw_scores(np.array([lowest_level])).item()
        loci.append(replace(locus, scores=scores, lowest_call=lowest_call, map_name=_map_name(submission)))
    return loci
