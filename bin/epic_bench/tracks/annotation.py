"""Promoters and gene bodies from the genes and transcripts of a GFF or GTF."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from epic_bench.errors import InputError
from epic_bench.tracks.region_rows import BOTH_STRANDS, RegionRow, Regions, SpansByClass

PROMOTER_FLANK = 500
FEATURE_COLUMN = 2

_STRAND_COLUMN = 6
_ATTRIBUTES_COLUMN = 8
_GENE_OR_TRANSCRIPT = re.compile(r".*(gene|transcript|RNA)", re.IGNORECASE)
_EXON_FEATURES = ("exon", "cds")
_PROTEINS = ("protein", "polypeptide")
_OWN_ID = re.compile(r'(?:transcript_id\s+|\bID=)"*([^";]+)')
_PARENTS = re.compile(r'transcript_id\s+"*(?P<in_gtf>[^";]+)|\bParent=(?P<in_gff>[^";]+)')


class _Transcript(NamedTuple):
    """A gene or a transcript, 0-based and half-open."""

    contig: str
    strand: str
    start: int
    end: int


def annotation_regions(path: Path, rows: Iterable[RegionRow]) -> Regions:
    """The classes "promoter", "gene body" and "distal", from the rows of a GFF or GTF.

    A promoter is the 5' base of a gene or transcript and `PROMOTER_FLANK` bases on each side. An unstranded
    feature has no promoter. Promoters win where they overlap a gene body, and every other base is distal.
    Each class covers both strands. Raises if the file has no gene or transcript.
    """
    spans: SpansByClass = defaultdict(list)
    for contig, strand, start, end in _transcripts(rows):
        spans["gene body", contig, BOTH_STRANDS].append((start, end))
        if strand != BOTH_STRANDS:
            first_base = start if strand == "+" else end - 1
            promoter = (first_base - PROMOTER_FLANK, first_base + PROMOTER_FLANK + 1)
            spans["promoter", contig, BOTH_STRANDS].append(promoter)
    if not spans:
        raise InputError(f"{path}: column 3 names no gene, transcript or RNA, nor an exon of one.")
    return Regions(["promoter", "gene body", "distal"], spans, are_exclusive=True)


def _transcripts(rows: Iterable[RegionRow]) -> set[_Transcript]:
    """The span of every gene and transcript.

    A transcript that is only named as the parent of exons or CDSs runs from the first of those to the last.
    """
    transcripts = set()
    # The keys of this set and this dict are (contig, strand, id).
    with_own_row: set[tuple[str, str, str]] = set()
    span_of_exons: dict[tuple[str, str, str], tuple[int, int]] = {}
    for row in rows:
        feature = row.field(FEATURE_COLUMN)
        strand = row.strand(_STRAND_COLUMN)
        attributes = " ".join(row.fields[_ATTRIBUTES_COLUMN:]).strip()
        if feature.lower() in _PROTEINS:  # TAIR gives each CDS its protein as a second parent.
            with_own_row.update((row.contig, strand, unquote(name)) for name in _OWN_ID.findall(attributes))
        elif _GENE_OR_TRANSCRIPT.fullmatch(feature):
            transcripts.add(_Transcript(row.contig, strand, row.start, row.end))
            ids = _OWN_ID.findall(attributes) or [attributes]  # AUGUSTUS writes the id with no key.
            with_own_row.update((row.contig, strand, unquote(name)) for name in ids)
        elif feature.lower() in _EXON_FEATURES:
            for parent in _parent_ids(attributes):
                key = (row.contig, strand, unquote(parent))
                start, end = span_of_exons.get(key, (row.start, row.end))
                span_of_exons[key] = (min(start, row.start), max(end, row.end))
    for key, (start, end) in span_of_exons.items():
        if key not in with_own_row:
            contig, strand, _ = key
            transcripts.add(_Transcript(contig, strand, start, end))
    return transcripts


def _parent_ids(attributes: str) -> list[str]:
    """The ids of the transcripts that an exon belongs to. GTF names one, and GFF3 may list several."""
    found = _PARENTS.search(attributes)
    if not found:
        return []
    return [found["in_gtf"]] if found["in_gtf"] else found["in_gff"].split(",")
