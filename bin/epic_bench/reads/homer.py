"""HOMER's tag directories: a file of sites for each contig, and a summary of them in `tagInfo.txt`.

A site has a row for each length of its reads. Each mate of a pair weighs half a read.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from epic_bench.errors import InputError, option
from epic_bench.reads.site_counts import CONTIG_STEP, MINUS_BIT, SiteCounts, contig_numbers, site_rows, summed
from epic_bench.storage.streams import open_text
from epic_bench.tracks.tables import TAGS, Block, Rows, line_blocks, parse_rows

# A row of `tagInfo.txt`: a name, a number of sites and a number of reads. The first such row is for the whole
# genome, and each further row for one contig.
_TOTALS_ROW = re.compile(r"^([^\t\n]+)\t\d+\t(\d+\.?\d*)\s*$", re.MULTILINE)
_COMMAND_ROW = re.compile(r"^cmd=(.*)", re.MULTILINE)

# HOMER rounds each row that it writes, so their sum may miss its own total a little.
_ROUNDING_READS = 1
_ROUNDING_SHARE = 0.001


@dataclass(frozen=True)
class _Summary:
    """What `tagInfo.txt` records.

    `command` has the words of the `makeTagDirectory` command. `reads` is the total number of reads, or None
    if the file gives no total, and `contig_reads` has the number on each contig.
    """

    command: list[str]
    reads: float | None
    contig_reads: dict[str, float]

    def value_of(self, flag: str) -> str | None:
        """The word after this flag in the command, or None if the flag was not given."""
        return dict(pairwise(self.command)).get(flag)

    @property
    def is_pooled(self) -> bool:
        """Whether the directory was merged from other tag directories (-d) or tag files (-t).

        The commands that made those inputs are not recorded.
        """
        return "-d" in self.command or "-t" in self.command

    @property
    def has_one_mate(self) -> bool:
        """Whether the directory is known to hold one mate of each pair, by -read1 or -read2.

        False for a pooled directory, because HOMER does not apply those flags to the tags that it pools.
        """
        return ("-read1" in self.command or "-read2" in self.command) and not self.is_pooled


def _read_summary(folder: Path) -> _Summary:
    """The contents of the directory's `tagInfo.txt`, or an empty summary if that file is missing."""
    text = ""
    file = folder / "tagInfo.txt"
    if file.exists():
        with open_text(file) as stream:
            text = stream.read()
    command = _COMMAND_ROW.search(text)
    totals = [(name, float(reads)) for name, reads in _TOTALS_ROW.findall(text)]
    return _Summary(
        command=command[1].split() if command else [],
        reads=totals[0][1] if totals else None,
        contig_reads=dict(totals[1:]),
    )


def _check_not_capped(folder: Path, summary: _Summary) -> None:
    """Raises if `-tbp` capped the reads per base when the directory was made. `-tbp 0` means no cap."""
    cap = summary.value_of("-tbp")
    if cap and cap.strip("0."):
        raise InputError(
            f"{folder} was made with `-tbp {cap}`, so its counts are capped, and strong sites look like weak "
            "ones. Run `makeTagDirectory` without -tbp, or give the BAM."
        )


def _check_fractions_allowed(folder: Path, summary: _Summary, as_given: bool) -> None:
    """For a directory with fractional counts: raises unless it holds only one mate of each pair.

    The recorded command decides. If there is none, or the directory is pooled, `as_given` decides.
    """
    if summary.has_one_mate:
        return
    problem = (
        f"{folder} has fractions of reads. HOMER counts each mate of a pair as half a read, but only one "
        "marks the start."
    )
    if summary.command and not summary.is_pooled:
        raise InputError(
            f"{problem} Run `makeTagDirectory` with -read1 or -read2 and no normalisation, or give the BAM."
        )
    if as_given:
        return
    if summary.is_pooled:
        reason = "Pooling loses the record of -read1 or -read2, so give its parts, each as a replicate."
    else:
        reason = "It has no tagInfo.txt that records -read1 or -read2, so copy that too, or give the BAM."
    raise InputError(f"{problem} {reason} If it does hold one mate only, give `{option('as_given', True)}`.")


def _check_total(folder: Path, where: str, found: float, stated: float) -> None:
    """Raises unless the number of reads `found` equals the number `stated`, within HOMER's rounding."""
    if not stated - _ROUNDING_READS <= found <= stated * (1 + _ROUNDING_SHARE) + _ROUNDING_READS:
        raise InputError(
            f"{folder} holds {found:.1f} reads {where}, but its tagInfo.txt says {stated:.1f}. Is a file "
            "missing, cut short or there twice? Copy the folder again."
        )


def _check_is_complete(folder: Path, summary: _Summary, contig_reads: Counter[str]) -> None:
    """Raises unless `contig_reads`, as counted in the tag files, match the totals in `tagInfo.txt`.

    The totals per contig are compared if there are any. Otherwise the genome's total is, unless it is missing
    or `-totalReads` replaced it with another number.
    """
    if summary.contig_reads:
        for contig in dict.fromkeys([*summary.contig_reads, *contig_reads]):
            _check_total(folder, f"on {contig}", contig_reads[contig], summary.contig_reads.get(contig, 0))
    elif summary.reads is not None and summary.value_of("-totalReads") is None:
        _check_total(folder, "in all", contig_reads.total(), summary.reads)


def _without_names(file: Path) -> Iterator[Block]:
    """Yields blocks of a tag file's lines without the first column, a read name that is usually empty."""
    for numbers, lines in line_blocks(file):
        yield numbers, [line.partition("\t")[2] or line for line in lines]


def _tag_files(folder: Path) -> list[Path]:
    """The folder's `*.tags.tsv` files, or else its gzipped ones. Raises if it has neither."""
    files = sorted(folder.glob("[!.]*.tags.tsv")) or sorted(folder.glob("[!.]*.tags.tsv.gz"))
    if not files:
        raise InputError(f"{folder} is a folder, but no tag directory of HOMER: it has no *.tags.tsv file.")
    return files


def tag_rows(folder: Path, as_given: bool) -> Iterator[Rows]:
    """The tag directory's read counts as batches of track rows, with one row for each site.

    With `as_given`, the user vouches that the directory holds one mate only, where HOMER left no record of
    it.
    """
    files = _tag_files(folder)
    summary = _read_summary(folder)
    _check_not_capped(folder, summary)
    contigs: dict[str, int] = {}

    def batches() -> Iterator[SiteCounts]:
        """Yields the files' sites, each packed into an integer, and their reads. Fills `contigs` too."""
        for file in files:
            for rows in parse_rows(file, TAGS, _without_names(file)):
                reads = rows.records["value"].copy()
                if np.any(reads % 1):
                    _check_fractions_allowed(folder, summary, as_given)
                numbers = np.array([contigs.setdefault(contig, len(contigs)) for contig in rows.contigs])
                strands = np.where(rows.strands == "-", MINUS_BIT, 0)
                yield SiteCounts(
                    numbers[rows.row_contigs] * CONTIG_STEP + strands + rows.records["start"], reads
                )

    counts = summed(batches())
    reads_by_number = np.bincount(contig_numbers(counts.sites), weights=counts.reads, minlength=len(contigs))
    _check_is_complete(folder, summary, Counter(dict(zip(contigs, reads_by_number.tolist(), strict=True))))
    return site_rows(counts, list(contigs))
