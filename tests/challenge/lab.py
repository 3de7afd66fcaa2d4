"""A lab's own small genome and reads, which start mostly at initiators."""

import random
from functools import cache

from challenge import naive
from epic_bench import api

LENGTHS = {"chr2": 900, "chr10": 700, "chr1": 1100, "scaffold.7": 500, "chrX": 800}
TEST_CONTIGS = ["chr10", "chr1"]
WHITELIST = [(contig, *row) for contig, end in LENGTHS.items() for row in ((0, 130), (150, 410), (411, end))]


def _genome():
    rng = random.Random(0)
    genome = {}
    for contig, length in LENGTHS.items():
        letters = "".join(rng.choices("ACGT", k=length))
        genome[contig] = letters[:200] + letters[200:260].lower() + "NNNNNNnnRY" + letters[270:]
    return genome


GENOME = _genome()
SITES = [(contig, at, strand) for strand in "+-" for contig, end in LENGTHS.items() for at in range(end)]


@cache
def reads(seed):
    """Counts by contig, position and strand. Both ends of every contig have some."""
    rng, counts = random.Random(seed), {}
    for site in SITES:
        if naive.is_initiator(GENOME, site) and rng.random() < 0.3:
            counts[site] = rng.randint(5, 60)
        elif site[1] in (0, LENGTHS[site[0]] - 1) or rng.random() < 0.03:
            counts[site] = rng.randint(1, 12)
    return counts


def write_genome(folder):
    (path := folder / "genome.fa").write_text(
        "".join(f">{name} made up\n{seq}\n" for name, seq in GENOME.items())
    )
    return path


def write_bed6(path, counts):
    return naive.write_table(path, [(c, at, at + 1, ".", count, s) for (c, at, s), count in counts.items()])


def write_bedgraph(path, counts, strand, sign=1):
    rows = [
        (contig, at, at + 1, sign * count) for (contig, at, own), count in counts.items() if own == strand
    ]
    return naive.write_table(path, rows)


def prepare(folder, challenge_id="lab", **choices):
    """`folder/ref/lab`, from two replicates and the whitelist unless `choices` say otherwise."""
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
    prepare(folder)
    return folder / "ref" / "lab"
