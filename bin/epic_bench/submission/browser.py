"""A vector as BED6 or bigWig, for a genome browser. Equal neighbours share a row, and zeros have none."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.formats.bigwig import Run, write_bigwig
from epic_bench.formats.chunk import has_five_decimals
from epic_bench.formats.counts import shortest
from epic_bench.formats.store import Store, scratch
from epic_bench.formats.streams import replacing_together, write_lines
from epic_bench.formats.tracks import STRANDS
from epic_bench.scoring.tally import Array


def _runs(template: Template, store: Store, strand: int) -> Iterator[Run]:
    """Sorted by contig name and position, as bigWig needs."""
    for contig in sorted(template.contigs):
        for _, offset, positions in template.stretches(contig):
            start = strand * template.strand_length + offset
            values = store.read(start, start + len(positions))
            breaks = np.flatnonzero((np.diff(positions) != 1) | (values[1:] != values[:-1])) + 1
            firsts, lasts = np.append(0, breaks), np.append(breaks, len(values)) - 1
            firsts, lasts = firsts[values[firsts] != 0], lasts[values[firsts] != 0]
            columns = positions[firsts].tolist(), (positions[lasts] + 1).tolist(), values[firsts].tolist()
            yield from ((contig, *run) for run in zip(*columns, strict=True))


def _check_bigwig_can_hold(template: Template, store: Store) -> None:
    for rows in template.contig_rows.values():
        if np.any(template.starts[rows[1:]] < template.ends[rows[:-1]]):
            raise InputError(
                "bigWig needs a template whose rows ascend within each contig. Write BED instead."
            )
    for values in store.pieces(0, len(store)):
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        is_exact = (single == values) | (has_five_decimals(values) & (np.abs(values) <= 1))
        if not is_exact.all():
            raise InputError(
                f"bigWig's single precision would change {values[~is_exact][0]}. Write BED instead."
            )


def _write_bigwigs(challenge: Challenge, store: Store, output: Path) -> None:
    challenge.check_genome()
    _check_bigwig_can_hold(challenge.template, store)
    with replacing_together(files := output_files(output)) as unfinished:
        for strand, path in enumerate(unfinished):
            write_bigwig(
                path, challenge.contig_lengths, _runs(challenge.template, store, strand), files[strand]
            )


def _is_bigwig(path: Path) -> bool:
    return path.suffix.lower() in (".bw", ".bigwig")


def is_browser_file(path: Path) -> bool:
    return _is_bigwig(path) or path.name.lower().endswith((".bed", ".bed.gz"))


def output_files(output: Path) -> list[Path]:
    """bigWig has no strand, so `X.bw` becomes `X.plus.bw` and `X.minus.bw`."""
    if _is_bigwig(output):
        return [output.with_suffix(f".{strand}{output.suffix}") for strand in ("plus", "minus")]
    return [output]


def write_for_browser(challenge: Challenge, pieces: Iterable[Array], output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    with scratch(np.float64, output.parent) as store:
        for values in pieces:
            store.append(values)
        if _is_bigwig(output):
            _write_bigwigs(challenge, store, output)
            return
        rows = (
            f"{contig}\t{start}\t{end}\t.\t{shortest(value)}\t{sign}"
            for strand, sign in enumerate(STRANDS)
            for contig, start, end, value in _runs(challenge.template, store, strand)
        )
        write_lines(output, rows)
