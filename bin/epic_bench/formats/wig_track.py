"""WIG as a track, by its coordinates. `wig.py` reads EPIC's pair of WIG files as a vector."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from epic_bench.errors import InputError
from epic_bench.formats.tables import (
    MAX_POSITION,
    RECORD,
    TRACK_LAYOUTS,
    Block,
    Rows,
    line_blocks,
    plain_position,
    read_rows,
    tidied,
)

_DECLARATION = re.compile(r"[\s\ufeff]*(fixed|variable)Step\b", re.IGNORECASE)
_SETTING = re.compile(r"""(\w+)\s*=\s*["']?([^\s"']+)""")
_DATA_START = frozenset("0123456789+-.")


def _integer(field: str) -> int:
    return int(plain_position(field))


@dataclass
class _Section:
    """`step` is 0 for variableStep, whose lines have their own positions."""

    contig: str
    start: int
    step: int
    span: int

    @classmethod
    def declared(cls, line: str, is_fixed: bool) -> Self:
        settings = {key.lower(): value for key, value in _SETTING.findall(line)}
        start, step = (
            (_integer(settings["start"]), _integer(settings.get("step", "1"))) if is_fixed else (1, 0)
        )
        span = _integer(settings.get("span", "1"))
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


def _wig_rows(path: Path, blocks: Iterator[Block]) -> Iterator[Rows]:
    section = _Section("", 0, 0, 1)
    for numbers, lines in blocks:
        contigs: dict[str, int] = {}
        row_contigs, records = [], []
        for number, line in zip(numbers, lines, strict=True):
            try:
                if line[:1] not in _DATA_START:
                    if declaration := _DECLARATION.match(line):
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


def read_text_track(path: Path) -> Iterator[Rows]:
    """WIG if the first line that is no remark declares it, and otherwise a table."""
    blocks = line_blocks(path)
    for numbers, lines in blocks:
        if first := next(filter(tidied, lines), None):
            whole = chain([(numbers, lines)], blocks)
            return (
                _wig_rows(path, whole) if _DECLARATION.match(first) else read_rows(path, TRACK_LAYOUTS, whole)
            )
    return iter(())
