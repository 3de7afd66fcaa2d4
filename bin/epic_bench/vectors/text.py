"""Text vectors, one value per line, read in blocks of lines that fit the CPU's cache.

An offset is a value's index in the vector, and a level is a value times 100,000, as an integer.
"""

import codecs
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.streams import is_gzipped, open_bytes, read_ahead
from epic_bench.vectors.chunk import Chunk, is_level, nearest_levels
from epic_bench.vectors.fast_parser import EMPTY, MostlyCommon, parse_bits, parse_words, split_common
from epic_bench.vectors.faults import Fault, FaultLog, Place
from epic_bench.vectors.spelling import (
    BINARY,
    BLANK,
    COLUMNS,
    HEADER,
    MAX_LINE_BYTES,
    UNREADABLE,
    WEB_PAGE,
    is_web_page,
    looks_like_header,
    name_fault,
    parse_lines,
)

BLOCK_BYTES = 1 << 18
# Past about this many, blank lines in a row are an error even at the end of a file.
MAX_LAST_BLANKS = 10_000_000
MAX_UNREADABLE_LINES = 100_000

NOT_GZIPPED = Fault("the file is not gzipped", "Compress it with gzip.", is_error=False)
BOM = Fault("the file starts with a byte-order mark (BOM)", "Save it as UTF-8 without one.", is_error=False)
CARRIAGE_RETURNS = Fault("line ends are CRLF or CR", "End lines with LF alone.", is_error=False)
BLANK_END = Fault("a blank line at the end", "Remove it.", is_error=False)
GAVE_UP = Fault("reading stopped here", "The rest of the file was not checked.")


def _with_line_feeds(block: bytes) -> bytes:
    """The block with each CRLF and each lone CR replaced by LF.

    A CR in the last byte stays, since the next block may begin with its LF.
    """
    block = block.replace(b"\r\n", b"\n")
    return block[:-1].replace(b"\r", b"\n") + block[-1:]


def whole_lines(stream: IO[bytes], name: str, fault_log: FaultLog) -> Generator[bytes, None, None]:
    """Yields the stream in blocks of whole lines, each of which ends in LF, however the file ends them.

    A byte-order mark is dropped. That and CR line ends are logged as warnings. If a block ends in an
    unfinished line of more than `MAX_LINE_BYTES`, that line is yielded as far as it was read, `GAVE_UP` is
    logged, and reading stops.
    """
    unfinished_line = b""
    with closing(read_ahead(stream)) as pieces:
        for number, piece in enumerate(pieces):
            if number == 0 and piece.startswith(codecs.BOM_UTF8):
                fault_log.add(BOM, Place(name))
                piece = piece.removeprefix(codecs.BOM_UTF8)
            for start in range(0, len(piece), BLOCK_BYTES):
                block = unfinished_line + memoryview(piece)[start : start + BLOCK_BYTES]
                if b"\r" in block:
                    fault_log.add(CARRIAGE_RETURNS, Place(name), count=0)
                    block = _with_line_feeds(block)
                end = block.rfind(b"\n") + 1
                unfinished_line = block[end:]
                if len(unfinished_line) > MAX_LINE_BYTES + len(b"\r"):
                    yield block + b"\n"
                    fault_log.add(GAVE_UP, Place(name))
                    return
                if end:
                    yield block[:end]
    if unfinished_line:
        yield unfinished_line.removesuffix(b"\r") + b"\n"


def _parse_any(lines: bytes, fault_log: FaultLog) -> tuple[Array, bool, dict[Fault, Array]]:
    """Parses whole lines, and returns (data, whether the data are levels, the line indices with each fault).

    The data are levels if a submission may hold every value, and otherwise floats. The fast parser reads the
    lines that it can, and the general parser reads the rest.
    """
    if not lines:
        return EMPTY, True, {}
    levels, unread = parse_words(lines)
    if not len(unread):
        return levels, True, {}
    unread_values, faults_among_unread = parse_lines(lines, unread, fault_log)
    faults = {fault: unread[indices] for fault, indices in faults_among_unread.items()}
    if is_level(unread_values).all():
        levels[unread] = nearest_levels(unread_values)
        return levels, True, faults
    values = levels / TOP_LEVEL
    values[unread] = unread_values
    return values, False, faults


