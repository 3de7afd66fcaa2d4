"""Named regions from a BED file, or promoters and gene bodies from a GFF or GTF. The content tells which."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.formats.tables import BED3, GFF, Block, find_layout, line_blocks, parse_rows

MAX_CLASSES = 100
PROMOTER_FLANK = 500
UNNAMED, OTHER = "regions", "other"

_STRANDS = {"+": "+", "-": "-", ".": ".", "": ".", "*": ".", "?": "."}
_WHOLE_FEATURE = re.compile(r".*(gene|transcript|RNA)", re.IGNORECASE)
_TRANSCRIPT = re.compile(r'(?:transcript_id\s+|Parent=)"*([^";]+)')

_Row = tuple[tuple[int, int, int, float], list[str]]  # Its record, and all its fields.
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
    layout, blocks = find_layout(path, [BED3, GFF], _before_sequences(line_blocks(path)))
    rows = (
        (record, line.split("\t"))
        for parsed in parse_rows(path, layout, blocks)
        for record, line in zip(parsed.records.tolist(), parsed.lines, strict=True)
    )
    return (_annotation if layout is GFF else _bed)(path, rows)


def _before_sequences(blocks: Iterator[Block]) -> Iterator[Block]:
    """A GFF may end with its genome."""
    for numbers, lines in blocks:
        end = next((index for index, line in enumerate(lines) if line.startswith("##FASTA")), None)
        yield numbers[:end], lines[:end]
        if end is not None:
            return


def _refusal(path: Path, row: _Row, reason: str) -> InputError:
    line = "\t".join(row[1])
    return InputError(f"{path}, line {row[0][0]}: found {line[:80]!r}, {reason}")


def _field(row: _Row, column: int) -> str:
    return row[1][column].strip().strip('"') if column < len(row[1]) else ""


def _strand(path: Path, row: _Row, column: int) -> str:
    if (sign := _field(row, column)) not in _STRANDS:
        raise _refusal(path, row, f"whose strand in column {column + 1} is not +, - or a dot.")
    return _STRANDS[sign]


def _bed(path: Path, rows: Iterable[_Row]) -> Regions:
    spans: _Spans = defaultdict(list)
    names: dict[str, str] = {}
    for row in rows:
        contig, span, name, score = row[1][0], row[0][1:3], _field(row, 3), _field(row, 4)
        if {name, score} & {"+", "-"}:
            raise _refusal(
                path, row, "whose strand is not in column 6. BED has a name and a score before it."
            )
        name = UNNAMED if name in ("", ".") else unicodedata.normalize("NFC", name)
        spans[name, contig, _strand(path, row, 5)].append(span)
        if (twin := names.setdefault(name.casefold(), name)) != name:
            raise _refusal(path, row, f"whose name is {twin!r} in an earlier row. Spell it one way.")
        if len(names) > MAX_CLASSES:
            raise _refusal(
                path,
                row,
                f"which makes over {MAX_CLASSES} names. Column 4 names a class of regions, such as "
                "enhancer, and not each one. With only three columns, all rows are one class.",
            )
    if not spans:
        raise InputError(f"{path}: found no row of BED (contig, start, end, name), GFF or GTF.")
    return Regions([*sorted({*names.values()} - {OTHER}), OTHER], spans, are_exclusive=False)


def _annotation(path: Path, rows: Iterable[_Row]) -> Regions:
    """Some GTF files have no row for a transcript, which then runs from its first exon to its last."""
    whole: set[tuple[str, str, int, int]] = set()
    pieced: dict[tuple[str, str, str], tuple[int, int]] = {}
    for row in rows:
        contig, (start, end) = row[1][0], row[0][1:3]
        feature, strand = _field(row, 2), _strand(path, row, 6)
        if _WHOLE_FEATURE.fullmatch(feature):
            whole.add((contig, strand, start, end))
        elif feature.lower() in ("exon", "cds") and (transcript := _TRANSCRIPT.search(" ".join(row[1][8:]))):
            low, high = pieced.get(key := (contig, strand, transcript[1]), (start, end))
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
