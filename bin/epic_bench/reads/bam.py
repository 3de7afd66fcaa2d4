"""Counts one end of each aligned read in a sorted or unsorted BAM file, through pysam.

A *site* is a contig, a strand and a position, packed into one integer. *Added Gs* are untemplated Gs that the
assay put before the RNA's first base.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import IO, Any

import numpy as np

from epic_bench import progress
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.errors import InputError, option
from epic_bench.reads.added_gs import AddedGs
from epic_bench.reads.end_check import check_end
from epic_bench.reads.read_end import ReadEnd, SiteFinder
from epic_bench.reads.reference import Reference
from epic_bench.reads.site_counts import BATCH_SITES, SiteCounts, site_rows, summed
from epic_bench.scoring.cores import thread_count
from epic_bench.storage.inputs import open_input
from epic_bench.storage.streams import open_bytes
from epic_bench.tracks.contigs import match_contigs
from epic_bench.tracks.tables import BAM_MAGIC, Rows

MIN_MAPQ = 10
MAX_SAMPLE = 30_000
# A sample that reaches `MAX_SAMPLE` records is thinned by this factor. The factor is odd, because an even one
# would always keep the same mate where mates are adjacent in the file.
_THINNING = 3


@dataclass(frozen=True)
class BamChoices:
    """Which reads count, and at which end.

    With `as_given`, added Gs are not clipped, and `end` is not checked against the genome's initiators.
    """

    end: ReadEnd
    min_mapq: int
    as_given: bool

    def check(self) -> None:
        """Raises if `end` is not a valid choice, or if `min_mapq` is not a number."""
        self.end.check()
        if not isinstance(self.min_mapq, Real):
            raise InputError(f"`min_mapq` is a number, not {self.min_mapq!r}.")


def check_is_bam(path: Path) -> None:
    """Raises unless `path` is a regular file that starts with BAM's magic bytes."""
    with open_bytes(path) as stream:
        if not path.is_file():
            raise InputError(f"{path} is a pipe, in which a BAM that is cut short would pass. Give a file.")
        # htslib would open a CRAM too, and fetch its genome from the internet.
        if stream.read(len(BAM_MAGIC)) != BAM_MAGIC:
            raise InputError(f"{path} is no BAM file. `samtools view -b` makes one of SAM or CRAM.")


@contextmanager
def _alignments(file: IO[bytes], path: Path) -> Iterator[Any]:
    """Yields a `pysam.AlignmentFile` for the open BAM, with htslib's own messages silenced.

    An `OSError`, `ValueError` or `TypeError` inside the `with` block becomes an `InputError` that names
    `path`.
    """
    try:
        import pysam
    except ImportError as fault:
        raise InputError("Reading BAM needs pysam, which has no build for Windows. Use WSL.") from fault

    verbosity = pysam.set_verbosity(0)
    try:
        with pysam.AlignmentFile(file, threads=thread_count()) as alignments:
            yield alignments
    except InputError:
        raise
    except (OSError, ValueError, TypeError) as fault:
        raise InputError(
            f"{path}: the BAM is cut short, damaged or not aligned ({fault}). Copy or align it again."
        ) from fault
    finally:
        pysam.set_verbosity(verbosity)


def _count_sites(sites: list[int]) -> SiteCounts:
    """The distinct sites, and how often each is in the list. Raises `ValueError` for a negative site."""
    distinct, reads = np.unique(np.array(sites, np.int64), return_counts=True)
    if np.any(distinct < 0):
        raise ValueError("a mapped read has no position")
    return SiteCounts(distinct, reads)


class Bam:
    """Counts the reads of one BAM file.

    Two attributes are set by iterating over `rows`. `contigs` has the genome's name for each contig that is
    in both the genome and the BAM's header. `note` tells the user how many reads were counted.
    """

    def __init__(self, path: Path, choices: BamChoices, genome: JoinedGenome) -> None:
        self.path = path
        self._choices = choices
        self._genome = genome
        self._sample: list[Any] = []
        self.contigs: set[str] = set()
        self.note = ""

    def rows(self, path: Path, stated_lengths: dict[str, int]) -> Iterator[Rows]:
        """Yields the read counts as batches of track rows, with one row for each site.

        Also fills `stated_lengths` with the contig lengths in the BAM's header. Unless `as_given`, it raises
        if another end of the reads has clearly more initiators than the chosen end.
        """
        with open_input(path) as file, _alignments(file, path) as alignments:
            stated_lengths.update(zip(alignments.references, alignments.lengths, strict=True))
            no_rows = dict.fromkeys(stated_lengths, 0)
            genome_names = match_contigs(path, no_rows, self._genome.lengths, stated_lengths)
            self.contigs = set(genome_names.values())
            reference = Reference(self._genome, stated_lengths, genome_names)
            counts = summed(self._batches(alignments, file, reference))
        counts = self._final_counts(counts, reference)
        if not self._choices.as_given:
            check_end(path, self._choices.end, self._sample, self._choices.min_mapq, reference)
        yield from site_rows(counts, list(stated_lengths))

    @property
    def _clips_added_gs(self) -> bool:
        return self._choices.end.is_upstream_end and not self._choices.as_given

    def _batches(self, alignments: Any, file: IO[bytes], reference: Reference) -> Iterator[SiteCounts]:
        """Yields the reads per site in batches. If added Gs are clipped, sites are marked with leading Gs.

        It also fills `_sample` with every `step`-th record, so that the sample covers the whole file. When
        the sample is full, it is thinned and `step` grows by the same factor.
        """
        added_gs = AddedGs(reference) if self._clips_added_gs else None
        finder = SiteFinder(self._choices.end, self._choices.min_mapq, reference.contigs, added_gs)
        sites: list[int] = []
        step = 1
        bytes_done = 0
        with progress.counting(str(self.path), self.path.stat().st_size) as advance:
            for sampled in alignments:
                self._sample.append(sampled)
                records = chain([sampled], islice(alignments, step - 1))
                sites += finder.sites(records)
                if len(self._sample) == MAX_SAMPLE:
                    self._sample = self._sample[::_THINNING]
                    step *= _THINNING
                if len(sites) >= BATCH_SITES:
                    yield _count_sites(sites)
                    sites = []
                    position = file.tell()
                    advance(position - bytes_done)
                    bytes_done = position
        yield _count_sites(sites)

    def _final_counts(self, marked: SiteCounts, reference: Reference) -> SiteCounts:
        """The `marked` counts, moved past added Gs and without the sites beyond a contig's end.

        Also sets `note`. Raises if no read is left.
        """
        sites, has_added_gs = AddedGs(reference).clipped(marked.sites)
        is_inside = reference.is_inside(sites)
        reads = int(marked.reads[is_inside].sum())
        if not reads:
            read = option("read", self._choices.end.read)
            min_mapq = option("min_mapq", self._choices.min_mapq)
            raise InputError(
                f"{self.path} has no aligned read that counts with `{read}` and `{min_mapq}`. A single-end "
                "read is read 1."
            )
        self.note = f"{self.path}: {reads} reads counted"
        if self._clips_added_gs and any(record.query_length for record in self._sample):
            share = marked.reads[is_inside & has_added_gs].sum() / reads
            self.note += f", {share:.1%} of them after an added G"
        elif self._clips_added_gs:
            self.note += "; it holds no bases, so an added G cannot be seen"
        return summed([SiteCounts(sites[is_inside], marked.reads[is_inside])])
