"""A tiny, awkward challenge, and the vector that a model should give on it, worked out base by base."""

import gzip
import json
import random
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
from click.testing import CliRunner

from challenge import naive
from epic_bench.cli import main
from places import ROOT

_rng = random.Random(1)
# Mostly upper case, with some lower case, N and other letters of IUPAC's.
_LETTER_WEIGHTS = dict.fromkeys("ACGT", 9) | dict.fromkeys("acgt", 2) | dict.fromkeys("NRy", 1)
_CONTIG_BASES = {"train": 50, "HiC|scaffold.2": 403, "chr1": 3001, "speck": 3}
GENOME = {
    name: "".join(_rng.choices(list(_LETTER_WEIGHTS), _LETTER_WEIGHTS.values(), k=length))
    for name, length in _CONTIG_BASES.items()
}
# In another order than the genome's, with rows at both ends of a contig, touching, near, far and backwards.
ROWS = [
    ("chr1", 0, 130),
    ("chr1", 130, 131),
    ("chr1", 150, 420),
    ("chr1", 2800, 3001),
    ("speck", 0, 3),
    ("HiC|scaffold.2", 200, 390),
    ("HiC|scaffold.2", 7, 90),
    ("chr1", 1500, 1540),
]
LENGTH = 2 * sum(end - start for _, start, end in ROWS)
REACH = 3


def write_challenge(folder):
    """Writes the challenge of `GENOME` and `ROWS`, with no truth, and returns its folder."""
    fasta = "".join(f">{name} a remark\n{letters}\n" for name, letters in GENOME.items())
    template = "".join(
        f"{contig}\t{start}\t{end}\t.\t0.0\t{strand}\n" for strand in "+-" for contig, start, end in ROWS
    )
    files = {"genome/genome.fa.gz": fasta, "for_participants/template.test.bed.gz": template}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(gzip.compress(text.encode()))
    (folder / "challenge.json").write_text(json.dumps({"species": "musca_ficta", "cell_type": "wing"}))
    return folder


def lopsided(sequence):
    """Five-decimal values that tell a base, the one `REACH` before it and the one after it."""
    beyond_the_end = 5
    codes = ["ACGTN".index(base) for base in sequence]
    padded = np.array([beyond_the_end] * REACH + codes + [beyond_the_end])
    before = padded[: len(sequence)]
    own = padded[REACH:-1]
    after = padded[REACH + 1 :]
    return (9001 * own + 1303 * before + 157 * after) / 1e5


def strand_as_sent(contig, strand):
    """A whole contig's strand from 5' to 3', in the letters ACGTN."""
    bases = [base if base in "ACGT" else "N" for base in GENOME[contig].upper()]
    if strand == "-":
        bases = ["TGCAN"["ACGTN".index(base)] for base in reversed(bases)]
    return "".join(bases)


def expected_values(track=lopsided, bin_size=1, trim=0):
    """The vector that `track` gives if each strand of each contig is sent whole, and binned by its mean."""
    vector = []
    for strand in "+-":
        for contig, start, end in ROWS:
            values = track(strand_as_sent(contig, strand))
            for position in range(start, end):
                index = position if strand == "+" else len(values) - 1 - position
                bin_start = index - (index + trim) % bin_size
                in_bin = values[max(bin_start, 0) : bin_start + bin_size]
                vector.append(sum(in_bin) / len(in_bin))
    return np.array(vector)


def lines(path):
    """The lines of a gzipped file."""
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def five_decimals(values):
    """The lines of a submission that has these values, rounded."""
    return [f"{round(value * 1e5) / 1e5:.5f}" for value in values]


def ranked(values):
    """The lines of raw values under the default map."""
    letters = "".join(GENOME[contig][start:end] for contig, start, end in ROWS)
    is_known = np.tile([letter in "ACGTacgt" for letter in letters], 2)
    levels = np.zeros(LENGTH)
    levels[is_known] = naive.rank_power(values[is_known], 0.3)
    return five_decimals(levels / 1e5)


def invoke(*arguments, status=0):
    """Runs a command in this process, which spares its start. Warnings go to `caplog`."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@contextmanager
def started(*arguments):
    """A command in a process of its own, which is killed at the end if it still runs."""
    command = [sys.executable, ROOT / "bin" / "epic-bench", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()
