"""A quicker way through a clean file of counts, which skips its runs of zeros eight bytes at a time.

Over 99% of a truth's lines are `0`. Seen as 64-bit words, a stretch of them is one word repeated, so NumPy
can cut it out before any line is parsed. Each count's offset is then its line in what is left, plus the
lines cut out before it. A file with anything unusual is left to the general reader, which explains faults.
"""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.spans import outside, ranges
from epic_bench.storage.streams import open_bytes, read_ahead
from epic_bench.vectors.counts import Counts, read_counts
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.mask import Mask
from epic_bench.vectors.spelling import MAX_LINE_BYTES
from epic_bench.vectors.text import parse_block
from epic_bench.vectors.vector import Length, Vector

_WORD_BYTES = 8
_PLAIN_BYTES = b"0123456789.\n"
# Eight bytes of a run of zeros, wherever in a line they start, and how many lines they stand for.
_LINES_IN_ZERO_WORD = {
    int.from_bytes((line * _WORD_BYTES)[start : start + _WORD_BYTES], "little"): _WORD_BYTES // len(line)
    for line in (b"0\n", b"0.0\n")
    for start in range(len(line))
}


def read_secret_counts(path: Path, length: int, within: Mask | None) -> Counts:
    """The `length` counts of a truth's file, less any outside the mask `within`. Errors never quote it."""
    counts = _read_clean(path, length, within)
    if counts is None:
        return read_counts(Vector.of(path), Length(length), within=within, secret=True)
    return counts


def read_truth_counts(vector: Vector) -> Counts:
    """The counts of a vector of any kind and length, read the quick way if it is a clean text file."""
    source = vector.source
    # Only a file can be read a second time if it turns out not to be clean.
    if vector.kind == "txt" and isinstance(source, str) and not vector.is_stdin and Path(source).is_file():
        counts = _read_clean(Path(source), None, None)
        if counts is not None:
            return counts
    return read_counts(vector)


class _Squeezed(NamedTuple):
    """Text without its runs of zeros. Each run was cut at a byte of it, and took a number of lines."""

    text: bytes
    cut_bytes: Array
    cut_lines: Array


def _squeezed(text: bytes) -> _Squeezed:
    """Cuts each run of `0` or `0.0` lines short, by whole words of eight bytes."""
    words = np.frombuffer(text, "<u8", len(text) // _WORD_BYTES)
    changes = np.flatnonzero(words[1:] != words[:-1]) + 1
    run_edges = np.r_[0, changes, len(words)]
    # A run keeps its first and last word, which may belong to other lines.
    runs = np.column_stack([run_edges[:-1] + 1, run_edges[1:] - 1])
    runs = runs[runs[:, 0] < runs[:, 1]]

    repeated_words = words[runs[:, 0]]
    lines_per_word = np.zeros(len(runs), np.int64)
    for zero_word, lines in _LINES_IN_ZERO_WORD.items():
        lines_per_word[repeated_words == np.uint64(zero_word)] = lines
    is_zeros = lines_per_word > 0
    cuts = runs[is_zeros]
    cut_words = cuts[:, 1] - cuts[:, 0]

    kept = outside(cuts, len(words))
    kept_words = words[ranges(kept[:, 0], kept[:, 1] - kept[:, 0])]
    return _Squeezed(
        text=kept_words.tobytes() + text[words.nbytes :],
        cut_bytes=(cuts[:, 1] - np.cumsum(cut_words)) * _WORD_BYTES,
        cut_lines=cut_words * lines_per_word[is_zeros],
    )


def _lines_cut_before(lines: Array, text: bytes, cut_bytes: Array, cut_lines: Array) -> Array:
    """For each of these lines of a squeezed text, how many lines were cut out ahead of it."""
    line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    line_of_cut = line_ends.searchsorted(cut_bytes)
    lines_cut_so_far = np.r_[0, np.cumsum(cut_lines)]
    return np.asarray(lines_cut_so_far[line_of_cut.searchsorted(lines)])


def _read_clean(path: Path, length: int | None, within: Mask | None) -> Counts | None:
    """The counts of a file of plain numbers, or None if it has anything else, or not `length` lines."""
    fault_log = FaultLog(secret=True)
    offsets = []
    values = []
    lines_done = 0
    unfinished_line = b""
    with open_bytes(path) as stream, closing(read_ahead(stream)) as pieces:
        for piece in pieces:
            squeezed = _squeezed(piece)
            cut_bytes = squeezed.cut_bytes + len(unfinished_line)
            joined = unfinished_line + squeezed.text
            end = joined.rfind(b"\n") + 1
            text = joined[:end]
            unfinished_line = joined[end:]
            has_other_bytes = bool(text.translate(None, delete=_PLAIN_BYTES))
            if not text or has_other_bytes or len(unfinished_line) > MAX_LINE_BYTES:
                return None

            chunk = parse_block(text, 0, 1, path.name, fault_log)
            lines, counts = chunk.nonzero()
            places = lines_done + lines + _lines_cut_before(lines, text, cut_bytes, squeezed.cut_lines)
            lines_done += chunk.size + int(squeezed.cut_lines.sum())
            is_too_long = length is not None and lines_done > length
            if fault_log.errors or is_too_long:
                return None

            is_kept = slice(None) if within is None else within.at(places)
            offsets.append(places[is_kept])
            values.append(counts[is_kept])
    is_too_short = lines_done < (length or 1)
    if unfinished_line or is_too_short:
        return None
    return Counts(lines_done, np.concatenate(offsets), np.concatenate(values))
