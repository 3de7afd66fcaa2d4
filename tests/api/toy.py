"""The toy challenge, one entry to it, and that entry in every form that scores can have."""

from functools import cache

import numpy as np
import pandas as pd
from click.testing import CliRunner

import oracle
from challenge import naive
from epic_bench import api
from epic_bench.cli import main
from epic_bench.tracks.bigwig import Runs, write_bigwig
from places import TEST_DATA

TOY, ENTRY = TEST_DATA / "toyFly", TEST_DATA / "entries/motif-scan/toyFly.txt.gz"
LENGTHS = {"chr3": 36000, "chr4": 24000}
WORDS = {"+": "plus", "-": "minus"}
COUNTS = naive.read_vector(TOY / "ground_truth/csRNA-test.txt.gz")
FIRST_HALF = naive.read_vector(TOY / "scoring/mask1-test.txt.gz") == 1
# Quarters to sixty-fourths have five decimals at most and are exact in a bigWig's single precision.
SCORES = np.rint(naive.read_vector(ENTRY) ** 0.25 * 32) / 32


def metrics(scores, half=FIRST_HALF, threshold=0):
    return oracle.close_to(oracle.metrics(COUNTS[half], scores[half], threshold))


def run(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


@cache
def by_contig():
    arrays = {(contig, strand): np.zeros(length) for contig, length in LENGTHS.items() for strand in "+-"}
    for (contig, position, strand), score in zip(naive.sites(TOY), SCORES, strict=True):
        arrays[contig, strand][position] = score
    return arrays


def write_bigwigs(folder, stem):
    for strand, word in WORDS.items():
        listed = {contig: np.flatnonzero(by_contig()[contig, strand]) for contig in LENGTHS}
        runs = [Runs(contig, at, at + 1, by_contig()[contig, strand][at]) for contig, at in listed.items()]
        write_bigwig(folder / f"{stem}.{word}.bw", LENGTHS, runs)


def forms(folder):
    named = {f"{contig}.{WORDS[strand]}": values for (contig, strand), values in by_contig().items()}
    for inner in ("arrays", "by_id", "entry"):
        (folder / inner).mkdir()
    for name, values in named.items():
        np.save(folder / "arrays" / name, values)
    np.savez(folder / "x.npz", **named)
    np.save(folder / "x.npy", SCORES)
    np.save(folder / "rows.npy", SCORES.reshape(2, -1))
    np.save(folder / "by_id/toyFly.npy", SCORES)
    write_bigwigs(folder, "x")
    sites = zip(naive.sites(TOY), SCORES, strict=True)
    naive.write_table(folder / "x.bed", [(c, at, at + 1, ".", v, s) for (c, at, s), v in sites if v])
    naive.write_levels(folder / "entry/toyFly.txt.gz", SCORES)
    files = ["x.npy", "rows.npy", "x.npz", "arrays", "by_id", "x.bw", "x.minus.bw", "x.bed", "entry"]
    return {name: folder / name for name in files} | {
        "submission": str(folder / "entry/toyFly.txt.gz"),
        "array": SCORES,
        "list": SCORES.tolist(),
        "rows": SCORES.reshape(2, -1),
        "two arrays": list(SCORES.reshape(2, -1)),
        "columns": (frame := pd.DataFrame(SCORES.reshape(2, -1)[::-1].T, columns=["minus", "plus"])),
        "labelled rows": frame.T,
        "dict of pairs": by_contig(),
        "dict of names": named,
        "dict of contigs": {c: np.array([by_contig()[c, strand] for strand in "+-"]) for c in LENGTHS},
        "opened npz": np.load(folder / "x.npz"),
        "track files": api.TrackFiles(folder / "x.plus.bw", folder / "x.minus.bw"),
        "counts": api.Counts(len(SCORES), np.flatnonzero(SCORES), SCORES[SCORES > 0]),
    }
