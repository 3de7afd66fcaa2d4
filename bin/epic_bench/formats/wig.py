"""WIG. A track is read by its coordinates, but EPIC's scorer ignores them and joins two files' values."""

import logging
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from epic_bench.errors import InputError, worded
from epic_bench.formats.chunk import Chunk
from epic_bench.formats.contigs import ContigNames
from epic_bench.formats.findings import Findings
from epic_bench.formats.spelling import MAX_LINE_BYTES
from epic_bench.formats.streams import open_bytes
from epic_bench.formats.tables import MAX_POSITION, RECORD, Block, Rows, plain_position, tidied
from epic_bench.formats.text import parse_block, whole_lines

DECLARATION = re.compile(r"[\s\ufeff]*(fixed|variable)Step\b", re.IGNORECASE)

_DATA_START = frozenset("0123456789+-.")
# A line that holds no value, with the line feed before it. Starting with that makes the search fast.
_NOT_DATA = re.compile(
    rb"\n(?![0-9])(?=.{0,%d}\n)([ \t]*(?i:(?:track|browser|fixedStep|variableStep|#).*)?)(?=\n)"
    % MAX_LINE_BYTES
)
_SETTING = re.compile(r"""(\w+)\s*=\s*("[^"]*"|'[^']*'|\S*)""")

_Place = tuple[str, int]

log = logging.getLogger(__name__)


def _settings(line: str) -> dict[str, str]:
    return {key.lower(): value.strip("\"'") for key, value in _SETTING.findall(line)}


@dataclass
class _Section:
    """`step` is 0 for variableStep, whose lines have their own positions."""

    contig: str
    start: int
    step: int
    span: int

    @classmethod
    def declared(cls, line: str, is_fixed: bool) -> Self:
        settings = _settings(line)
        numbers = {key: int(plain_position(value)) for key, value in settings.items() if key != "chrom"}
        start, step = (numbers["start"], numbers.get("step", 1)) if is_fixed else (1, 0)
        span = numbers.get("span", 1)
        if settings.keys() - {"chrom", "start", "step", "span"} or span < 1 or step < is_fixed:
            raise ValueError(line)
        return cls(settings["chrom"], start - 1, step, span)

    def read(self, line: str) -> tuple[int, int, float]:
        if self.step:
            start, value = self.start, line
            self.start += self.step
        else:
            position, value = line.split()
            start = int(position if position.isdigit() else plain_position(position)) - 1
        # Python alone reads `1_0` as ten.
        if "_" in line or not 0 <= start <= MAX_POSITION - self.span:
            raise ValueError(line)
        return start, start + self.span, float(value)


def wig_rows(path: Path, blocks: Iterator[Block]) -> Iterator[Rows]:
    """The lines as a track."""
    section = _Section("", 0, 0, 1)
    for numbers, lines in blocks:
        contigs: dict[str, int] = {}
        row_contigs, records = [], []
        for number, line in zip(numbers, lines, strict=True):
            try:
                if line[:1] not in _DATA_START:
                    if declaration := DECLARATION.match(line):
                        section = _Section.declared(line, declaration[1].lower() == "fixed")
                    if declaration or not tidied(line):
                        continue
                records.append((number, *section.read(line)))
                row_contigs.append(contigs.setdefault(section.contig, len(contigs)))
            except (ValueError, KeyError):
                raise InputError(
                    f"{path}, line {number}: found {line[:80]!r}, which is not WIG. After `variableStep "
                    "chrom=C` come lines of a position and a value, and after `fixedStep chrom=C start=S "
                    "step=1` lines of a value. Positions start at 1, and numbers have a decimal point."
                ) from None
        if records:
            yield Rows(
                list(contigs), np.array(row_contigs), np.full(len(records), "."), np.array(records, RECORD)
            )


def _check_header(header: bytes, strand: str, where: str) -> _Place | None:
    """Gives the contig and the start that it declares, if any."""
    text = header.decode(errors="replace").strip().lower()
    settings = _settings(text)
    if text.startswith("variablestep") or (
        text.startswith("fixedstep") and (settings.get("step", "1"), settings.get("span", "1")) != ("1", "1")
    ):
        raise InputError(f"{where}: only fixedStep with step=1 and span=1 gives one value per position.")
    other = "track_minus" if strand == "plus" else "track_plus"
    if text.startswith("track") and settings.get("name") == other:
        raise InputError(f"{where}: the {strand} file holds {other}. Are the two files swapped?")
    start = settings.get("start", "")
    return (settings["chrom"], int(start)) if "chrom" in settings and start.isdecimal() else None


def _check_order(before: _Place, after: _Place, offset: int, findings: Findings, where: str) -> None:
    """A file that goes to another contig, or back, means its coordinates. A template must do so there too."""
    if not ((last := findings.locate(offset - 1)) and (first := findings.locate(offset))):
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


def _read_strand(path: str, strand: str, start: int, findings: Findings) -> Generator[Chunk, None, int]:
    """Returns the offset at which it ended."""
    name, line = re.sub(r"(?i)\.wig(\.gz)?$", rf".{strand}\g<0>", path), 1
    place = None
    with open_bytes(name) as stream, closing(whole_lines(stream, name, findings)) as blocks:
        for block in blocks:
            *pieces, last = _NOT_DATA.split(b"\n" + block)
            for index, piece in enumerate([*pieces, last[:-1]]):
                if index % 2:
                    declared = _check_header(piece, strand, where := f"{name}, line {line}")
                    if place and declared and start:
                        _check_order(place, declared, start, findings, where)
                    place, line = declared or place, line + 1
                elif piece:
                    chunk = parse_block(piece[1:] + b"\n", start, line, name, findings)
                    start, line = start + chunk.size, line + chunk.size
                    yield chunk
            findings.raise_errors()
    findings.raise_errors()
    return start


def pair_name(path: str | Path) -> str:
    """`X.wig` for either of its strands' files. Any other path stays as it is."""
    return re.sub(r"(?i)\.(plus|minus)(?=\.wig(\.gz)?$)", "", str(path))


def read_wig(path: str | Path, findings: Findings) -> Iterator[Chunk]:
    """`X.wig` as a vector: the values of `X.plus.wig`, then of `X.minus.wig`."""
    pair = pair_name(path)
    if pair != str(path) and Path(path).exists():
        raise InputError(f"{path}: this is one strand. Name the pair as {pair}, and both are read.")
    plus = yield from _read_strand(str(path), "plus", 0, findings)
    both = yield from _read_strand(str(path), "minus", plus, findings)
    if both != 2 * plus:
        log.warning("%s has %d values on the plus strand, but %d on the minus.", path, plus, both - plus)
