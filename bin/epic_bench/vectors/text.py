"""Text vectors, one value per line, read a cache-sized block at a time."""

import codecs
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.streams import is_gzipped, open_bytes, read_ahead
from epic_bench.vectors.chunk import Chunk, is_level, nearest_levels
from epic_bench.vectors.fast_parser import NONE, parse_bits, parse_words, split_common
from epic_bench.vectors.faults import Fault, FaultLog, Place
from epic_bench.vectors.spelling import (
    BINARY,
    BLANK,
    COLUMNS,
    HEADER,
    MAX_LINE_BYTES,
    UNREADABLE,
    looks_like_header,
    name_fault,
    parse_lines,
)

BLOCK_BYTES = 1 << 18
MAX_LAST_BLANKS = 10_000_000
MAX_UNREADABLE_LINES = 100_000

NOT_GZIPPED = Fault("the file is not gzipped", "Compress it with gzip.", is_error=False)
BOM = Fault("the file starts with a byte-order mark (BOM)", "Save it as UTF-8 without one.", is_error=False)
CARRIAGE_RETURNS = Fault("line ends are CRLF or CR", "End lines with LF alone.", is_error=False)
BLANK_END = Fault("a blank line at the end", "Remove it.", is_error=False)
GAVE_UP = Fault("reading stopped here", "The rest of the file was not checked.")


def whole_lines(stream: IO[bytes], name: str, fault_log: FaultLog) -> Generator[bytes, None, None]:
    """Whole lines that end in LF. An endless line is the last block, cut short."""
    rest = b""
    with closing(read_ahead(stream)) as pieces:
        for number, piece in enumerate(pieces):
            if number == 0 and piece.startswith(codecs.BOM_UTF8):
                fault_log.add(BOM, Place(name))
                piece = piece.removeprefix(codecs.BOM_UTF8)
            for start in range(0, len(piece), BLOCK_BYTES):
                block = rest + memoryview(piece)[start : start + BLOCK_BYTES]
                if b"\r" in block:
                    fault_log.add(CARRIAGE_RETURNS, Place(name), count=0)
                    # A last CR waits, since its LF may open the next block.
                    block = block.replace(b"\r\n", b"\n")
                    block = block[:-1].replace(b"\r", b"\n") + block[-1:]
                cut = block.rfind(b"\n") + 1
                rest = block[cut:]
                if len(rest) > MAX_LINE_BYTES + 1:
                    yield block + b"\n"
                    fault_log.add(GAVE_UP, Place(name))
                    return
                if cut:
                    yield block[:cut]
    if rest:
        yield rest.removesuffix(b"\r") + b"\n"


def parse_block(text: bytes, start: int, first_line: int, name: str, fault_log: FaultLog) -> Chunk:
    if (levels := parse_bits(text)) is not None:
        return Chunk(start, len(levels), levels, True, name, text=text, first_line=first_line)
    size, fill, at, lines = split_common(text) or (None, 0, None, text)
    data, odd = parse_words(lines) if lines else (NONE, NONE)
    are_levels = True
    faults: dict[Fault, Array] = {}
    if len(odd):
        values, faults = parse_lines(lines, odd, fault_log)
        if is_level(values).all():
            data[odd] = nearest_levels(values)
        else:
            data, are_levels = data / TOP_LEVEL, False
            data[odd] = values
    fill *= TOP_LEVEL if are_levels else 1
    chunk = Chunk(start, size or len(data), data, are_levels, name, at, fill, text, first_line)
    for fault, indices in faults.items():
        chunk.report(fault_log, fault, odd[indices] if at is None else at[odd[indices]])
    return chunk


def _split_header(text: bytes) -> tuple[bytes, bytes]:
    first, _, rest = text.partition(b"\n")
    is_table = name_fault(first) == name_fault(rest.partition(b"\n")[0]) == COLUMNS
    return (first, rest) if looks_like_header(first) and not is_table else (b"", text)


def _split_last_blanks(text: bytes) -> tuple[bytes, int]:
    if not text[-2:-1].isspace() and text != b"\n":
        return text, 0
    content = len(text.rstrip())
    cut = text.index(b"\n", content) + 1 if content else 0
    return text[:cut], text.count(b"\n", cut)


def read_text(path: str | Path, name: str, fault_log: FaultLog, expect_gzip: bool) -> Iterator[Chunk]:
    start, line, blanks = 0, 1, 0
    with open_bytes(path, name) as stream, closing(whole_lines(stream, name, fault_log)) as blocks:
        if expect_gzip and not is_gzipped(stream):
            fault_log.add(NOT_GZIPPED, Place(name))
        for text in blocks:
            if line == 1 and not blanks:
                if name_fault(text[:100].replace(b"\n", b" ")) == BINARY:
                    fault_log.first.clear()  # Its line ends and its packing are beside the point.
                    fault_log.add(BINARY, Place(name))
                    fault_log.raise_errors()
                header, text = _split_header(text)
                if header:
                    fault_log.add(HEADER, Place(name, 1, text=header))
                    line = 2
            text, last_blanks = _split_last_blanks(text)
            if blanks and (text or blanks > MAX_LAST_BLANKS):
                fault_log.add(BLANK, Place(name, line, offset=start), blanks)
                start, line, blanks = start + blanks, line + blanks, 0
            blanks += last_blanks
            if text:
                chunk = parse_block(text, start, line, name, fault_log)
                start, line = start + chunk.size, line + chunk.size
                yield chunk
            if fault_log.count(*UNREADABLE) > MAX_UNREADABLE_LINES:
                fault_log.add(GAVE_UP, Place(name, line - 1))
                break
    if GAVE_UP in fault_log.first:
        fault_log.raise_errors()
    if blanks:
        fault_log.add(BLANK_END, Place(name, line), blanks)
