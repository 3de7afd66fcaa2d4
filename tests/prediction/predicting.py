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
GENOME = {
    name: "".join(_rng.choices("ACGTacgtNRy", [9, 9, 9, 9, 2, 2, 2, 2, 1, 1, 1], k=length))
    for name, length in {"train": 50, "HiC|scaffold.2": 403, "chr1": 3001, "speck": 3}.items()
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
    fasta = "".join(f">{name} a remark\n{letters}\n" for name, letters in GENOME.items())
    template = "".join(
        f"{c}\t{start}\t{end}\t.\t0.0\t{strand}\n" for strand in "+-" for c, start, end in ROWS
    )
    for name, text in {
        "genome/genome.fa.gz": fasta,
        "for_participants/template.test.bed.gz": template,
    }.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(gzip.compress(text.encode()))
    (folder / "challenge.json").write_text(json.dumps({"species": "musca_ficta", "cell_type": "wing"}))
    return folder


def lopsided(sequence):
    """Five-decimal values that tell a base, the one `REACH` before it and the one after it."""
    codes = [5] * REACH + ["ACGTN".index(base) for base in sequence] + [5]
    return (
        np.array(
            [
                (9001 * codes[i + REACH] + 1303 * codes[i] + 157 * codes[i + REACH + 1])
                for i in range(len(sequence))
            ]
        )
        / 1e5
    )


def expected_values(track=lopsided, bin_size=1, trim=0):
    """As if each strand of each contig had been sent whole."""
    vector = []
    for strand in "+-":
        for contig, start, end in ROWS:
            bases = [base if base in "ACGT" else "N" for base in GENOME[contig].upper()]
            if strand == "-":
                bases = ["TGCAN"["ACGTN".index(base)] for base in reversed(bases)]
            values = track("".join(bases))
            for position in range(start, end):
                index = position if strand == "+" else len(bases) - 1 - position
                first = index - (index + trim) % bin_size
                in_bin = values[max(first, 0) : first + bin_size]
                vector.append(sum(in_bin) / len(in_bin))
    return np.array(vector)


def lines(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def five_decimals(values):
    return [f"{round(value * 1e5) / 1e5:.5f}" for value in values]


def ranked(values):
    """The lines of raw values under the default map."""
    is_known = np.array(
        [GENOME[c][at] in "ACGTacgt" for c, start, end in ROWS * 2 for at in range(start, end)]
    )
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
    command = [sys.executable, ROOT / "bin" / "epic-bench", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()
