"""The classes of a user's regions, as spans of a challenge's offsets.

An offset is a position's index in a vector, and a span is a half-open range, as a row (start, end).
"""

import logging
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.sites import MINUS_STRAND, PLUS_STRAND, Sites
from epic_bench.scoring.spans import complement, merged
from epic_bench.storage.streams import as_path
from epic_bench.tracks.regions import read_regions

_NO_SPANS = np.zeros((0, 2), np.int64)
_STRANDS_OF_SIGN = {"+": [PLUS_STRAND], "-": [MINUS_STRAND], ".": [PLUS_STRAND, MINUS_STRAND]}

log = logging.getLogger(__name__)


def _union(*spans: Array) -> Array:
    """The union of the arrays of spans, as sorted, disjoint spans."""
    return merged(np.concatenate([_NO_SPANS, *spans]))


def _without(spans: Array, removed: Array, length: int) -> Array:
    """The set difference `spans` minus `removed`. Both must lie between 0 and `length`."""
    return complement(_union(complement(spans, length), removed), length)


def region_offsets(path: Path, challenge: Challenge, sites: Sites) -> dict[str, Array]:
    """The spans of offsets in each class of a BED, GFF or GTF file, by the class's name.

    If the file's classes are exclusive, a position belongs only to the first class that covers it. The last
    class also gets the positions that no class covers.
    """
    template = challenge.template
    has_genome = challenge.genome_index_file.exists() or challenge.genome_file.exists()
    contig_lengths = challenge.contig_lengths if has_genome else None
    regions = read_regions(as_path(path), contig_lengths, template.contigs)

    coordinates: dict[str, list[Array]] = {name: [] for name in regions.names}
    for (name, contig, sign), bases in regions.spans.items():
        if contig in template.contig_sizes:
            for strand in _STRANDS_OF_SIGN[sign]:
                coordinates[name].append(sites.spans(contig, strand, np.array(bases)))

    classes = {}
    in_any_class = _NO_SPANS
    for name, coordinate_spans in coordinates.items():
        offset_spans, _ = sites.find(_union(*coordinate_spans))
        offset_spans = merged(offset_spans)
        if regions.are_exclusive:
            offset_spans = _without(offset_spans, in_any_class, template.length)
        classes[name] = offset_spans
        in_any_class = _union(in_any_class, offset_spans)
    if not len(in_any_class):
        log.warning("%s: no region holds a test position of %s.", path, challenge.id)

    last_class = regions.names[-1]
    classes[last_class] = _union(classes[last_class], complement(in_any_class, template.length))
    return classes
