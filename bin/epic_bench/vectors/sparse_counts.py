"""A quicker reader for a text file of plain counts, which skips its runs of zeros eight bytes at a time.

Over 99% of the lines in a truth, the file of measured read counts, are `0`. Seen as 64-bit words, a run of
such lines is one word repeated, so NumPy can cut it out before any line is parsed. A count's offset in the
vector is then its line in the remaining text, plus the lines that were cut out before it. A file with
anything but digits, points and line feeds is left to the general `read_counts`, which explains faults.
"""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.spans import complement, ranges
from epic_bench.storage.streams import open_bytes, read_ahead
from epic_bench.vectors.counts import Counts, read_counts
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.mask import Mask
from epic_bench.vectors.spelling import MAX_LINE_BYTES
from epic_bench.vectors.text import parse_block
from epic_bench.vectors.vector import Length, Vector

_WORD_BYTES = 8
_PLAIN_BYTES = b"0123456789.\n"
# Each 64-bit word that can occur within a run of `0` or `0.0` lines, with the number of lines that it holds.
# A word may start at any byte of a line.
_LINES_IN_ZERO_WORD = {
    int.from_bytes((line * _WORD_BYTES)[start : start + _WORD_BYTES], "little"): _WORD_BYTES // len(line)
    for line in (b"0\n", b"0.0\n")
    for start in range(len(line))
}


def read_secret_counts(path: Path, length: int, within: Mask | None) -> Counts:
    """The counts in a truth's file of `length` values, without those outside the mask `within`.

    Errors never quote the file's content.
    """
    counts = _read_plain_counts(path, length, within)
    if counts is None:
        return read_counts(Vector.of(path), Length(length), within=within, secret=True)
    return counts


def read_counts_quickly(vector: Vector) -> Counts:
    """The counts of a vector of any kind and length. A text file is first tried with the quicker reader.

    Errors may quote the file. For a gold standard, use `read_secret_counts`.
    """
    source = vector.source
    # If the quicker reader gives up, the input is read again, which a pipe would not allow.
    if vector.kind == "txt" and isinstance(source, str) and not vector.is_stdin and Path(source).is_file():
        counts = _read_plain_counts(Path(source), None, None)
        if counts is not None:
            return counts
    return read_counts(vector)


class _CutText(NamedTuple):
    """A `text` from which runs of zero lines have been cut out.

    Cut i was made at the byte `cut_bytes[i]` of the remaining text, and removed `cut_lines[i]` lines.
    """

    text: bytes
    cut_bytes: Array
    cut_lines: Array


def _cut_zero_runs(text: bytes) -> _CutText:
    """The text with each run of `0` or `0.0` lines shortened by whole words of eight bytes."""
    words = np.frombuffer(text, "<u8", len(text) // _WORD_BYTES)
    changes = np.flatnonzero(words[1:] != words[:-1]) + 1
    run_edges = np.r_[0, changes, len(words)]
    # Each run of equal words, as a start and an end, without its first and last word. Those stay in the text,
    # since they may hold part of another line.
    runs = np.column_stack([run_edges[:-1] + 1, run_edges[1:] - 1])
    runs = runs[runs[:, 0] < runs[:, 1]]

    repeated_words = words[runs[:, 0]]
    lines_per_word = np.zeros(len(runs), np.int64)
    for zero_word, lines in _LINES_IN_ZERO_WORD.items():
        lines_per_word[repeated_words == np.uint64(zero_word)] = lines
    is_zeros = lines_per_word > 0
    cuts = runs[is_zeros]
    cut_words = cuts[:, 1] - cuts[:, 0]

    kept = complement(cuts, len(words))
    kept_words = words[ranges(kept[:, 0], kept[:, 1] - kept[:, 0])]
    return _CutText(
        text=kept_words.tobytes() + text[words.nbytes :],
        cut_bytes=(cuts[:, 1] - np.cumsum(cut_words)) * _WORD_BYTES,
        cut_lines=cut_words * lines_per_word[is_zeros],
    )


def _lines_cut_before(lines: Array, text: bytes, cut_bytes: Array, cut_lines: Array) -> Array:
    """For each of these line indices of the shortened `text`, how many lines were cut out before that line.

    `cut_bytes` and `cut_lines` say where each cut was made and how many lines it removed.
    """
    line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    line_of_cut = line_ends.searchsorted(cut_bytes)
    lines_cut_so_far = np.r_[0, np.cumsum(cut_lines)]
    return np.asarray(lines_cut_so_far[line_of_cut.searchsorted(lines)])


def _read_plain_counts(path: Path, length: int | None, within: Mask | None) -> Counts | None:
    """The counts of a file of plain numbers, without those outside the mask `within`.

    Returns None if the file is empty, has anything but plain numbers, lacks its last line feed, or does not
    have `length` lines. With a `length` of None, any number of lines will do.
    """
    fault_log = FaultLog(secret=True)
    offsets = []
    values = []
    lines_done = 0
    unfinished_line = b""
    with open_bytes(path) as stream, closing(read_ahead(stream)) as pieces:
        for piece in pieces:
            shortened = _cut_zero_runs(piece)
            cut_bytes = shortened.cut_bytes + len(unfinished_line)
            joined = unfinished_line + shortened.text
            end = joined.rfind(b"\n") + 1
            text = joined[:end]
            unfinished_line = joined[end:]
            has_other_bytes = bool(text.translate(None, delete=_PLAIN_BYTES))
            if not text or has_other_bytes or len(unfinished_line) > MAX_LINE_BYTES:
                return None

            chunk = parse_block(text, 0, 1, path.name, fault_log)
            lines, counts = chunk.nonzero()
            count_offsets = (
                lines_done + lines + _lines_cut_before(lines, text, cut_bytes, shortened.cut_lines)
            )
            lines_done += chunk.size + int(shortened.cut_lines.sum())
            is_too_long = length is not None and lines_done > length
            if fault_log.errors or is_too_long:
                return None

            is_kept = slice(None) if within is None else within.at(count_offsets)
            offsets.append(count_offsets[is_kept])
            values.append(counts[is_kept])
    is_too_short = lines_done < (length or 1)
    if unfinished_line or is_too_short:
        return None
    return Counts(lines_done, np.concatenate(offsets), np.concatenate(values))
