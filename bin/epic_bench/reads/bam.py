"""One end of each aligned read, from a BAM file in any order, through pysam."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from epic_bench import progress
from epic_bench.array_types import Array
from epic_bench.errors import InputError, option
from epic_bench.reads.site_counts import BATCH_SITES, CONTIG_STEP, MINUS_BIT, summed_rows
from epic_bench.scoring.cores import thread_count
from epic_bench.storage.streams import open_bytes
from epic_bench.tracks.contigs import match_contigs
from epic_bench.tracks.tables import BAM_MAGIC, Rows

MAX_SAMPLE = 30_000
_REVERSE, _SECOND_MATE = 0x10, 0x80
_NEVER_COUNTED = 0x4 | 0x100 | 0x200 | 0x800  # Unmapped, secondary, QC-failed and supplementary.


class ReadEnd(NamedTuple):
    """Where an assay has the RNA's first base."""

    read: int = 1
    end: int = 5
    antisense: bool = False

    def sites(self, records: Iterable[Any], min_mapq: int) -> list[int]:
        """Nearly all of a BAM's time is spent here, so each record is asked only for what it needs."""
        flags, wanted = _NEVER_COUNTED | _SECOND_MATE, _SECOND_MATE * (self.read == 2)
        rightmost = _REVERSE * (self.end == 5)
        left, right = (0, MINUS_BIT) if (self.end == 5) != self.antisense else (MINUS_BIT, 0)
        return [
            record.reference_id * CONTIG_STEP
            + (
                record.reference_end - 1 | right
                if flag & _REVERSE == rightmost
                else record.reference_start | left
            )
            for record in records
            if (flag := record.flag) & flags == wanted and record.mapping_quality >= min_mapq
        ]


class Bam:
    """Once its rows are read, it has a `sample` of records from all over the file, and their totals."""

    def __init__(self, path: Path, end: ReadEnd, min_mapq: int, lengths: Mapping[str, int]) -> None:
        self.path, self.end, self.min_mapq, self._lengths = path, end, min_mapq, lengths
        self.contig_numbers: dict[str, int] = {}
        self.sample: list[Any] = []
        self.counted = 0
        with open_bytes(path) as stream:
            if not path.is_file():
                raise InputError(
                    f"{path} is a pipe, in which a BAM that is cut short would pass. Give a file."
                )
            if stream.read(4) != BAM_MAGIC:  # htslib would fetch a CRAM's genome from the internet.
                raise InputError(f"{path} is no BAM file. `samtools view -b` makes one of SAM or CRAM.")

    def _batches(self, bam: Any, file: IO[bytes]) -> Iterator[tuple[Array, Array]]:
        sites: list[int] = []
        step, lengths = 1, np.array(bam.lengths, np.int64)
        with progress.counting(str(self.path), self.path.stat().st_size) as advance:
            done = 0
            for first in bam:
                self.sample.append(first)
                sites += self.end.sites(chain([first], islice(bam, step - 1)), self.min_mapq)
                if len(self.sample) == MAX_SAMPLE:  # An even step would miss one mate of neighbouring pairs.
                    self.sample, step = self.sample[::3], step * 3
                if len(sites) >= BATCH_SITES:
                    yield self._summed(sites, lengths)
                    advance(-done + (done := file.tell()))
        yield self._summed(sites, lengths)

    def _summed(self, sites: list[int], lengths: Array) -> tuple[Array, Array]:
        distinct, reads = np.unique(np.array(sites, np.int64), return_counts=True)
        if np.any(distinct < 0):
            raise ValueError("a mapped read has no position")
        is_inside = distinct % MINUS_BIT < lengths[distinct // CONTIG_STEP]  # BWA lets a read overhang.
        self.counted += int(reads[is_inside].sum())
        sites.clear()
        return distinct[is_inside], reads[is_inside]

    def rows(self, path: Path, stated_lengths: dict[str, int]) -> Iterator[Rows]:
        try:
            import pysam
        except ImportError as fault:
            raise InputError("Reading BAM needs pysam, which has no build for Windows. Use WSL.") from fault

        verbosity = pysam.set_verbosity(0)
        try:
            with path.open("rb") as file, pysam.AlignmentFile(file, threads=thread_count()) as bam:
                stated_lengths.update(zip(bam.references, bam.lengths, strict=True))
                names = match_contigs(path, dict.fromkeys(stated_lengths, 0), self._lengths, stated_lengths)
                self.contig_numbers = {contig: bam.get_tid(name) for name, contig in names.items()}
                yield from summed_rows(self._batches(bam, file), stated_lengths)
        except InputError:
            raise
        except (OSError, ValueError, TypeError) as fault:
            raise InputError(
                f"{path}: the BAM is cut short, damaged or not aligned ({fault}). Copy or align it again."
            ) from fault
        finally:
            pysam.set_verbosity(verbosity)
        if not self.counted:
            raise InputError(
                f"{path} has no aligned read that counts with `{option('read', self.end.read)}` and "
                f"`{option('min_mapq', self.min_mapq)}`. A single-end read is read 1."
            )
