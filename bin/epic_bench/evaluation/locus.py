"""The reads and an entry's scores on a part of a contig."""

import re
from collections.abc import Iterable

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import check_contigs
from epic_bench.challenge.truth import Truth
from epic_bench.errors import InputError
from epic_bench.evaluation.context import counts_at
from epic_bench.evaluation.scan import scan
from epic_bench.evaluation.sites import Sites
from epic_bench.scoring.accumulators import GroupHistograms, ScoresAt
from epic_bench.scoring.result import Locus
from epic_bench.scoring.spans import ranges
from epic_bench.scoring.tally import lowest_call

FLANK, MAX_BASES = 100, 20_000

_NUMBER = r"(\d{1,13}|\d{1,3}(?:,\d{3}){1,3})"


class LocusWindow:
    """The ranked `offsets`, ascending, of a contig's bases from `start` to `end`."""

    def __init__(self, truth: Truth, sites: Sites, contig: str, start: int, end: int) -> None:
        self._truth, self._contig, self._start, self._width = truth, contig, start, end - start
        offsets, cells = [], []
        for strand in (0, 1):
            bases = sites.spans(contig, strand, np.array([[start, end]]))
            spans, coordinates = sites.find(bases)
            sizes = spans[:, 1] - spans[:, 0]
            offsets.append(ranges(spans[:, 0], sizes))
            cells.append(ranges(coordinates - bases[0, 0] + strand * self._width, sizes))
        is_ranked = truth.ranked.at(np.concatenate(offsets))
        self.is_in_template = bool(len(is_ranked))
        self.offsets, self._cells = np.concatenate(offsets)[is_ranked], np.concatenate(cells)[is_ranked]

    def locus(self, scores: Array, lowest: float) -> Locus:
        """`scores` are those at the offsets, and `lowest` the lowest that is called."""
        table = np.full((2, 2 * self._width), np.nan)
        table[:, self._cells] = counts_at(self._truth.counts, self.offsets), scores
        reads, drawn = table.reshape(2, 2, -1)
        return Locus(self._contig, self._start, reads, drawn, lowest)

    def picked(self, pieces: Iterable[Array]) -> Locus:
        """`pieces` are a submission's levels, in order."""
        reads, ranked = self._truth.counts, self._truth.ranked
        counted = GroupHistograms(reads.length, reads.offsets, reads.values, ranked.at(reads.offsets), 0, {})
        scan(pieces, ranked, [counted, picked := ScoresAt(self.offsets)])
        return self.locus(picked.scores, lowest_call(counted.histogram(), counted.is_selected.sum()))


def named_window(truth: Truth, locus: str) -> LocusWindow:
    """`locus` is as genome browsers write it: from 1, with the last base included."""
    if not (match := re.fullmatch(rf"(.+):{_NUMBER}(?:-{_NUMBER})?", "".join(locus.split()))):
        raise InputError(f"A locus is CONTIG:FIRST-LAST or CONTIG:POSITION, counting from 1, not {locus!r}.")
    contig, flank = match[1], 0 if match[3] else FLANK
    first, last = (int(number.replace(",", "")) for number in (match[2], match[3] or match[2]))
    if not 1 <= first <= last < first + MAX_BASES:
        raise InputError(f"{locus}: a locus ascends, counts from 1, and has at most {MAX_BASES} bases.")
    check_contigs([contig], truth.template.contigs, f"the test part of {truth.public.id}")
    window = LocusWindow(truth, Sites(truth.template), contig, max(first - 1 - flank, 0), last + flank)
    if not len(window.offsets):
        if not window.is_in_template:
            raise InputError(f"No base of {locus} is in the test part of {truth.public.id}.")
        hint = "" if truth.phase == "whole" else " The phase 'whole' shows both halves."
        raise InputError(f"No base of {locus} is scored in the phase {truth.phase!r}.{hint}")
    return window
