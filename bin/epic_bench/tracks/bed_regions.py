"""Classes of regions from a BED file, whose fourth column names each row's class."""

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
FEW_CLASSES = 10  # So few may well have a row each.
UNNAMED = "regions"
OTHER = "other"

_NAME_COLUMN = 3
_SCORE_COLUMN = 4
_STRAND_COLUMN = 5
# Names are ids if at least this share of them is distinct. A few may repeat, as those of genes do.
_MOSTLY_DISTINCT = 0.9
# What numbers a peak, as in peak_1, or one of its summits, as in peak_2a.
_NUMBERING = re.compile(r"\d+[a-z]?\b|\d")

log = logging.getLogger(__name__)


class _Place(NamedTuple):
    """Where a row lies, and its line in the file."""

    contig: str
    strand: str
    start: int
    end: int
    line: int


def bed_regions(path: Path, rows: Iterable[RegionRow]) -> Regions:
    """A class for each name in the rows of a BED. If the names are only ids, all rows are one class."""
    names = []
    places = []
    for row in rows:
        names.append(_class_name(row))
        places.append(
            _Place(sys.intern(row.contig), row.strand(_STRAND_COLUMN), row.start, row.end, row.line)
        )
    if _are_ids(names):
        message = "%s: each row or peak has a name of its own, so all rows are the one class %r."
        log.warning(message, path, UNNAMED)
        names = [UNNAMED] * len(names)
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
    """The name of a row's class. Raises if a strand stands where the name or the score belongs."""
    name = row.field(_NAME_COLUMN)
    if name in ("+", "-") or row.field(_SCORE_COLUMN) in ("+", "-"):
        advice = "whose strand is not in column 6. BED has a name and a score before it."
        raise row.error(advice_on_foreign_row("\t".join(row.fields)) or advice)
    return UNNAMED if name in ("", ".") else unicodedata.normalize("NFC", name)


def _are_ids(names: list[str]) -> bool:
    """Whether the names only tell rows apart, as a peak caller's do, and name no classes."""
    distinct = set(names)
    stems = {_NUMBERING.sub("", name) for name in distinct}
    are_many = len(distinct) > FEW_CLASSES
    if len(distinct) == len(names):
        differ_only_in_number = len(names) > 1 and len(stems) == 1
        return are_many or differ_only_in_number
    # Every name repeats where the peaks of several samples were joined.
    are_peaks = are_many and all("peak" in stem.lower() for stem in stems)
    return are_peaks or len(distinct) > max(MAX_CLASSES, _MOSTLY_DISTINCT * len(names))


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
                "of regions, such as enhancer. With only three columns, all rows are one class."
            )
