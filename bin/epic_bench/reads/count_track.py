"""One sample's counts of 5' ends, as whole reads on single bases."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.reads.homer import tag_rows
from epic_bench.reads.normalised import common_factor
from epic_bench.scoring.spans import ranges
from epic_bench.tracks.tables import Rows
from epic_bench.tracks.track import Track, track_rows

# In real 5' ends, a run of equal counts is at most 1.1 bases long on average, and a peak is under 2 wide.
WIDE_RUN_BASES, WIDE_PEAK_BASES = 2, 8
FEW_BASES = 20  # So few may be alike by chance.

_NO_COUNT = "is not a count, and no factor gives whole reads back: %s. Give raw read counts, or the BAM."


def count_rows(path: Path, stated_lengths: dict[str, int]) -> Iterator[Rows]:
    """The rows of a track of counts, or of one of HOMER's tag directories."""
    return tag_rows(path) if path.is_dir() else track_rows(path, stated_lengths)


class CountTrack:
    """A track whose values are counts of reads, perhaps multiplied by a factor for each strand."""

    def __init__(self, track: Track) -> None:
        self.name = track.name
        self.by_strand = track.by_strand
        self.factors: dict[str, float] = {}

    def check_single_bases(self) -> None:
        """Bins and peaks give neighbouring bases one count, and deep coverage gives them similar ones."""
        bases, runs, area, climb = 0, 0, 0.0, 0.0
        for stored in self.by_strand.values():
            for _, records in stored:
                widths, values = records["end"] - records["start"], np.abs(records["value"])
                touches = records["start"][1:] == records["end"][:-1]
                steps = values - np.r_[0, values[:-1] * touches]
                bases, runs = bases + int(widths.sum()), runs + int(np.count_nonzero(steps))
                area, climb = area + widths @ values, climb + steps.clip(0).sum()
        if bases > FEW_BASES and (bases >= WIDE_RUN_BASES * runs or area >= WIDE_PEAK_BASES * climb):
            raise InputError(
                f"{self.name}: these are not single-base 5' ends. A read spans about {area / climb:.0f} "
                "bases, as in bins, peaks or the coverage of whole reads, and each of those bases would "
                "become a positive. Count each read at its first base alone, as "
                "`bedtools genomecov -5 -bg -strand +` does for the plus strand."
            )

    def undo_normalisation(self) -> None:
        """Finds the `factors` of the strands whose counts were multiplied. deepTools has one for each."""
        for strand, stored in self.by_strand.items():
            batches = (np.unique(np.abs(records["value"])) for _, records in stored)
            values = np.unique(np.concatenate([[], *batches]))
            fractions = sum(np.count_nonzero(records["value"] % 1) for _, records in stored)
            rows = stored.row_counts().total()
            if not fractions and (1 in values or rows <= FEW_BASES):
                continue
            try:
                # A factor near a whole number leaves most rows whole too, and the smallest among them.
                if 0 < fractions < rows / 4 and values[0] % 1:
                    raise ValueError("most rows are whole, as when a read that maps twice counts half")
                self.factors[strand] = common_factor(values)
            except ValueError as reason:
                for contig, records in stored:
                    stored.refuse(contig, records[records["value"] % 1 != 0], _NO_COUNT % reason)

    def counts(self, contig: str, strand: str) -> tuple[Array, Array]:
        """Every position that the rows cover, ascending, and its reads."""
        records = self.by_strand[strand].records(contig)
        widths, reads = (
            records["end"] - records["start"],
            np.abs(records["value"]) / self.factors.get(strand, 1),
        )
        return ranges(records["start"], widths), np.repeat(np.rint(reads), widths)
