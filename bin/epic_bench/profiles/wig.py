"""EPIC's pair of WIG files: the values of `X.plus.wig`, then of `X.minus.wig`, coordinates ignored."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.profiles.chunk import Chunk
from epic_bench.profiles.findings import Findings
from epic_bench.profiles.streams import open_bytes
from epic_bench.profiles.text import line_blocks, parse_block

_NOT_DATA = re.compile(rb"^([ \t]*(?:(?:track|browser|fixedStep|variableStep|#).*)?\n)", re.M | re.I)


def _check_header(header: bytes, strand: str, where: str) -> None:
    keyword, *fields = header.decode(errors="replace").replace('"', "").lower().split() or [""]
    settings = dict(field.partition("=")[::2] for field in fields)
    if keyword == "variablestep" or (
        keyword == "fixedstep" and (settings.get("step", "1"), settings.get("span", "1")) != ("1", "1")
    ):
        raise InputError(f"{where}: only fixedStep with step=1 and span=1 gives one value per position.")
    if keyword == "track" and settings.get("name") in {"track_plus", "track_minus"} - {f"track_{strand}"}:
        raise InputError(f"{where}: the {strand} file holds {settings['name']}. Are the two files swapped?")


def read_wig(path: str | Path, findings: Findings) -> Iterator[Chunk]:
    start = 0
    for strand in ("plus", "minus"):
        name = re.sub(r"(?i)\.wig(\.gz)?$", rf".{strand}\g<0>", str(path))
        line = 1
        with open_bytes(name) as stream, closing(line_blocks(stream, name, Findings())) as blocks:
            for block in blocks:
                for index, text in enumerate(_NOT_DATA.split(block)):
                    if index % 2:
                        _check_header(text, strand, f"{name}, line {line}")
                        line += 1
                    elif text:
                        chunk = parse_block(text, start, line, name, findings)
                        start, line = start + chunk.size, line + chunk.size
                        yield chunk
                findings.raise_errors()
