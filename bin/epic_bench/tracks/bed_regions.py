"""Classes of regions from a BED file, whose fourth column names each row's class.

A name is an id, and not a class, in two cases: it ends in a peak number, as `sample_peak_1` does; or the file
has over `MAX_CLASSES` names and none repeats. Rows with an id or with no name form the one class `UNNAMED`.
"""

import logging
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from epic_bench.errors import InputError
from epic_bench.tracks.foreign_tables import advice_on_foreign_row
from epic_bench.tracks.region_rows import RegionRow, Regions, SpansByClass

MAX_CLASSES = 100
UNNAMED = "regions"
OTHER = "other"

_NAME_COLUMN = 3
_SCORE_COLUMN = 4
_STRAND_COLUMN = 5
# How MACS, Genrich and ENCODE number a peak, as in sample_peak_1, or one of its summits, as in peak_2a.
_PEAK_NUMBER = re.compile(r"peak_\d+[a-z]*$", re.IGNORECASE)

log = logging.getLogger(__name__)


class _Place(NamedTuple):
    """Where a row lies, and its line in the file."""

    contig: str
    strand: str
    start: int
    end: int
    line: int


def bed_regions(path: Path, rows: Iterable[RegionRow]) -> Regions:
    """The regions in the rows of a BED, with a class for each name that is not an id.

    The classes are sorted by name and may overlap. The last class, `OTHER`, is for bases in no region. Rows
    of length 0 are left out with a warning. Raises if no row remains.
    """
    names = []
    places = []
    for row in rows:
        names.append(_class_name(row))
        places.append(
            _Place(sys.intern(row.contig), row.strand(_STRAND_COLUMN), row.start, row.end, row.line)
        )
    ids = _ids_among(names)
    if ids:
        message = "%s: names such as %r are ids, so their rows are the one class %r."
        log.info(message, path, min(ids), UNNAMED)
        names = [UNNAMED if name in ids else name for name in names]
    _check_classes(path, names, places)

    spans: SpansByClass = defaultdict(list)
    empty_rows = 0
    for name, place in zip(names, places, strict=True):
        if place.start < place.end:
            spans[name, place.contig, place.strand].append((place.start, place.end))
        else:
            empty_rows += 1
    if not spans:
        remark = " that covers a base. BED rows are 0-based with the end left out" if empty_rows else ""
        raise InputError(f"{path}: found no row of BED (contig, start, end, name), GFF or GTF{remark}.")
    if empty_rows:
        message = "%s: %d rows end where they start, so they cover no base and are left out."
        log.warning(message, path, empty_rows)
    return Regions([*sorted(set(names) - {OTHER}), OTHER], spans, are_exclusive=False)


def _class_name(row: RegionRow) -> str:
    """A row's name in Unicode form NFC, or `UNNAMED` if the name is missing or a dot.

    Raises if a strand stands in the column of the name or of the score.
    """
    name = row.field(_NAME_COLUMN)
    if name in ("+", "-") or row.field(_SCORE_COLUMN) in ("+", "-"):
        advice = "whose strand is not in column 6. BED has a name and a score before it."
        raise row.error(advice_on_foreign_row("\t".join(row.fields)) or advice)
    return UNNAMED if name in ("", ".") else unicodedata.normalize("NFC", name)


def _ids_among(names: list[str]) -> set[str]:
    """The names that are ids and not classes.

    If there are over `MAX_CLASSES` names and none repeats, every name is an id. Otherwise the ids are the
    names that end in a peak number.
    """
    given = [name for name in names if name != UNNAMED]
    distinct = set(given)
    if len(distinct) > MAX_CLASSES and len(distinct) == len(given):
        return distinct
    return {name for name in distinct if _PEAK_NUMBER.search(name)}


def _check_classes(path: Path, names: list[str], places: list[_Place]) -> None:
    """Raises if two names differ only in their letter case, or if there are too many names."""
    spellings: dict[str, str] = {}
    for name, place in zip(names, places, strict=True):
        earlier = spellings.setdefault(name.casefold(), name)
        if earlier != name:
            raise InputError(
                f"{path}, line {place.line}: {name!r} is {earlier!r} in an earlier row. Spell it one way."
            )
        if len(spellings) > MAX_CLASSES:
            raise InputError(
                f"{path}, line {place.line}: {name!r} makes over {MAX_CLASSES} names. Column 4 names a class "
                "of regions, such as enhancer. To make all rows one class, put a dot in that column."
            )
