"""Named regions from a BED file, or promoters and gene bodies from a GFF or GTF. The content tells which."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.formats.streams import open_text
from epic_bench.formats.tables import MAX_POSITION, MAX_TITLE_LINES

MAX_CLASSES = 100
MAX_LINE_CHARACTERS = 100_000
PROMOTER_FLANK = 500
UNNAMED, OTHER = "regions", "other"

_REMARK = re.compile(r"#|(track|browser)(\s+\D|\s*$)", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d[\d.,]*([eE][-+]?\d+)?")
# pandas writes 100.0, and R writes 1e+05. More digits before an exponent may be a spreadsheet's rounding.
_POSITION = re.compile(r"\d{1,13}(\.0)?|\d(\.\d)?e\+[01]\d", re.ASCII)
_STRANDS = {"+": "+", "-": "-", ".": ".", "": ".", "*": ".", "?": "."}
_WHOLE_FEATURE = re.compile(r".*(gene|transcript|RNA)", re.IGNORECASE)
_OWNER = re.compile(r'(?:transcript_id\s+|Parent=)"?([^";]+)')

_Row = tuple[int, str, list[str]]
_Spans = dict[tuple[str, str, str], list[tuple[int, int]]]


@dataclass(frozen=True)
class Regions:
    """`spans` are 0-based and half-open, by name, contig and strand, which is +, - or a dot for both.

    The last of the `names` is for all that is in no region. If they `are_exclusive`, an earlier name wins.
    """

    names: list[str]
    spans: _Spans
    are_exclusive: bool


def read_regions(path: Path) -> Regions:
    with open_text(path) as text:
        rows = _rows(path, iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""))
        for row in islice(rows, MAX_TITLE_LINES + 1):
            fields = row[2]
            if _is_title(fields):
                continue
            is_annotation = len(fields) >= 7 and not any(map(_NUMBER.fullmatch, fields[1:3]))
            return (_annotation if is_annotation else _bed)(path, chain([row], rows))
    raise InputError(f"{path}: found no row of BED (contig, start, end, name), GFF or GTF at its start.")


def _is_title(fields: list[str]) -> bool:
    """A damaged row has a number where a position belongs, and must not pass for a title."""
    return not any(field.lstrip("-")[:1].isdigit() for field in fields[1:5])


def _rows(path: Path, lines: Iterable[str]) -> Iterator[_Row]:
    for number, whole in enumerate(lines, 1):
        if len(whole) > MAX_LINE_CHARACTERS:
            raise InputError(f"{path}, line {number}: it is over {MAX_LINE_CHARACTERS} characters long.")
        line = whole.lstrip("\ufeff").strip()
        if line.startswith("##FASTA"):
            return
        # What follows the first field separates them all. Later ones may hold spaces, commas or semicolons.
        after = re.search(r" *[;,]| ", line)
        separator = "\t" if "\t" in line or not after else after[0][-1]
        if '"' in line or separator == " ":
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            fields = line.split(separator)
        fields = [field.strip() for field in fields]
        if any(fields) and not _REMARK.match(" ".join(fields[:2])):
            yield number, line, fields


def _misfit(path: Path, row: _Row, reason: str) -> InputError:
    return InputError(f"{path}, line {row[0]}: found {row[1][:80]!r}, {reason}")


def _span(path: Path, row: _Row, column: int, first_base: int) -> tuple[int, int]:
    fields = row[2][column : column + 2]
    if len(fields) < 2 or not row[2][0] or not all(map(_POSITION.fullmatch, fields)):
        raise _misfit(
            path,
            row,
            f"which lacks a contig in column 1, or a start and an end in columns {column + 1} and "
            f"{column + 2}. Put one tab between fields and # before a remark, and write plain whole numbers.",
        )
    start, end = int(float(fields[0])) - first_base, int(float(fields[1]))
    if not 0 <= start < end <= MAX_POSITION:
        rule = "GFF and GTF count from 1." if first_base else "BED rows are 0-based with the end left out."
        raise _misfit(path, row, f"which covers no base of a contig. {rule}")
    return start, end


def _strand(path: Path, row: _Row, column: int) -> str:
    if (sign := "".join(row[2][column : column + 1])) not in _STRANDS:
        raise _misfit(path, row, f"whose strand in column {column + 1} is not +, - or a dot.")
    return _STRANDS[sign]


def _bed(path: Path, rows: Iterable[_Row]) -> Regions:
    spans: _Spans = defaultdict(list)
    names: dict[str, str] = {}
    for row in rows:
        span = _span(path, row, 1, 0)
        contig, _, _, name, score, *_ = [*row[2], "", ""]
        if {name, score} & {"+", "-"}:
            raise _misfit(path, row, "whose strand is not in column 6. BED has a name and a score before it.")
        name = UNNAMED if name in ("", ".") else unicodedata.normalize("NFC", name)
        spans[name, contig, _strand(path, row, 5)].append(span)
        if (twin := names.setdefault(name.casefold(), name)) != name:
            raise _misfit(path, row, f"whose name is {twin!r} in an earlier row. Spell it one way.")
        if len(names) > MAX_CLASSES:
            raise _misfit(
                path,
                row,
                f"which makes over {MAX_CLASSES} names. Column 4 names a class of regions, such as "
                "enhancer, and not each one. With only three columns, all rows are one class.",
            )
    return Regions([*sorted({*names.values()} - {OTHER}), OTHER], spans, are_exclusive=False)


def _annotation(path: Path, rows: Iterable[_Row]) -> Regions:
    """Some GTF files have no row for a transcript, which then runs from its first exon to its last."""
    whole: set[tuple[str, str, int, int]] = set()
    pieced: dict[tuple[str, str, str], tuple[int, int]] = {}
    for row in rows:
        start, end = _span(path, row, 3, 1)
        contig, feature, strand = row[2][0], row[2][2], _strand(path, row, 6)
        if _WHOLE_FEATURE.fullmatch(feature):
            whole.add((contig, strand, start, end))
        elif feature.lower() in ("exon", "cds") and (owner := _OWNER.search(" ".join(row[2][8:]))):
            low, high = pieced.get(key := (contig, strand, owner[1]), (start, end))
            pieced[key] = min(low, start), max(high, end)
    spans: _Spans = defaultdict(list)
    for contig, strand, start, end in whole or {(*key[:2], *span) for key, span in pieced.items()}:
        spans["gene body", contig, "."].append((start, end))
        if strand != ".":
            first = start if strand == "+" else end - 1
            spans["promoter", contig, "."].append((first - PROMOTER_FLANK, first + PROMOTER_FLANK + 1))
    if not spans:
        raise InputError(f"{path}: column 3 names no gene, transcript or RNA, nor an exon of one.")
    return Regions(["promoter", "gene body", "distal"], spans, are_exclusive=True)
