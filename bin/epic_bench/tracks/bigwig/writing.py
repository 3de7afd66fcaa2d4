"""Writes a bigWig in one pass over its rows.

A *section* is a block of rows on one contig. A browser that zooms out reads a *zoom level* in place of the
rows. A level has a *summary* for each bin: the covered bases, minimum, maximum, sum and sum of squares. While
the rows are written, the finest level's summaries go to a scratch file. Each coarser level is then made from
the level before, four bins at a time.
"""

import struct
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.storage.outputs import writing
from epic_bench.storage.store import Store, scratch
from epic_bench.tracks.bigwig import layout
from epic_bench.tracks.bigwig.trees import DataBlock, packed, write_contigs, write_indexed

LONGEST_CONTIG = 2**32 - 1  # Lengths and positions have 32 bits.
SECTION_ROWS = 1024

_VERSION = 4
_ZOOM_FACTOR = 4
_ZOOM_BASES = [64 * _ZOOM_FACTOR**level for level in range(10)]

_PLACE_FIELDS = [("contig", "<u4"), ("start", "<u4"), ("end", "<u4"), ("bases", "<u4")]
_STATISTICS = ("min", "max", "sum", "squares")
# A summary is computed in double precision, and written in single.
_SUMMARY = np.dtype(_PLACE_FIELDS + [(name, "f8") for name in _STATISTICS])
_WRITTEN_SUMMARY = np.dtype(_PLACE_FIELDS + [(name, "<f4") for name in _STATISTICS])
_HOW_TO_JOIN = {"bases": np.add, "min": np.minimum, "max": np.maximum, "sum": np.add, "squares": np.add}
_WRITTEN_ROW = np.dtype(layout.ROW_FIELDS[layout.BEDGRAPH_KIND]).newbyteorder("<")

# Room is left for the header of every zoom level, since it is not yet known which are worth writing.
_ZOOM_HEADERS_AT = struct.calcsize("<" + layout.HEADER)
_TOTAL_SUMMARY_AT = _ZOOM_HEADERS_AT + len(_ZOOM_BASES) * struct.calcsize("<" + layout.ZOOM_HEADER)
# Readers find each part by its offset in the header, so they pass over a note that stands between two.
NOTE_OFFSET = _TOTAL_SUMMARY_AT + struct.calcsize("<" + layout.TOTAL_SUMMARY)


class Runs(NamedTuple):
    """Rows on one contig, 0-based and half-open."""

    contig: str
    starts: Array
    ends: Array
    values: Array


def write_bigwig(path: Path, lengths: Mapping[str, int], batches: Iterable[Runs], note: bytes = b"") -> None:
    """Writes rows that come sorted by contig name and position, on contigs of these `lengths`.

    There must be at least one row. The bytes of `note` go to `NOTE_OFFSET`, which other programs ignore.
    """
    contig_numbers = {name: number for number, name in enumerate(sorted(lengths))}
    with scratch(_SUMMARY, path.parent) as summaries, writing(str(path)), path.open("wb") as file:
        file.write(bytes(NOTE_OFFSET) + note)
        contigs_at = file.tell()
        write_contigs(file, lengths)
        rows_at = file.tell()
        file.write(packed("Q", 0))
        section_count, index_at = write_indexed(file, _sections(batches, contig_numbers, summaries))
        zoom_headers, total_summary = _write_zoom_levels(file, summaries, section_count * SECTION_ROWS)
        file.write(layout.LITTLE_ENDIAN_MAGIC)

        # The headers, the total summary and the section count are known only now, so they are filled in last.
        file.seek(0)
        file.write(_header(len(zoom_headers), contigs_at, rows_at, index_at))
        file.writelines(zoom_headers)
        file.seek(_TOTAL_SUMMARY_AT)
        file.write(total_summary)
        file.seek(rows_at)
        file.write(packed("Q", section_count))


def _header(zoom_levels: int, contigs_at: int, rows_at: int, index_at: int) -> bytes:
    """The first bytes of the file, which give the offsets of its parts."""
    largest_block = SECTION_ROWS * _WRITTEN_SUMMARY.itemsize
    offsets = (contigs_at, rows_at, index_at, _TOTAL_SUMMARY_AT)
    return packed(layout.HEADER, layout.LITTLE_ENDIAN_MAGIC, _VERSION, zoom_levels, *offsets, largest_block)


