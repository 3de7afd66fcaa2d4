"""Reads a WIG file as track rows, placed by the coordinates of its `fixedStep` and `variableStep` lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from epic_bench.tracks.tables import MAX_POSITION, RECORD, Block, Rows, line_error
from epic_bench.tracks.tidying import plain_position, tidied

DECLARATION = re.compile(r"[\s\ufeff]*(fixed|variable)Step\b", re.IGNORECASE)

_STARTS_OF_DATA = frozenset("0123456789+-.")
_SETTING = re.compile(r"""(\w+)\s*=\s*("[^"]*"|'[^']*'|\S*)""")
_KNOWN_SETTINGS = {"chrom", "start", "step", "span"}
_NOT_WIG = (
    "which is not WIG. After `variableStep chrom=C` come lines of a position and a value, and after "
    "`fixedStep chrom=C start=S step=1` lines of a value. Positions start at 1, and numbers have a decimal "
    "point."
)


def line_settings(line: str) -> dict[str, str]:
    """The `key=value` pairs of a line, with the keys in lower case and the values without quotes."""
    return {key.lower(): value.strip("\"'") for key, value in _SETTING.findall(line)}


@dataclass
class _Declaration:
    """The settings of a `fixedStep` or `variableStep` line. Each data line below it covers `span` bases.

    Under `fixedStep`, `next_start` is 0-based and moves on by `step`. Under `variableStep`, `step` is None.
    """

    contig: str
    span: int
    next_start: int = 0
    step: int | None = None

    @classmethod
    def parse(cls, line: str, *, is_fixed: bool) -> Self:
        """The declaration on a `fixedStep` line if `is_fixed`, or else on a `variableStep` line.

        Raises `ValueError` or `KeyError` if a setting is unknown, missing or out of range.
        """
        settings = line_settings(line)
        numbers = {key: int(plain_position(value)) for key, value in settings.items() if key != "chrom"}
        span = numbers.get("span", 1)
        step = numbers.get("step", 1)
        if settings.keys() - _KNOWN_SETTINGS or span < 1 or (is_fixed and step < 1):
            raise ValueError(line)
        if is_fixed:
            return cls(settings["chrom"], span, numbers["start"] - 1, step)
        return cls(settings["chrom"], span)

    def read(self, line: str) -> tuple[int, int, float]:
        """The 0-based start, the end and the value of the next data line. Under `fixedStep`, moves on a step.

        Raises `ValueError` if the line is malformed or its position is out of range.
        """
        if self.step is None:
            position, value = line.split()
            start = int(position if position.isdigit() else plain_position(position)) - 1
        else:
            value = line
            start = self.next_start
            self.next_start += self.step
        # Python's `int` and `float` would accept `1_0` as ten.
        if "_" in line or not 0 <= start <= MAX_POSITION - self.span:
            raise ValueError(line)
        return start, start + self.span, float(value)


def wig_rows(path: Path, blocks: Iterator[Block]) -> Iterator[Rows]:
    """The rows in each block of a WIG's lines. Raises for a line that is not WIG.

    The first line that is neither blank nor a comment must be a `fixedStep` or `variableStep` declaration.
    """
    declaration = _Declaration(contig="", span=1)
    for numbers, lines in blocks:
        contig_numbers: dict[str, int] = {}
        row_contigs = []
        records = []
        for number, line in zip(numbers, lines, strict=True):
            try:
                if line[:1] not in _STARTS_OF_DATA:
                    keyword = DECLARATION.match(line)
                    if keyword:
                        declaration = _Declaration.parse(line, is_fixed=keyword[1].lower() == "fixed")
                    if keyword or not tidied(line):
                        continue
                records.append((number, *declaration.read(line)))
            except (ValueError, KeyError):
                raise line_error(path, number, line, _NOT_WIG) from None
            row_contigs.append(contig_numbers.setdefault(declaration.contig, len(contig_numbers)))
        if records:
            no_strands = np.full(len(records), ".")
            yield Rows(list(contig_numbers), np.array(row_contigs), no_strands, np.array(records, RECORD))
