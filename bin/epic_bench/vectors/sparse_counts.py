"""A quicker way through a clean file of counts, which skips its runs of zeros eight bytes at a time."""

from contextlib import closing
from pathlib import Path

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

_WORD = 8
_PLAIN = b"0123456789.\n"
# Eight bytes of a run of zeros, wherever in a line they start, and the lines that they stand for.
_ZERO_WORDS = {
    int.from_bytes((line * _WORD)[start:][:_WORD], "little"): _WORD // len(line)
    for line in (b"0\n", b"0.0\n")
    for start in range(len(line))
}


def read_secret_counts(path: Path, length: int, within: Mask | None) -> Counts:
    """Gives what `read_counts` gives, and leaves any file that is not plain and right to it."""
    return _read_clean(path, length, within) or read_counts(
        Vector.of(path), Length(length), within=within, secret=True
    )


def read_truth_counts(vector: Vector) -> Counts:
    """The same for a vector of any kind and length. Only a file can be read again if it is not plain."""
    source = vector.source
    is_file = (
        vector.kind == "txt" and isinstance(source, str) and not vector.is_stdin and Path(source).is_file()
    )
    return (is_file and _read_clean(Path(str(source)), None, None)) or read_counts(vector)


def _squeezed(text: bytes) -> tuple[bytes, Array, Array]:
    """The text with each run of zeros cut short, and for each cut its byte there and the lines it took."""
    words = np.frombuffer(text, "<u8", len(text) // _WORD)
    edges = np.r_[0, np.flatnonzero(words[1:] != words[:-1]) + 1, len(words)]
    # A run keeps its first and last word, which may belong to other lines.
    runs = np.column_stack([edges[:-1] + 1, edges[1:] - 1])
    runs = runs[runs[:, 0] < runs[:, 1]]
    lines = (words[runs[:, :1]] == np.array([*_ZERO_WORDS], "<u8")) @ np.array([*_ZERO_WORDS.values()])
    runs, lines = runs[lines > 0], lines[lines > 0]
    kept, sizes = outside(runs, len(words)), runs[:, 1] - runs[:, 0]
    rest = words[ranges(kept[:, 0], kept[:, 1] - kept[:, 0])].tobytes() + text[words.nbytes :]
    return rest, (runs[:, 1] - np.cumsum(sizes)) * _WORD, sizes * lines


def _read_clean(path: Path, length: int | None, within: Mask | None) -> Counts | None:
    offsets, values, done, rest, fault_log = [], [], 0, b"", FaultLog(secret=True)
    with open_bytes(path) as stream, closing(read_ahead(stream)) as pieces:
        for piece in pieces:
            text, cuts, skipped = _squeezed(piece)
            cuts, text = cuts + len(rest), rest + text
            end = text.rfind(b"\n") + 1
            text, rest = text[:end], text[end:]
            if not text or len(rest) > MAX_LINE_BYTES or text.translate(None, _PLAIN):
                return None
            chunk = parse_block(text, 0, 1, path.name, fault_log)
            indices, counts = chunk.nonzero()
            cut_lines = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")).searchsorted(cuts)
            places = done + indices + np.r_[0, np.cumsum(skipped)][cut_lines.searchsorted(indices)]
            done += chunk.size + int(skipped.sum())
            if fault_log.errors or done > (length or done):
                return None
            is_kept = slice(None) if within is None else within.at(places)
            offsets.append(places[is_kept])
            values.append(counts[is_kept])
    if rest or done < (length or 1):
        return None
    return Counts(done, np.concatenate(offsets), np.concatenate(values))
