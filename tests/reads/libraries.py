"""Made-up libraries of reads on the lab's genome, and the counts that `prepare` makes of them."""

from typing import NamedTuple

from challenge import lab, naive

# A read that starts this far from a contig's ends lies wholly inside it.
MARGIN = 90

REVERSE = 0x10


class Record(NamedTuple):
    """A line of SAM, with a 0-based start."""

    flag: int
    contig: str
    start: int
    quality: int = 60
    cigar: str = "1M"
    bases: str = "*"


def is_inner(site):
    contig, position, _ = site
    return MARGIN < position < lab.LENGTHS[contig] - MARGIN


READS = {site: count for site, count in lab.reads(1).items() if is_inner(site)}


def write_bam(path, records, lengths=lab.LENGTHS):
    import pysam

    header = pysam.AlignmentHeader.from_references(list(lengths), list(lengths.values()))
    with pysam.AlignmentFile(path, "wb", header=header) as file:
        for flag, contig, start, quality, cigar, bases in records:
            line = f"r\t{flag}\t{contig}\t{start + 1}\t{quality}\t{cigar}\t*\t0\t0\t{bases}\t*"
            file.write(pysam.AlignedSegment.fromstring(line, header))
    return path


def counts_of(challenge):
    """The reads of both parts, by contig, position and strand."""
    counts = {}
    for part, subfolder in (("train", "for_participants"), ("test", "ground_truth")):
        vector = naive.read_vector(challenge / subfolder / f"csRNA-{part}.txt.gz")
        for site, count in zip(naive.sites(challenge, part), vector, strict=True):
            if count:
                counts[site] = count
    return counts


class Prepared(NamedTuple):
    counts: dict
    printed: str


def prepared(folder, **choices):
    """What `prepare` makes of the reads that `choices` name, with every base scored."""
    choices.setdefault("both", ())
    quality = lab.prepare(folder, whitelist=None, overwrite=True, **choices)
    return Prepared(counts_of(folder / "ref/lab"), str(quality))
