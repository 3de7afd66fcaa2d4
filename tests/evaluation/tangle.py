"""A small challenge with all that can go wrong in a diagnosis, and its figures from one whole table.

The table has a row for each position: its contig, strand and base, its reads and those of three replicates,
an entry's level, and whether it is in the first half and an initiator.
"""

import gzip

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import oracle

# Rows that touch, share a bin, run backwards, come back to a contig, and end with a contig.
ROWS = [
    ("b", 1203, 3456),
    ("b", 3456, 3457),
    ("b", 3459, 4000),
    ("speck", 0, 3),
    ("a", 2995, 9000),
    ("a", 7, 1504),
    ("a", 1508, 2993),
    ("b", 0, 1201),
    ("b", 12_345, 14_321),
]
LENGTHS = {"a": 9000, "train": 50, "b": 15_000, "speck": 3}
REGIONS = [
    ("a", 0, 2500, "wide", "."),
    ("a", 2000, 6000, "wide", "."),
    ("b", 100, 13_000, "one strand", "-"),
    ("a", 1000, 4000, "one strand", "+"),
    ("b", 3400, 3470, "narrow", "."),
    ("b", 1300, 1400, "narrow", "."),
    ("b", 14_000, 15_000, "wide", "+"),
    ("a", 5900, 6100, "other", "."),
    ("train", 0, 50, "unused", "."),
    ("a", 150, 9000, "most", "."),
    ("b", 0, 2000, "most", "+"),
]
# The halves change within bins, and differ between the strands.
POSITIONS_IN_ONE_HALF = 1777
BLOCKS = 100


def write(path, lines):
    """Writes the lines as a gzipped file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode(), 1))


def _is_initiator(genome, contig, strand, base):
    """Whether the base is a purine after a pyrimidine, as its own strand reads."""
    before, own, after = f"N{genome[contig]}N"[base : base + 3].upper()
    if strand == "+":
        return before in "CT" and own in "AG"
    return own in "CT" and after in "AG"


def _table(genome, rng):
    sites = [
        (contig, strand, base) for strand in "+-" for contig, start, end in ROWS for base in range(start, end)
    ]
    table = pd.DataFrame(sites, columns=["contig", "strand", "base"])
    size = len(table)
    rate_of_stretch = np.repeat(rng.choice([0.002, 0.02, 0.3], size), 40)[:size]
    rate = rate_of_stretch * rng.pareto(2, size)
    rate[table.contig == "speck"] = 0
    table["r1"], table["r2"], table["r10"] = rng.poisson(rate, (3, size))
    table["reads"] = table.r1 + table.r2 + table.r10
    # Only 31 different levels, so that there are ties.
    belief = np.tanh(rate * rng.lognormal(size=size) + rng.random(size) / 3)
    table["level"] = (np.rint(30 * belief) ** 3).astype(int)
    table["first_half"] = np.arange(size) // POSITIONS_IN_ONE_HALF % 2 == 0
    table["initiator"] = [_is_initiator(genome, *site) for site in sites]
    return table


def make(folder):
    """Writes the challenge, and gives its table."""
    rng = np.random.default_rng(3)
    genome = {name: "".join(rng.choice(list("ACGTacgtN"), length)) for name, length in LENGTHS.items()}
    table = _table(genome, rng)
    template = [
        f"{contig}\t{start}\t{end}\t.\t0.0\t{strand}" for strand in "+-" for contig, start, end in ROWS
    ]
    write(folder / "genome/genome.fa.gz", (f">{name}\n{letters}" for name, letters in genome.items()))
    write(folder / "for_participants/template.test.bed.gz", template)
    write(folder / "scoring/mask1-test.txt.gz", table.first_half.astype(int))
    write(folder / "regions.bed.gz", ("{}\t{}\t{}\t{}\t0\t{}".format(*row) for row in REGIONS))
    write_truth(folder, table)
    return table


def write_truth(folder, table):
    """Writes the table's reads and replicates as the challenge's truth."""
    write(folder / "ground_truth/csRNA-test.txt.gz", table.reads)
    for replicate in ("r1", "r2", "r10"):
        write(folder / f"ground_truth/csRNA-{replicate}-test.txt.gz", table[replicate])


def ranked(table, phase):
    """The table with two more columns: whether the phase ranks a position, and its bootstrap block."""
    first_half = table.first_half.to_numpy()
    is_ranked = {"leaderboard": first_half, "final": ~first_half, "whole": np.ones(len(table), bool)}[phase]
    is_base_ranked = is_ranked.reshape(2, -1).any(axis=0)
    ranked_bases = np.flatnonzero(is_base_ranked)
    block_starts = ranked_bases[np.arange(1, BLOCKS) * len(ranked_bases) // BLOCKS]
    block_of_base = block_starts.searchsorted(np.arange(len(is_base_ranked)), "right")
    return table.assign(block=np.tile(block_of_base, 2), is_ranked=is_ranked)


def kept(table, threshold, truth="reads"):
    """The ranked rows that are no noise in the column `truth`."""
    return table[table.is_ranked & ((table[truth] == 0) | (table[truth] > threshold))]


def _by_bin(table, width):
    return table.groupby([table.contig, table.strand, table.base // width])


def bins(table, threshold, width):
    """A row for each bin: its reads, its highest level, and the block of its first base."""
    blocks = _by_bin(table.sort_values("base"), width).block.first()
    return _by_bin(kept(table, threshold), width).agg({"reads": "sum", "level": "max"}).join(blocks)


def regions(table):
    """For each class of `REGIONS`, whether each position is in it. `other` also has those in no class."""
    inside = {}
    for contig, start, end, name, strand in REGIONS:
        is_in_span = (table.contig == contig) & table.base.between(start, end - 1)
        is_on_strand = (table.strand == strand) | (strand == ".")
        inside[name] = inside.get(name, False) | (is_in_span & is_on_strand)
    is_in_no_class = ~np.any(list(inside.values()), axis=0)
    inside["other"] |= is_in_no_class
    return inside


def figures(counts, scores):
    """A group's positions, positives and defined metrics."""
    counts = np.asarray(counts)
    scores = np.asarray(scores)
    is_positive = counts > 0
    sizes = {"positions": len(counts), "positives": is_positive.sum()}
    if not is_positive.any():
        return sizes
    metrics = oracle.metrics(counts, scores)
    if len(set(counts[is_positive])) < 2 or len(set(scores[is_positive])) < 2:
        del metrics["pearson"]
        del metrics["spearman"]
    return sizes | {name: value for name, value in metrics.items() if value is not None}


