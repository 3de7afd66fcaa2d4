"""A lab's own small genome and reads, which start mostly at initiators.

A site is a contig, a 0-based position and a strand, and counts are a dict by site.
"""

import random
from collections import Counter
from functools import cache

from challenge import naive
from epic_bench import api

LENGTHS = {"chr2": 900, "chr10": 700, "chr1": 1100, "scaffold.7": 500, "chrX": 800}
TEST_CONTIGS = ["chr10", "chr1"]
WHITELIST = [
    (contig, start, end)
    for contig, length in LENGTHS.items()
    for start, end in ((0, 130), (150, 410), (411, length))
]


def _genome():
    """Each contig has a soft-masked stretch, and one of unknown and ambiguous bases."""
    rng = random.Random(0)
    genome = {}
    for contig, length in LENGTHS.items():
        letters = "".join(rng.choices("ACGT", k=length))
        genome[contig] = letters[:200] + letters[200:260].lower() + "NNNNNNnnRY" + letters[270:]
    return genome


GENOME = _genome()
SITES = [
    (contig, position, strand)
    for strand in "+-"
    for contig, length in LENGTHS.items()
    for position in range(length)
]


@cache
def reads(seed):
    """One replicate's counts. Both ends of every contig have some."""
    rng = random.Random(seed)
    counts = {}
    for site in SITES:
        contig, position, _ = site
        is_at_an_end = position in (0, LENGTHS[contig] - 1)
        if naive.is_initiator(GENOME, site) and rng.random() < 0.3:
            counts[site] = rng.randint(5, 60)
        elif is_at_an_end or rng.random() < 0.03:
            counts[site] = rng.randint(1, 12)
    return counts


def spread(counts, distances):
    """Each read counted at these distances downstream of its start."""
    moved = Counter()
    for (contig, start, strand), count in counts.items():
        for distance in distances:
            position = start + distance if strand == "+" else start - distance
            if 0 <= position < LENGTHS[contig]:
                moved[contig, position, strand] += count
    return moved


def swapped(counts):
    """Each read counted on the other strand."""
    other = {"+": "-", "-": "+"}
    return {(contig, position, other[strand]): count for (contig, position, strand), count in counts.items()}


def write_genome(folder):
    path = folder / "genome.fa"
    path.write_text("".join(f">{name} made up\n{letters}\n" for name, letters in GENOME.items()))
    return path


def write_bed6(path, counts):
    rows = [
        (contig, position, position + 1, ".", count, strand)
        for (contig, position, strand), count in counts.items()
    ]
    return naive.write_table(path, rows)


def write_bedgraph(path, counts, strand, sign=1):
    rows = [
        (contig, position, position + 1, sign * count)
        for (contig, position, own_strand), count in counts.items()
        if own_strand == strand
    ]
    return naive.write_table(path, rows)


def prepare(folder, challenge_id="lab", **choices):
    """Makes `folder/ref/lab`, from two replicates and the whitelist unless `choices` say otherwise."""
    defaults = {
        "genome": write_genome(folder),
        "test_contigs": TEST_CONTIGS,
        "output": folder / "ref",
        "whitelist": naive.write_table(folder / "whitelist.bed", WHITELIST),
    }
    if not choices.keys() & {"plus", "minus", "both"}:
        defaults["both"] = [write_bed6(folder / f"r{seed}.bed", reads(seed)) for seed in (1, 2)]
    return api.prepare(challenge_id=challenge_id, **defaults | choices)


def challenge(folder):
    """The folder of the usual challenge, made under `folder`."""
    prepare(folder)
    return folder / "ref" / "lab"
