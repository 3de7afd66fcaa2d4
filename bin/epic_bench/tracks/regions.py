"""Named regions from a BED file, or promoters and gene bodies from a GFF or GTF. The content tells which."""

import logging
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from epic_bench.errors import InputError
from epic_bench.tracks.contigs import match_contigs
from epic_bench.tracks.tables import BED3, GFF, MAX_POSITION, Block, find_layout, line_blocks, parse_rows

MAX_CLASSES = 100
FEW_CLASSES = 10  # So few may well have a row each.
PROMOTER_FLANK = 500
UNNAMED, OTHER = "regions", "other"

_STRANDS = {"+": "+", "-": "-", ".": ".", "": ".", "*": ".", "?": "."}
_WHOLE_FEATURE = re.compile(r".*(gene|transcript|RNA)", re.IGNORECASE)
_PARENTS = re.compile(r'transcript_id\s+"*([^";]+)|\bParent=([^";]+)')
_ID = re.compile(r'(?:transcript_id\s+|\bID=)"*([^";]+)')
_SEQUENCES = re.compile(r"##FASTA|>[^\t]*$")
_SEQUENCE_REGION = re.compile(r"\s*##sequence-region\s+(\S+)\s+1\s+(\d+)\s*$")

_Row = tuple[tuple[int, int, int, float], list[str]]  # Its record, and all its fields.
_Spans = dict[tuple[str, str, str], list[tuple[int, int]]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Regions:
    """`spans` are 0-based and half-open, by name, contig and strand, which is +, - or a dot for both.

    The last of the `names` is for all that is in no region. If they `are_exclusive`, an earlier name wins.
    """

    names: list[str]
    spans: _Spans
    are_exclusive: bool


def read_regions(
    path: Path, lengths: Mapping[str, int] | None = None, contigs: Iterable[str] = ()
) -> Regions:
    """On a genome with these `lengths`, or else on `contigs` of unknown length, by default its own."""
    stated_lengths: dict[str, int] = {}
    layout, blocks = find_layout(path, [BED3, GFF], _before_sequences(line_blocks(path), stated_lengths))
    row_counts, last_ends, circular = Counter[str](), Counter[str](), set[str]()

    def rows() -> Iterator[_Row]:
        for parsed in parse_rows(path, layout, blocks):
            for record, line in zip(parsed.records.tolist(), parsed.lines, strict=True):
                fields = line.split("\t")
                row_counts[contig := fields[0]] += 1
                if layout is GFF and record[1] == 0 and (fields[2] == "chromosome" or "gbkey=Src" in line):
                    stated_lengths[contig] = record[2]
                else:
                    last_ends[contig] = max(last_ends[contig], record[2])
                if "Is_circular=true" in line:
                    circular.add(contig)
                yield record, fields

    regions = (_annotation if layout is GFF else _bed)(path, rows())
    genome = lengths or dict.fromkeys(contigs or row_counts, MAX_POSITION)
    names = match_contigs(path, row_counts, genome, stated_lengths if lengths else {}, last_ends)
    for name, contig in names.items():
        if last_ends[name] > genome[contig] and name not in circular:
            raise InputError(
                f"{path}: a row on {name} reaches {last_ends[name]}, past the contig's end at "
                f"{genome[contig]}. Is it from another assembly?"
            )
    spans = {
        (kind, names[name], sign): each for (kind, name, sign), each in regions.spans.items() if name in names
    }
    return replace(regions, spans=spans)


def _before_sequences(blocks: Iterator[Block], stated_lengths: dict[str, int]) -> Iterator[Block]:
    """A GFF may state its contigs' lengths, and end with its genome."""
    for numbers, lines in blocks:
        end = next((index for index, line in enumerate(lines) if _SEQUENCES.match(line)), None)
        for stated in filter(None, map(_SEQUENCE_REGION.match, lines)):
            stated_lengths[stated[1]] = int(stated[2])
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


def _are_ids(names: list[str]) -> bool:
    """A peak caller gives each row a name of its own, such as peak_1, or peak_2a for one of its summits."""
    distinct = set(names)
    stems = {re.sub(r"\d+[a-z]?\b|\d", "", name) for name in distinct}
    if len(distinct) == len(names):
        return len(names) > FEW_CLASSES or len(stems) == 1 < len(names)
    # A few names may repeat, and all of them do where the peaks of several samples were joined.
    are_peaks = len(distinct) > FEW_CLASSES and all("peak" in stem.lower() for stem in stems)
    return are_peaks or len(distinct) > max(MAX_CLASSES, 0.9 * len(names))


def _bed(path: Path, rows: Iterable[_Row]) -> Regions:
    names, places = [], []
    for row in rows:
        name, score = _field(row, 3), _field(row, 4)
        if {name, score} & {"+", "-"}:
            raise _refusal(
                path, row, "whose strand is not in column 6. BED has a name and a score before it."
            )
        names.append(UNNAMED if name in ("", ".") else unicodedata.normalize("NFC", name))
        places.append((sys.intern(row[1][0]), _strand(path, row, 5), *row[0][:3]))
    if _are_ids(names):
        log.warning(
            "%s: each row or peak has a name of its own, so all rows are the one class %r.", path, UNNAMED
        )
        names = [UNNAMED] * len(names)
    spans: _Spans = defaultdict(list)
    classes: dict[str, str] = {}
    for name, (contig, strand, line, start, end) in zip(names, places, strict=True):
        if (twin := classes.setdefault(name.casefold(), name)) != name:
            raise InputError(
                f"{path}, line {line}: {name!r} is {twin!r} in an earlier row. Spell it one way."
            )
        if len(classes) > MAX_CLASSES:
            raise InputError(
                f"{path}, line {line}: {name!r} makes over {MAX_CLASSES} names. Column 4 names a class of "
                "regions, such as enhancer. With only three columns, all rows are one class."
            )
        if start < end:
            spans[name, contig, strand].append((start, end))
    empty = len(places) - sum(map(len, spans.values()))
    if not spans:
        remark = " that covers a base. BED rows are 0-based with the end left out" * bool(empty)
        raise InputError(f"{path}: found no row of BED (contig, start, end, name), GFF or GTF{remark}.")
    if empty:
        log.warning("%s: %d rows end where they start, so they cover no base and are left out.", path, empty)
    return Regions([*sorted({*classes.values()} - {OTHER}), OTHER], spans, are_exclusive=False)


def _annotation(path: Path, rows: Iterable[_Row]) -> Regions:
    """A transcript that has no row of its own runs from its first exon to its last."""
    whole: set[tuple[str, str, int, int]] = set()
    with_row: set[tuple[str, str, str]] = set()
    pieced: dict[tuple[str, str, str], tuple[int, int]] = {}
    for row in rows:
        contig, (start, end) = row[1][0], row[0][1:3]
        feature, strand, attributes = _field(row, 2), _strand(path, row, 6), " ".join(row[1][8:]).strip()
        if feature.lower() in ("protein", "polypeptide"):  # TAIR names it as a second parent of each CDS.
            with_row.update((contig, strand, unquote(each)) for each in _ID.findall(attributes))
        elif _WHOLE_FEATURE.fullmatch(feature):
            whole.add((contig, strand, start, end))
            # AUGUSTUS writes a transcript's id with no key.
            with_row.update(
                (contig, strand, unquote(each)) for each in _ID.findall(attributes) or [attributes]
            )
        elif feature.lower() in ("exon", "cds") and (parents := _PARENTS.search(attributes)):
            for transcript in [parents[1]] if parents[1] else parents[2].split(","):
                low, high = pieced.get(key := (contig, strand, unquote(transcript)), (start, end))
                pieced[key] = min(low, start), max(high, end)
    spans: _Spans = defaultdict(list)
    whole |= {(*key[:2], *span) for key, span in pieced.items() if key not in with_row}
    for contig, strand, start, end in whole:
        spans["gene body", contig, "."].append((start, end))
        if strand != ".":
            first = start if strand == "+" else end - 1
            spans["promoter", contig, "."].append((first - PROMOTER_FLANK, first + PROMOTER_FLANK + 1))
    if not spans:
        raise InputError(f"{path}: column 3 names no gene, transcript or RNA, nor an exon of one.")
    return Regions(["promoter", "gene body", "distal"], spans, are_exclusive=True)
