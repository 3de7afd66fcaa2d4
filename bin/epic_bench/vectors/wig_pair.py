"""`X.wig` as EPIC's scorer reads it: the values of two files joined, whatever their coordinates."""

import logging
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from epic_bench.errors import InputError, worded
from epic_bench.storage.streams import open_bytes
from epic_bench.tracks.contigs import ContigNames
from epic_bench.tracks.wig import line_settings
from epic_bench.vectors.chunk import Chunk
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.spelling import MAX_LINE_BYTES
from epic_bench.vectors.text import parse_block, whole_lines

# A line that holds no value, with the line feed before it. Starting with that makes the search fast.
_NOT_DATA = re.compile(
    rb"\n(?![0-9])(?=.{0,%d}\n)([ \t]*(?i:(?:track|browser|fixedStep|variableStep|#).*)?)(?=\n)"
    % MAX_LINE_BYTES
)

_Place = tuple[str, int]

log = logging.getLogger(__name__)


def _check_header(header: bytes, strand: str, where: str) -> _Place | None:
    """Gives the contig and the start that it declares, if any."""
    text = header.decode(errors="replace").strip().lower()
    settings = line_settings(text)
    if text.startswith("variablestep") or (
        text.startswith("fixedstep") and (settings.get("step", "1"), settings.get("span", "1")) != ("1", "1")
    ):
        raise InputError(f"{where}: only fixedStep with step=1 and span=1 gives one value per position.")
    other = "track_minus" if strand == "plus" else "track_plus"
    if text.startswith("track") and settings.get("name") == other:
        raise InputError(f"{where}: the {strand} file holds {other}. Are the two files swapped?")
    start = settings.get("start", "")
    return (settings["chrom"], int(start)) if "chrom" in settings and start.isdecimal() else None


def _check_order(before: _Place, after: _Place, offset: int, fault_log: FaultLog, where: str) -> None:
    """A file that goes to another contig, or back, means its coordinates. A template must do so there too."""
    if not ((last := fault_log.locate(offset - 1)) and (first := fault_log.locate(offset))):
        return
    (last_contig, last_base, _), (contig, base, _) = last.rsplit(":", 2), first.rsplit(":", 2)
    if before[0] != after[0]:
        is_right = last_contig != contig and before[0] not in ContigNames([contig])
    else:
        is_right = after[1] >= before[1] or last_contig != contig or int(base) < int(last_base)
    if not is_right:
        raise InputError(
            f"{where}: the sections are not in the template's order, in which a pair named X.wig is read. "
            "To read them by their coordinates, give the two files as "
            + worded("--plus and --minus.", "`TrackFiles`.")
        )


def _read_strand(path: str, strand: str, start: int, fault_log: FaultLog) -> Generator[Chunk, None, int]:
    """Returns the offset at which it ended."""
    name, line = re.sub(r"(?i)\.wig(\.gz)?$", rf".{strand}\g<0>", path), 1
    place = None
    with open_bytes(name) as stream, closing(whole_lines(stream, name, fault_log)) as blocks:
        for block in blocks:
            *pieces, last = _NOT_DATA.split(b"\n" + block)
            for index, piece in enumerate([*pieces, last[:-1]]):
                if index % 2:
                    declared = _check_header(piece, strand, where := f"{name}, line {line}")
                    if place and declared and start:
                        _check_order(place, declared, start, fault_log, where)
                    place, line = declared or place, line + 1
                elif piece:
                    chunk = parse_block(piece[1:] + b"\n", start, line, name, fault_log)
                    start, line = start + chunk.size, line + chunk.size
                    yield chunk
            fault_log.raise_errors()
    fault_log.raise_errors()
    return start


def pair_name(path: str | Path) -> str:
    """`X.wig` for either of its strands' files. Any other path stays as it is."""
    return re.sub(r"(?i)\.(plus|minus)(?=\.wig(\.gz)?$)", "", str(path))


def read_wig(path: str | Path, fault_log: FaultLog) -> Iterator[Chunk]:
    """`X.wig` as a vector: the values of `X.plus.wig`, then of `X.minus.wig`."""
    pair = pair_name(path)
    if pair != str(path) and Path(path).exists():
        raise InputError(f"{path}: this is one strand. Name the pair as {pair}, and both are read.")
    plus = yield from _read_strand(str(path), "plus", 0, fault_log)
    both = yield from _read_strand(str(path), "minus", plus, fault_log)
    if both != 2 * plus:
        log.warning("%s has %d values on the plus strand, but %d on the minus.", path, plus, both - plus)
