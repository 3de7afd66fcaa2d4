"""The vector `X.wig`, which EPIC's scorer reads as the values of `X.plus.wig` and then of `X.minus.wig`.

The values are joined in the files' order, whatever coordinates the files declare.
"""

import logging
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.storage.streams import open_bytes
from epic_bench.tracks.wig import line_settings
from epic_bench.vectors.chunk import Chunk
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.spelling import MAX_LINE_BYTES
from epic_bench.vectors.text import parse_block, whole_lines

# A line that holds no value: a track, browser, fixedStep or variableStep line, a comment, or a blank. The
# match begins at the line feed before the line, which makes the search fast. Group 1 is the line.
_HEADER_LINE = re.compile(
    rb"\n(?![0-9])(?=.{0,%d}\n)([ \t]*(?i:(?:track|browser|fixedStep|variableStep|#).*)?)(?=\n)"
    % MAX_LINE_BYTES
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WigSection:
    """A `fixedStep` line: the contig and start that it declares, and the offset of its first value."""

    contig: str
    start: int
    offset: int
    where: str  # Its file and line, for messages.


# A function that raises if a section's contig and start do not fit its offset in the vector.
CheckSection = Callable[[WigSection], None]


def pair_name(path: str | Path) -> str:
    """`X.wig` for `X.plus.wig` or `X.minus.wig`, gzipped or not. Any other path stays as it is."""
    return re.sub(r"(?i)\.(plus|minus)(?=\.wig(\.gz)?$)", "", str(path))


def strand_file(pair: str | Path, strand: str) -> str:
    """`X.plus.wig` for the pair `X.wig` and the strand `plus`."""
    return re.sub(r"(?i)\.wig(\.gz)?$", rf".{strand}\g<0>", str(pair))


def _read_header(header: bytes, strand: str, offset: int, where: str) -> WigSection | None:
    """The section that a `fixedStep` line with a contig and a start opens, or None for any other header line.

    Raises unless the line allows one value for each base, and also if it names the track of the other
    `strand`.
    """
    text = header.decode(errors="replace").strip()
    kind = text.lower()
    settings = line_settings(text)
    has_single_bases = settings.get("step", "1") == "1" and settings.get("span", "1") == "1"
    if kind.startswith("variablestep") or (kind.startswith("fixedstep") and not has_single_bases):
        raise InputError(f"{where}: only fixedStep with step=1 and span=1 gives one value per position.")
    other_track = "track_minus" if strand == "plus" else "track_plus"
    if kind.startswith("track") and settings.get("name", "").lower() == other_track:
        raise InputError(f"{where}: the {strand} file holds {other_track}. Are the two files swapped?")
    if kind.startswith("fixedstep") and "chrom" in settings and settings.get("start", "").isdecimal():
        return WigSection(settings["chrom"], int(settings["start"]), offset, where)
    return None


def _headers_and_values(block: bytes) -> Iterator[tuple[bool, bytes]]:
    """Splits a block of whole lines at its header lines, and yields (is_header, text) in order.

    A header line comes alone, without its line feed. The lines of values between two headers come as one
    text.
    """
    # The pattern needs a line feed before each line. `done` is the index of the line feed that ends the last
    # header, so the values after it start at `done + 1`.
    text = b"\n" + block
    done = 0
    for header in _HEADER_LINE.finditer(text):
        if header.start() > done:
            yield False, text[done + 1 : header.start() + 1]
        yield True, header[1]
        done = header.end()
    if done + 1 < len(text):
        yield False, text[done + 1 :]


def _read_strand(
    pair: str, strand: str, offset: int, fault_log: FaultLog, check_section: CheckSection | None
) -> Generator[Chunk, None, int]:
    """Yields the chunks of one strand's file, from `offset` on, and returns the offset at which it ended."""
    name = strand_file(pair, strand)
    line = 1
    with open_bytes(name) as stream, closing(whole_lines(stream, name, fault_log)) as blocks:
        for block in blocks:
            for is_header, text in _headers_and_values(block):
                if is_header:
                    section = _read_header(text, strand, offset, f"{name}, line {line}")
                    if section and check_section:
                        check_section(section)
                    line += 1
                else:
                    chunk = parse_block(text, offset, line, name, fault_log)
                    offset += chunk.size
                    line += chunk.size
                    yield chunk
            fault_log.raise_errors()
    fault_log.raise_errors()
    return offset


def read_wig(path: str | Path, fault_log: FaultLog, check_section: CheckSection | None) -> Iterator[Chunk]:
    """`X.wig` as a vector: the values of `X.plus.wig`, then those of `X.minus.wig`."""
    pair = pair_name(path)
    if pair != str(path) and Path(path).exists():
        raise InputError(f"{path}: this is one strand. Name the pair as {pair}, and both are read.")
    plus_values = yield from _read_strand(str(path), "plus", 0, fault_log, check_section)
    all_values = yield from _read_strand(str(path), "minus", plus_values, fault_log, check_section)
    minus_values = all_values - plus_values
    if minus_values != plus_values:
        log.warning(
            "%s has %d values on the plus strand, but %d on the minus.", path, plus_values, minus_values
        )
