"""The classes of a user's regions, as spans of a challenge's offsets."""

import logging
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.sites import Sites
from epic_bench.scoring.spans import merged, outside
from epic_bench.storage.streams import as_path
from epic_bench.tracks.regions import read_regions

_NONE = np.zeros((0, 2), np.int64)

log = logging.getLogger(__name__)


def region_offsets(path: Path, challenge: Challenge, sites: Sites) -> dict[str, Array]:
    """The last class also has the positions that are in no other."""
    template = challenge.template
    has_genome = challenge.genome_index_file.exists() or challenge.genome_file.exists()
    regions = read_regions(as_path(path), challenge.contig_lengths if has_genome else None, template.contigs)
    parts: dict[str, list[Array]] = {name: [_NONE] for name in regions.names}
    for (name, contig, sign), bases in regions.spans.items():
        for strand in {"+": [0], "-": [1], ".": [0, 1]}[sign] if contig in template.contig_sizes else []:
            parts[name].append(sites.spans(contig, strand, np.array(bases)))

    classes, taken = {}, _NONE
    for name, found in parts.items():
        spans = merged(sites.find(merged(np.concatenate(found)))[0])
        if regions.are_exclusive:
            spans = outside(np.concatenate([outside(spans, template.length), taken]), template.length)
        classes[name], taken = spans, merged(np.concatenate([taken, spans]))
    if not len(taken):
        log.warning("%s: no region holds a test position of %s.", path, challenge.id)
    rest = regions.names[-1]
    return classes | {rest: merged(np.concatenate([classes[rest], outside(taken, template.length)]))}
