"""Reads regions: named classes from a BED, or promoters and gene bodies from a GFF or GTF.

The format is detected from the file's rows, and not from its name.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.tracks.annotation import FEATURE_COLUMN, annotation_regions
from epic_bench.tracks.bed_regions import bed_regions
from epic_bench.tracks.contigs import match_contigs
from epic_bench.tracks.region_rows import RegionRow, Regions
from epic_bench.tracks.tables import (
    BED3,
    GFF,
    MAX_POSITION,
    Block,
    TableLayout,
    find_layout,
    line_blocks,
    parse_rows,
)

_START_OF_SEQUENCES = re.compile(r"##FASTA|>[^\t]*$")
_SEQUENCE_REGION = re.compile(r"\s*##sequence-region\s+(?P<contig>\S+)\s+1\s+(?P<length>\d+)\s*$")


@dataclass
class _FileContigs:
    """Facts about each contig of a regions file, by the file's own contig names. Filled in while reading.

    `last_ends` is the highest end coordinate of a row. `stated_lengths` and `circular` come from a GFF's
    `##sequence-region` lines, whole-contig rows and `Is_circular` attributes.
    """

    row_counts: Counter[str] = field(default_factory=Counter)
    last_ends: Counter[str] = field(default_factory=Counter)
    stated_lengths: dict[str, int] = field(default_factory=dict)
    circular: set[str] = field(default_factory=set)


def read_regions(
    path: Path, lengths: Mapping[str, int] | None = None, contigs: Iterable[str] = ()
) -> Regions:
    """The regions in a BED, GFF or GTF file, under the genome's names for the contigs.

    With the genome's contig `lengths`, a row past the end of a contig raises, unless the contig is circular.
    Without `lengths`, names are matched to `contigs`. With neither, the file's own names are kept. Rows on
    contigs that match none are left out.
    """
    seen = _FileContigs()
    layout, blocks = find_layout(path, [BED3, GFF], _before_sequences(line_blocks(path), seen))
    rows = _rows(path, layout, blocks, seen)
    regions = annotation_regions(path, rows) if layout is GFF else bed_regions(path, rows)

    genome = lengths or dict.fromkeys(contigs or seen.row_counts, MAX_POSITION)
    stated_lengths = seen.stated_lengths if lengths else {}
    genome_names = match_contigs(path, seen.row_counts, genome, stated_lengths, seen.last_ends)
    for name, contig in genome_names.items():
        if seen.last_ends[name] > genome[contig] and name not in seen.circular:
            raise InputError(
                f"{path}: a row on {name} reaches {seen.last_ends[name]}, past the contig's end at "
                f"{genome[contig]}. Is it from another assembly?"
            )
    renamed = {
        (class_name, genome_names[name], strand): spans
        for (class_name, name, strand), spans in regions.spans.items()
        if name in genome_names
    }
    return replace(regions, spans=renamed)


def _before_sequences(blocks: Iterator[Block], seen: _FileContigs) -> Iterator[Block]:
    """The blocks of lines before the FASTA section that may end a GFF.

    The contig lengths on `##sequence-region` lines are added to `seen.stated_lengths`.
    """
    for numbers, lines in blocks:
        for index, line in enumerate(lines):
            if _START_OF_SEQUENCES.match(line):
                yield numbers[:index], lines[:index]
                return
            stated = _SEQUENCE_REGION.match(line)
            if stated:
                seen.stated_lengths[stated["contig"]] = int(stated["length"])
        yield numbers, lines


def _rows(
    path: Path, layout: TableLayout, blocks: Iterator[Block], seen: _FileContigs
) -> Iterator[RegionRow]:
    """The file's rows one by one. Each row also updates the facts about its contig in `seen`."""
    for parsed in parse_rows(path, layout, blocks):
        for (number, start, end, _), line in zip(parsed.records.tolist(), parsed.lines, strict=True):
            fields = line.split("\t")
            contig = fields[0]
            seen.row_counts[contig] += 1
            # Ensembl and NCBI each give a contig a row of its own, which tells its length.
            if (
                layout is GFF
                and start == 0
                and (fields[FEATURE_COLUMN] == "chromosome" or "gbkey=Src" in line)
            ):
                seen.stated_lengths[contig] = end
            else:
                seen.last_ends[contig] = max(seen.last_ends[contig], end)
            if "Is_circular=true" in line:
                seen.circular.add(contig)
            yield RegionRow(path, number, start, end, fields)
