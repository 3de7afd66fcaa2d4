"""bigWig, as Kent et al. (2010) describe it. No library for it has wheels for every supported Python."""

from epic_bench.tracks.bigwig.reading import is_bigwig, read_bigwig
from epic_bench.tracks.bigwig.writing import LONGEST_CONTIG, NOTE_OFFSET, Runs, write_bigwig

__all__ = ["LONGEST_CONTIG", "NOTE_OFFSET", "Runs", "is_bigwig", "read_bigwig", "write_bigwig"]
