"""HOMER's tag directories. A site has a row for each length of its reads."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.reads.site_counts import CONTIG_STEP, MINUS_BIT, summed_rows
from epic_bench.storage.streams import open_text
from epic_bench.tracks.tables import TAGS, Rows, line_blocks, parse_rows


def tag_rows(folder: Path) -> Iterator[Rows]:
    files = sorted(folder.glob("[!.]*.tags.tsv")) or sorted(folder.glob("[!.]*.tags.tsv.gz"))
    if not files:
        raise InputError(f"{folder} is a folder, but no tag directory of HOMER: it has no *.tags.tsv file.")
    summary = ""
    if (summary_file := folder / "tagInfo.txt").exists():
        with open_text(summary_file) as text:
            summary = text.read()
    is_one_mate = re.search(r"^cmd=.* -read[12]\b", summary, re.MULTILINE)
    contigs: dict[str, int] = {}

    def batches() -> Iterator[tuple[Array, Array]]:
        total = 0.0
        for file in files:
            # The first column is a name, and nearly always empty.
            blocks = (
                (at, [line.partition("\t")[2] or line for line in lines]) for at, lines in line_blocks(file)
            )
            for rows in parse_rows(file, TAGS, blocks):
                numbers = np.array([contigs.setdefault(contig, len(contigs)) for contig in rows.contigs])
                sites = numbers[rows.row_contigs] * CONTIG_STEP + (rows.strands == "-") * MINUS_BIT
                total += (reads := rows.records["value"].copy()).sum()
                if not is_one_mate and np.any(reads % 1):
                    raise InputError(
                        f"{file} has fractions of reads. HOMER counts each mate of a pair as half a read, "
                        "but only one marks the start. Run `makeTagDirectory` with -read1 or -read2 and no "
                        "normalisation, or give the BAM."
                    )
                yield sites + rows.records["start"], reads
        stated = re.search(r"^genome\S*\t\d+\t(\d+\.?\d*)", summary, re.MULTILINE)
        if stated and not float(stated[1]) - 1 <= total <= 1.001 * float(stated[1]) + 1:
            raise InputError(
                f"{folder} holds {total:.0f} reads, but its tagInfo.txt says {stated[1]}. Is a file "
                "missing, or there twice? Copy the folder again."
            )

    return summed_rows(batches(), contigs)
