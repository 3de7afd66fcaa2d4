"""The read counts and an entry's scores in a window of a contig, for plotting.

An offset is a position's index in a vector. The ranked positions are those that the phase scores. A level is
a submitted value times 100,000, as an integer.
"""

import re
from collections.abc import Iterable

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import check_contigs
from epic_bench.challenge.truth import Truth
from epic_bench.errors import InputError
from epic_bench.evaluation.context import counts_at
from epic_bench.evaluation.scan import scan
from epic_bench.evaluation.sites import MINUS_STRAND, PLUS_STRAND, Sites
from epic_bench.scoring.accumulators import GroupHistograms, ScoresAt
from epic_bench.scoring.result import Locus
from epic_bench.scoring.spans import ranges
from epic_bench.scoring.tally import lowest_call

# The bases that are shown on either side of a single position.
FLANK = 100
# In a wider picture, single bases could not be told apart.
MAX_BASES = 20_000

# Plain digits, or digits with commas between the thousands.
_NUMBER = r"\d{1,13}|\d{1,3}(?:,\d{3}){1,3}"
_LOCUS = re.compile(rf"(?P<contig>.+):(?P<first>{_NUMBER})(?:-(?P<last>{_NUMBER}))?")


class LocusWindow:
    """Both strands of a contig's bases from the 0-based `start` up to `end`.

    Attributes:
        offsets: The offsets of the window's ranked positions, in ascending order.
        is_in_template: Whether the template has any of the window's positions, ranked or not.
    """

    def __init__(self, truth: Truth, sites: Sites, contig: str, start: int, end: int) -> None:
        self._truth = truth
        self._contig = contig
        self._start = start
        self._width = end - start

        offsets = []
        # Where each offset goes in a row that has the window's plus strand and then its minus strand.
        cells = []
        for strand in (PLUS_STRAND, MINUS_STRAND):
            window_span = sites.spans(contig, strand, np.array([[start, end]]))
            offset_spans, first_coordinates = sites.find(window_span)
            sizes = offset_spans[:, 1] - offset_spans[:, 0]
            # A span's first cell is its distance from the window's start, plus one width on the minus strand.
            first_cells = first_coordinates - window_span[0, 0] + strand * self._width
            offsets.append(ranges(offset_spans[:, 0], sizes))
            cells.append(ranges(first_cells, sizes))

        all_offsets = np.concatenate(offsets)
        is_ranked = truth.ranked.at(all_offsets)
        self.is_in_template = len(all_offsets) > 0
        self.offsets = all_offsets[is_ranked]
        self._cells = np.concatenate(cells)[is_ranked]

    def by_strand_and_base(self, values: Array) -> Array:
        """Arranges one value for each of `offsets` in an array (strand, base), with NaN at unranked bases."""
        cells = np.full(2 * self._width, np.nan)
        cells[self._cells] = values
        return cells.reshape(2, self._width)

    def locus(self, scores: Array, lowest_called: float) -> Locus:
        """The window as a `Locus`, given the score at each of `offsets` and the lowest called score."""
        reads = counts_at(self._truth.counts, self.offsets)
        return Locus(
            self._contig,
            self._start,
            self.by_strand_and_base(reads),
            self.by_strand_and_base(scores),
            lowest_called,
        )

    def picked(self, levels: Iterable[Array]) -> Locus:
        """The window as a `Locus`, with its scores taken from all of a submission's `levels`.

        All levels are needed to find the lowest score that is called: among the top-scored positions, of
        which there are as many as positives.
        """
        reads = self._truth.counts
        is_ranked = self._truth.ranked.at(reads.offsets)
        histograms = GroupHistograms(reads.length, reads.offsets, reads.values, is_ranked, 0, {})
        in_window = ScoresAt(self.offsets)
        scan(levels, self._truth.ranked, [histograms, in_window])
        positives = int(np.count_nonzero(is_ranked))
        return self.locus(in_window.scores, lowest_call(histograms.histogram(), positives))


def _parse_locus(locus: str) -> tuple[str, int, int]:
    """The contig, the 0-based start and the exclusive end of `CONTIG:FIRST-LAST` or `CONTIG:POSITION`.

    A single position is widened by `FLANK` bases on either side.
    """
    match = _LOCUS.fullmatch("".join(locus.split()))
    if not match:
        raise InputError(f"A locus is CONTIG:FIRST-LAST or CONTIG:POSITION, counting from 1, not {locus!r}.")
    first = int(match["first"].replace(",", ""))
    last = int(match["last"].replace(",", "")) if match["last"] else first
    if not 1 <= first <= last < first + MAX_BASES:
        raise InputError(f"{locus}: a locus ascends, counts from 1, and has at most {MAX_BASES} bases.")
    flank = 0 if match["last"] else FLANK
    return match["contig"], max(first - 1 - flank, 0), last + flank


def named_window(truth: Truth, locus: str) -> LocusWindow:
    """The window of a locus that is written as in genome browsers: from 1, with the last base included.

    Raises if no base of the locus is ranked in the truth's phase.
    """
    contig, start, end = _parse_locus(locus)
    check_contigs([contig], truth.template.contigs, f"the test part of {truth.public.id}")
    window = LocusWindow(truth, Sites(truth.template), contig, start, end)
    if not window.is_in_template:
        raise InputError(f"No base of {locus} is in the test part of {truth.public.id}.")
    if not len(window.offsets):
        raise InputError(
            f"No base of {locus} is scored in the phase {truth.phase!r}. The phase 'whole' shows both halves."
        )
    return window
