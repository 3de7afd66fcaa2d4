"""EPIC's pair of WIG files: the values of `X.plus.wig`, then of `X.minus.wig`, coordinates ignored."""

import logging
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.formats.chunk import Chunk
from epic_bench.formats.findings import Findings
from epic_bench.formats.spelling import MAX_LINE_BYTES
from epic_bench.formats.streams import open_bytes
from epic_bench.formats.text import line_blocks, parse_block

# A line that holds no value, with the line feed before it. Starting with that makes the search fast.
_NOT_DATA = re.compile(
    rb"\n(?![0-9])(?=.{0,%d}\n)([ \t]*(?i:(?:track|browser|fixedStep|variableStep|#).*)?)(?=\n)"
    % MAX_LINE_BYTES
)
_SETTING = re.compile(r"""(\w+)\s*=\s*("[^"]*"|'[^']*'|\S*)""")

log = logging.getLogger(__name__)


def _check_header(header: bytes, strand: str, where: str) -> None:
    text = header.decode(errors="replace").strip().lower()
    settings = {key: value.strip("\"'") for key, value in _SETTING.findall(text)}
    if text.startswith("variablestep") or (
        text.startswith("fixedstep") and (settings.get("step", "1"), settings.get("span", "1")) != ("1", "1")
    ):
        raise InputError(f"{where}: only fixedStep with step=1 and span=1 gives one value per position.")
    other = "track_minus" if strand == "plus" else "track_plus"
    if text.startswith("track") and settings.get("name") == other:
        raise InputError(f"{where}: the {strand} file holds {other}. Are the two files swapped?")


def _read_strand(path: str, strand: str, start: int, findings: Findings) -> Generator[Chunk, None, int]:
    """Returns the offset at which it ended."""
    name, line = re.sub(r"(?i)\.wig(\.gz)?$", rf".{strand}\g<0>", path), 1
    with open_bytes(name) as stream, closing(line_blocks(stream, name, findings)) as blocks:
        for block in blocks:
            *pieces, last = _NOT_DATA.split(b"\n" + block)
            for index, piece in enumerate([*pieces, last[:-1]]):
                if index % 2:
                    _check_header(piece, strand, f"{name}, line {line}")
                    line += 1
                elif piece:
                    chunk = parse_block(piece[1:] + b"\n", start, line, name, findings)
                    start, line = start + chunk.size, line + chunk.size
                    yield chunk
            findings.raise_errors()
    findings.raise_errors()
    return start


def read_wig(path: str | Path, findings: Findings) -> Iterator[Chunk]:
    pair = re.sub(r"(?i)\.(plus|minus)(?=\.wig(\.gz)?$)", "", str(path))
    if pair != str(path) and Path(path).exists():
        raise InputError(f"{path}: this is one strand. Name the pair as {pair}, and both are read.")
    plus = yield from _read_strand(str(path), "plus", 0, findings)
    both = yield from _read_strand(str(path), "minus", plus, findings)
    if both != 2 * plus:
        log.warning("%s has %d values on the plus strand, but %d on the minus.", path, plus, both - plus)
