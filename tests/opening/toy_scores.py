"""Scores for toyFly, and small challenges, that the tests of opening share."""

import numpy as np

from challenge import naive
from epic_bench import api
from places import TEST_DATA

TOY = TEST_DATA / "toyFly"
SITES = naive.sites(TOY)
IS_N = naive.is_n(TOY)
SUBMISSION = naive.read_vector(TEST_DATA / "entries/promoter-net/toyFly.txt.gz")
RAW = np.random.default_rng(0).normal(np.log(SUBMISSION + 1e-3), 0.1)
STRAND_WORDS = {"+": "plus", "-": "minus"}


def converted(scores, folder, challenge=TOY, **choices):
    """The levels of the submission that `convert` makes of the scores."""
    output = folder / "out.txt.gz"
    api.convert(scores, challenge, output, **choices)
    return np.rint(naive.read_vector(output) * 1e5)


def as_bed(path, scores, is_listed, sites=SITES):
    """A BED6 with a row for each site that `is_listed`."""
    rows = [
        (contig, base, base + 1, ".", score, strand)
        for (contig, base, strand), score, has_row in zip(sites, scores.tolist(), is_listed, strict=True)
        if has_row
    ]
    return naive.write_table(path, rows)


def bare_challenge(folder, rows, lengths):
    """A challenge with only a genome's index and a template, whose rows are a contig, a start and an end."""
    (folder / "for_participants").mkdir(parents=True, exist_ok=True)
    (folder / "genome").mkdir(exist_ok=True)
    template = [(*row, ".", 0, strand) for strand in "+-" for row in rows]
    naive.write_table(folder / "for_participants/template.test.bed.gz", template)
    naive.write_table(folder / "genome/genome.fa.fai", lengths.items())
    return folder