def _parse_sparse(
    split: MostlyCommon, text: bytes, start: int, first_line: int, name: str, fault_log: FaultLog
) -> Chunk:
    """The sparse chunk of a `text` whose lines mostly have one value. Only `split.other_lines` are parsed."""
    data, are_levels, faults = _parse_any(split.other_lines, fault_log)
    fill = split.common_value * TOP_LEVEL if are_levels else split.common_value
    chunk = Chunk(start, split.size, data, are_levels, name, split.other_indices, fill, text, first_line)
    for fault, indices in faults.items():
        chunk.report(fault_log, fault, split.other_indices[indices])
    return chunk


def parse_block(text: bytes, start: int, first_line: int, name: str, fault_log: FaultLog) -> Chunk:
    """The chunk of a `text` of whole lines. Their faults go to `fault_log`.

    The text begins at the offset `start` of the vector, and at line `first_line` of the file `name`.
    """
    bits = parse_bits(text)
    if bits is not None:
        return Chunk(start, len(bits), bits, are_levels=True, file=name, text=text, first_line=first_line)
    split = split_common(text)
    if split is not None:
        return _parse_sparse(split, text, start, first_line, name, fault_log)
    data, are_levels, faults = _parse_any(text, fault_log)
    chunk = Chunk(start, len(data), data, are_levels, name, text=text, first_line=first_line)
    for fault, indices in faults.items():
        chunk.report(fault_log, fault, indices)
    return chunk


def _refuse_other_content(first_block: bytes, name: str, fault_log: FaultLog) -> None:
    """Raises at once if the file begins as binary data or a web page does."""
    if name_fault(first_block[:100].replace(b"\n", b" ")) == BINARY:
        fault = BINARY
    elif is_web_page(first_block):
        fault = WEB_PAGE
    else:
        return
    fault_log.first.clear()  # Warnings about line ends or gzip would only distract.
    fault_log.add(fault, Place(name))
    fault_log.raise_errors()


def _split_header(text: bytes) -> tuple[bytes, bytes]:
    """The header line, which is empty if there is none, and the rest of the text."""
    first_line, _, rest = text.partition(b"\n")
    second_line = rest.partition(b"\n")[0]
    # In a table of several columns, the first line stays, so that the columns are reported and not a header.
    is_table = name_fault(first_line) == COLUMNS and name_fault(second_line) == COLUMNS
    if looks_like_header(first_line) and not is_table:
        return first_line, rest
    return b"", text


def _split_last_blanks(text: bytes) -> tuple[bytes, int]:
    """The text without the blank lines at its end, and how many those are."""
    may_end_blank = text[-2:-1].isspace() or text == b"\n"
    if not may_end_blank:
        return text, 0
    content_end = len(text.rstrip())
    end = text.index(b"\n", content_end) + 1 if content_end else 0
    return text[:end], text.count(b"\n", end)


def read_text(path: str | Path, name: str, fault_log: FaultLog, expect_gzip: bool) -> Iterator[Chunk]:
    """Yields the chunks of a file with one value on each line. Its faults go to `fault_log`.

    With `expect_gzip`, a file that is not gzipped gets a warning. Blank lines are not logged until it is
    known what follows them: at the end of the file they are a warning, but before another value they are an
    error, since they would shift it. If reading has to stop early, the errors are raised here.
    """
    offset = 0
    line = 1
    held_blanks = 0
    with open_bytes(path, name) as stream, closing(whole_lines(stream, name, fault_log)) as blocks:
        if expect_gzip and not is_gzipped(stream):
            fault_log.add(NOT_GZIPPED, Place(name))
        for number, text in enumerate(blocks):
            if number == 0:
                _refuse_other_content(text, name, fault_log)
                header, text = _split_header(text)
                if header:
                    fault_log.add(HEADER, Place(name, line, text=header))
                    line += 1

            text, last_blanks = _split_last_blanks(text)
            if held_blanks and (text or held_blanks > MAX_LAST_BLANKS):
                fault_log.add(BLANK, Place(name, line, offset=offset), held_blanks)
                offset += held_blanks
                line += held_blanks
                held_blanks = 0
            held_blanks += last_blanks

            if text:
                chunk = parse_block(text, offset, line, name, fault_log)
                offset += chunk.size
                line += chunk.size
                yield chunk
            if fault_log.count(*UNREADABLE) > MAX_UNREADABLE_LINES:
                fault_log.add(GAVE_UP, Place(name, line - 1))
                break
    if GAVE_UP in fault_log.first:
        fault_log.raise_errors()
    if held_blanks:
        fault_log.add(BLANK_END, Place(name, line), held_blanks)
