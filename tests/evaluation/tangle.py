"""A small challenge with all that can go wrong in a diagnosis, and its figures from one whole table."""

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


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode(), 1))


def make(folder):
    """Writes the challenge, and gives a row for each position."""
    rng = np.random.default_rng(3)
    genome = {name: "".join(rng.choice(list("ACGTacgtN"), length)) for name, length in LENGTHS.items()}
    sites = [(c, strand, base) for strand in "+-" for c, start, end in ROWS for base in range(start, end)]
    table = pd.DataFrame(sites, columns=["contig", "strand", "base"])
    size = len(table)
    rate = np.repeat(rng.choice([0.002, 0.02, 0.3], size), 40)[:size] * rng.pareto(2, size)
    rate[table.contig == "speck"] = 0
    table["r1"], table["r2"], table["r10"] = rng.poisson(rate, (3, size))
    table["reads"] = table.r1 + table.r2 + table.r10
    # Few levels, so that there are ties.
    table["level"] = np.rint(30 * np.tanh(rate * rng.lognormal(size=size) + rng.random(size) / 3)) ** 3
    table["level"] = table.level.astype(int)
    # The halves change within bins, and differ between the strands.
    table["first_half"] = np.arange(size) // 1777 % 2 == 0
    pairs = [(f"N{genome[c]}N"[base : base + 3].upper(), strand) for c, strand, base in sites]
    table["initiator"] = [
        word[:2] in ("CA", "CG", "TA", "TG") if strand == "+" else word[1:] in ("TG", "CG", "TA", "CA")
        for word, strand in pairs
    ]

    write(folder / "genome/genome.fa.gz", (f">{name}\n{letters}" for name, letters in genome.items()))
    rows = (f"{c}\t{start}\t{end}\t.\t0.0\t{strand}" for strand in "+-" for c, start, end in ROWS)
    write(folder / "for_participants/template.test.bed.gz", rows)
    write(folder / "scoring/mask1-test.txt.gz", table.first_half.astype(int))
    write(folder / "regions.bed.gz", ("{}\t{}\t{}\t{}\t0\t{}".format(*row) for row in REGIONS))
    write_truth(folder, table)
    return table


def write_truth(folder, table):
    for column, track in {"reads": "", "r1": "-r1", "r2": "-r2", "r10": "-r10"}.items():
        write(folder / f"ground_truth/csRNA{track}-test.txt.gz", table[column])


def ranked(table, phase):
    """With each position's bootstrap block."""
    is_ranked = (table.first_half == (phase == "leaderboard")).to_numpy() | (phase == "whole")
    bases = is_ranked.reshape(2, -1).any(axis=0)
    edges = np.flatnonzero(bases)[np.arange(1, 100) * bases.sum() // 100]
    blocks = np.tile(edges.searchsorted(np.arange(len(bases)), "right"), 2)
    return table.assign(block=blocks, is_ranked=is_ranked)


def kept(table, threshold, truth="reads"):
    return table[table.is_ranked & ((table[truth] == 0) | (table[truth] > threshold))]


def keys(table, width):
    return [table.contig, table.strand, table.base // width]


def bins(table, threshold, width):
    blocks = (by_base := table.sort_values("base")).groupby(keys(by_base, width)).block.first()
    own = kept(table, threshold)
    return own.groupby(keys(own, width)).agg({"reads": "sum", "level": "max"}).join(blocks)


def regions(table, rows=REGIONS):
    """Whether each position is in each class."""
    inside = {row[3]: False for row in rows}
    for contig, start, end, name, strand in rows:
        here = (table.contig == contig) & table.base.between(start, end - 1)
        inside[name] |= here & ((table.strand == strand) | (strand == "."))
    return inside | {"other": inside.get("other", False) | ~np.any(list(inside.values()), axis=0)}


def figures(counts, scores):
    """A group's positions, positives and defined metrics."""
    counts, scores = np.asarray(counts), np.asarray(scores)
    metrics, positive = oracle.metrics(counts, scores), counts > 0
    if len(set(counts[positive])) < 2 or len(set(scores[positive])) < 2:
        del metrics["pearson"], metrics["spearman"]
    defined = {name: value for name, value in metrics.items() if value is not None and positive.any()}
    return {"positions": len(counts), "positives": positive.sum(), **defined}


def interval(table, weights):
    praucs = [
        average_precision_score(table.reads > 0, table.level, sample_weight=own[table.block])
        for own in weights
    ]
    return np.percentile(praucs, [2.5, 97.5]).tolist()


def summits(table):
    offsets, chances = [], []
    for (_, strand, _), locus in table.groupby(keys(table, 100)):
        if locus.reads.sum() >= 10:
            locus = locus.sort_values("base", ascending=strand == "+")
            summit, best = (locus.base[locus[column].idxmax()] for column in ("reads", "level"))
            offsets.append(best - summit if strand == "+" else summit - best)
            chances.append([np.mean(abs(locus.base - summit) <= reach) for reach in (0, 5)])
    shares = [np.mean(np.abs(offsets) <= reach) for reach in (0, 5)] + list(np.mean(chances, axis=0))
    return {
        "loci": len(offsets),
        **dict(zip(("exact", "within_5", "chance_exact", "chance_within_5"), shares, strict=True)),
        "offsets": [offsets.count(offset) for offset in range(-99, 100)],
    }


def examples(table, threshold):
    own, reads = kept(table, threshold), table[table.is_ranked & (table.reads > 0)]
    above = own.level.rank(method="min", ascending=False) - 1
    is_call = (above < np.sum(own.reads > 0)) & (own.level > own.level.min())
    for kind, rows, column in (
        ("missed", own[~is_call & (own.reads > 0)], "reads"),
        ("false call", own[is_call & (own.reads == 0)], "level"),
    ):
        rows = rows.sort_values(column, ascending=False, kind="stable")
        for row in rows.groupby(keys(rows, 100)).head(1).head(10).itertuples():
            near = reads.base[(reads.contig == row.contig) & (reads.strand == row.strand)]
            distance = min(abs(near - row.base), default=None)
            rank = np.sum(own.level > row.level) + 1
            yield kind, row.contig, row.base, row.strand, row.reads, row.level / 1e5, rank, distance


def locus(table, contig, start, end):
    """The reads and the scores, on plus and minus."""
    shown = np.full((2, 2, end - start), np.nan)
    for row in table[
        table.is_ranked & (table.contig == contig) & table.base.between(start, end - 1)
    ].itertuples():
        shown[:, "+-".index(row.strand), row.base - start] = row.reads, row.level / 1e5
    return shown