def _sections(
    batches: Iterable[Runs], contig_numbers: Mapping[str, int], summaries: Store
) -> Iterator[DataBlock]:
    """The rows as uncompressed sections. Also appends the finest zoom level's summaries to `summaries`."""
    for runs in batches:
        contig = contig_numbers[runs.contig]
        summaries.append(_joined_by_bin(_summary_of_each_row(runs, contig), _ZOOM_BASES[0]))
        rows = np.empty(len(runs.values), _WRITTEN_ROW)
        rows["start"] = runs.starts
        rows["end"] = runs.ends
        rows["value"] = runs.values
        for first in range(0, len(rows), SECTION_ROWS):
            section = rows[first : first + SECTION_ROWS]
            start = section["start"][0]
            end = section["end"][-1]
            header = packed(
                layout.SECTION_HEADER, contig, start, end, 0, 0, layout.BEDGRAPH_KIND, len(section)
            )
            yield DataBlock((contig, start, contig, end), header + section.tobytes())


def _summary_of_each_row(runs: Runs, contig: int) -> dict[str, Array]:
    """Each row as a summary of its own, as a dict of arrays with the fields of `_SUMMARY`."""
    bases = runs.ends - runs.starts
    sums = bases * runs.values.astype(np.float64)
    return {
        "contig": np.full(len(bases), contig),
        "start": runs.starts,
        "end": runs.ends,
        "bases": bases,
        "min": runs.values,
        "max": runs.values,
        "sum": sums,
        "squares": sums * runs.values,
    }


def _joined_by_bin(summaries: Any, bin_bases: int) -> Array:
    """Merges the `summaries` that start in the same bin of `bin_bases` bases, and returns the merged records.

    `summaries` is a structured array or a dict of arrays, in genome order. A summary that is at least as wide
    as a bin is neither merged nor cut, which loses nothing if it is of a single row.
    """
    contigs = summaries["contig"]
    starts = summaries["start"]
    ends = summaries["end"]
    bins = starts // bin_bases
    is_in_new_bin = (contigs[1:] != contigs[:-1]) | (bins[1:] != bins[:-1])
    is_wide = ends[1:] - starts[1:] >= bin_bases
    # The indices of the first and of the last summary in each group that is merged.
    firsts = np.flatnonzero(np.append(True, is_in_new_bin | is_wide))
    lasts = np.append(firsts[1:], len(ends)) - 1

    joined = np.empty(len(firsts), _SUMMARY)
    joined["contig"] = contigs[firsts]
    joined["start"] = starts[firsts]
    joined["end"] = ends[lasts]
    for name, join in _HOW_TO_JOIN.items():
        joined[name] = join.reduceat(summaries[name], firsts)
    return joined


def _write_zoom_levels(file: IO[bytes], summaries: Store, row_count: int) -> tuple[list[bytes], bytes]:
    """Writes the zoom levels, and returns their packed headers and the packed total summary.

    `summaries` starts out with the finest level, and each coarser level is appended to it. A level is written
    only if it has at most half as many entries as the last written level, since otherwise it would save a
    browser nothing. Until a level is written, the comparison is with `row_count`.
    """
    headers = []
    last_written_count = row_count
    level_start = 0
    for bin_bases in _ZOOM_BASES:
        level_stop = len(summaries)
        count = level_stop - level_start
        if count <= last_written_count / 2:
            level_at = file.tell()
            file.write(packed("I", count))
            blocks = map(_zoom_block, summaries.pieces(level_start, level_stop, SECTION_ROWS))
            _, index_at = write_indexed(file, blocks)
            headers.append(packed(layout.ZOOM_HEADER, bin_bases, level_at, index_at))
            last_written_count = count
        for piece in summaries.pieces(level_start, level_stop):
            summaries.append(_joined_by_bin(piece, _ZOOM_FACTOR * bin_bases))
        level_start = level_stop
    return headers, _total_summary(summaries.read(level_start, len(summaries)))


def _zoom_block(summaries: Array) -> DataBlock:
    """The summaries as one block of a zoom level, in single precision."""
    with np.errstate(over="ignore"):  # A sum of squares may be too large for single precision.
        content = summaries.astype(_WRITTEN_SUMMARY).tobytes()
    first = summaries[0]
    last = summaries[-1]
    return DataBlock((first["contig"], first["start"], last["contig"], last["end"]), content)


def _total_summary(summaries: Array) -> bytes:
    """The packed summary of the whole file, from the summaries of one level."""
    return packed(
        layout.TOTAL_SUMMARY,
        summaries["bases"].sum(),
        summaries["min"].min(),
        summaries["max"].max(),
        summaries["sum"].sum(),
        summaries["squares"].sum(),
    )
