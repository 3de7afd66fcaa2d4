"""A vector as BED6 or bigWig, for a genome browser. Equal neighbours share a row."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError, option
from epic_bench.opening.predictions import Predictions
from epic_bench.opening.score_tracks import ByStrand, forgotten
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.store import Store, scratch
from epic_bench.storage.streams import replacing_together, write_file
from epic_bench.tracks.bigwig import Runs, write_bigwig
from epic_bench.tracks.track import STRANDS
from epic_bench.vectors.chunk import is_level
from epic_bench.vectors.decimals import json_items, shortest

# So few that the work stays in the cache.
_VALUES_AT_ONCE, _ROWS_AT_ONCE = 1 << 15, 1 << 13

log = logging.getLogger(__name__)


class _StoredRuns:
    """Runs of one value. They come in template order, and leave by contig name."""

    def __init__(self, template: Template, store: Store, chunks: Iterable[Array], keep_zeros: bool) -> None:
        self._template, self._store = template, store
        self._listed, self._last_ends = ByStrand(), ByStrand()
        self._places: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
        # For each of the template's rows on both strands: its offset, and what turns an offset into a base.
        self._edges = np.append(template.on_both_strands(template.offsets[:-1]), template.length)
        self._shifts = np.tile(template.starts, 2) - self._edges[:-1]
        self._contig_edges = template.on_both_strands(template.contig_offsets[:-1])
        start, self.lowest = 0, 0.0
        for values in (each.astype(store.dtype["value"], copy=False) for each in chunks):
            self._add_chunk(start, values, start + np.flatnonzero((values != 0) | keep_zeros))
            start, self.lowest = start + len(values), values.min(initial=self.lowest)

    @property
    def needs_zeros(self) -> bool:
        """Read back, a base with no row would rank below negative scores, or its contig look forgotten."""
        if self._listed.total() == self._template.length:
            return False
        return self.lowest < 0 or bool(forgotten(self._listed, self._last_ends, self._template))

    def _add_chunk(self, start: int, values: Array, offsets: Array) -> None:
        edges = self._contig_edges[slice(*self._contig_edges.searchsorted((start, start + len(values))))]
        cuts = {*offsets.searchsorted(edges), *range(0, len(offsets), _VALUES_AT_ONCE), len(offsets)}
        for some in (offsets[first:last] for first, last in pairwise(sorted(cuts))):
            strand, offset = divmod(int(some[0]), self._template.strand_length)
            low, high = self._edges.searchsorted(some[[0, -1]], "right")
            widths = np.diff(some.searchsorted(self._edges[low - 1 : high + 1]))
            bases = some + self._shifts[low - 1 : high].repeat(widths)
            key = self._template.contig_at(offset)[0], STRANDS[strand]
            self._listed[key] += len(some)
            self._last_ends[key] = max(self._last_ends[key], int(bases.max()) + 1)
            self._add(self._places[key], bases, values[some - start])

    def _add(self, places: list[tuple[int, int]], bases: Array, values: Array) -> None:
        breaks = np.flatnonzero((np.diff(bases) != 1) | (values[1:] != values[:-1])) + 1
        firsts, lasts = np.append(0, breaks), np.append(breaks, len(values)) - 1
        runs = np.rec.fromarrays([bases[firsts], bases[lasts] + 1, values[firsts]], self._store.dtype)
        first = offset = len(self._store)
        if places and places[-1][1] == offset:
            first = places.pop()[0]
            # A run may go on from the last piece, so that the rows do not depend on where that ended.
            (before,) = self._store.read(offset - 1, offset)
            if (before["end"], before["value"]) == (bases[0], values[0]):
                runs["start"][0], offset = before["start"], offset - 1
        self._store.write(offset, runs)
        places.append((first, offset + len(runs)))

    def of(self, strand: str, sign: int) -> Iterator[Runs]:
        for contig in sorted(self._template.contigs):
            for place in self._places.get((contig, strand), ()):
                for runs in self._store.pieces(*place, _ROWS_AT_ONCE):
                    yield Runs(contig, runs["start"], runs["end"], sign * runs["value"] + 0)


def _in_single_precision(pieces: Iterable[Array]) -> Iterator[Array]:
    """Five decimals are not said to change, since they come back as they were."""
    changed = lost = 0
    for values in pieces:
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        is_changed = single != values
        exact, rounded = values[is_changed], single[is_changed]
        if len(too_large := exact[np.isinf(rounded)]):
            raise InputError(
                f"{too_large[0]} is too large for bigWig's single precision, which ends at 3.4e+38. "
                "Scale the values down, or write BED instead."
            )
        changed += int(np.count_nonzero(~is_level(np.abs(exact))))
        lost += int(np.count_nonzero(rounded == 0))
        yield single
    if changed:
        log.warning(
            "bigWig has single precision, so %d values were rounded to about seven digits.%s "
            "BED keeps every digit.",
            *(changed, f" {lost} of them were too small for it, and became 0." * bool(lost)),
        )


def _check_bigwig_can_hold(challenge: Challenge) -> None:
    challenge.check_genome()
    template = challenge.template
    for rows in template.contig_rows.values():
        if np.any(template.starts[rows[1:]] < template.ends[rows[:-1]]):
            raise InputError(
                "bigWig needs a template whose rows ascend within each contig. Write BED instead."
            )


def _bed_rows(runs: Runs, strand: str) -> bytes:
    head, tail = runs.contig.replace("%", "%%").encode() + b"\t", b"\t.\t%%b\t%b\n" % strand.encode()
    # `1,2,2,5` becomes a format with a slot for each value, with no step of Python for each row.
    places = np.frombuffer(json_items(np.column_stack([runs.starts, runs.ends]).ravel()), np.uint8).copy()
    places[np.flatnonzero(places == ord(","))[::2]] = ord("\t")
    return (head + places.tobytes().replace(b",", tail + head) + tail) % tuple(shortest(runs.values))


def _write_bed(path: Path, strands: Iterable[Iterable[Runs]]) -> None:
    with write_file(path) as stream:
        for strand, batches in zip(STRANDS, strands, strict=True):
            stream.writelines(_bed_rows(runs, strand) for runs in batches)


def _is_bigwig(path: Path) -> bool:
    return path.suffix.lower() in (".bw", ".bigwig")


def is_browser_file(path: Path) -> bool:
    return _is_bigwig(path) or path.name.lower().endswith((".bed", ".bed.gz"))


def output_files(output: Path) -> list[Path]:
    """bigWig has no strand, so `X.bw` becomes `X.plus.bw` and `X.minus.bw`."""
    if _is_bigwig(output):
        return [output.with_suffix(f".{strand}{output.suffix}") for strand in ("plus", "minus")]
    return [output]


def write_for_browser(predictions: Predictions, output: Path, *, negate_minus: bool = False) -> None:
    """Zeros have no rows, unless the track would not read back in the same order without them."""
    challenge, template = predictions.challenge, predictions.challenge.template
    if is_bigwig := _is_bigwig(output):
        _check_bigwig_can_hold(challenge)

    def chunks() -> Iterator[Array]:
        # A submission in single precision still has five decimals, and must keep them.
        return predictions.finite() if predictions.are_raw else (x / TOP_LEVEL for x in predictions.levels())

    base = np.min_scalar_type(template.ends.max())
    row = [("start", base), ("end", base), ("value", np.float32 if is_bigwig else np.float64)]
    output.parent.mkdir(parents=True, exist_ok=True)
    with scratch(row, output.parent) as store:
        checked = _in_single_precision(chunks()) if is_bigwig else chunks()
        stored = _StoredRuns(template, store, checked, keep_zeros=False)
        if stored.needs_zeros:
            stored = _StoredRuns(template, store, chunks(), keep_zeros=True)
        strands = stored.of("+", 1), stored.of("-", -1 if negate_minus else 1)
        if is_bigwig:
            with replacing_together(output_files(output)) as unfinished:
                for path, runs in zip(unfinished, strands, strict=True):
                    write_bigwig(path, challenge.contig_lengths, runs)
        else:
            _write_bed(output, strands)
    if negate_minus and stored.lowest < 0:
        log.warning(
            "Some values were negative already, so `%s` does not set the strands apart by their sign.",
            option("negate_minus"),
        )