def interval(table, weights):
    """The 95% interval of prauc. `weights` has a row of the blocks' weights for each replicate."""
    praucs = [
        average_precision_score(table.reads > 0, table.level, sample_weight=block_weights[table.block])
        for block_weights in weights
    ]
    return np.percentile(praucs, [2.5, 97.5]).tolist()


def summits(table):
    """The fields of `Summits`."""
    offsets = []
    chances_exact = []
    chances_within_5 = []
    for (_, strand, _), rows in _by_bin(table, 100):
        if rows.reads.sum() < 10:
            continue
        # Of equals, the most upstream counts.
        from_upstream = rows.sort_values("base", ascending=strand == "+")
        summit = rows.base[from_upstream.reads.idxmax()]
        best = rows.base[from_upstream.level.idxmax()]
        offsets.append(best - summit if strand == "+" else summit - best)
        chances_exact.append(np.mean(rows.base == summit))
        chances_within_5.append(np.mean(abs(rows.base - summit) <= 5))
    return {
        "loci": len(offsets),
        "exact": np.mean(np.abs(offsets) == 0),
        "within_5": np.mean(np.abs(offsets) <= 5),
        "chance_exact": np.mean(chances_exact),
        "chance_within_5": np.mean(chances_within_5),
        "offsets": [offsets.count(offset) for offset in range(-99, 100)],
    }


def examples(table, threshold):
    """Yields the fields of each `Example` but for its locus."""
    scored = kept(table, threshold)
    with_reads = table[table.is_ranked & (table.reads > 0)]
    positions_above = scored.level.rank(method="min", ascending=False) - 1
    is_call = (positions_above < np.sum(scored.reads > 0)) & (scored.level > scored.level.min())
    missed = scored[~is_call & (scored.reads > 0)]
    false_calls = scored[is_call & (scored.reads == 0)]
    worst_first = {
        "missed": missed.sort_values("reads", ascending=False, kind="stable"),
        "false call": false_calls.sort_values("level", ascending=False, kind="stable"),
    }
    for kind, rows in worst_first.items():
        one_in_each_bin = _by_bin(rows, 100).head(1)
        for row in one_in_each_bin.head(10).itertuples():
            is_on_strand = (with_reads.contig == row.contig) & (with_reads.strand == row.strand)
            distance = min(abs(with_reads.base[is_on_strand] - row.base), default=None)
            rank = np.sum(scored.level > row.level) + 1
            yield kind, row.contig, row.base, row.strand, row.reads, row.level / 1e5, rank, distance


def locus(table, contig, start, end):
    """The reads and the scores from `start` to `end`, each with a row for plus and one for minus."""
    reads = np.full((2, end - start), np.nan)
    scores = np.full((2, end - start), np.nan)
    is_shown = table.is_ranked & (table.contig == contig) & table.base.between(start, end - 1)
    for row in table[is_shown].itertuples():
        cell = ("+-".index(row.strand), row.base - start)
        reads[cell] = row.reads
        scores[cell] = row.level / 1e5
    return [reads, scores]
