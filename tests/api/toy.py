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

TOY = TEST_DATA / "toyFly"
ENTRY = TEST_DATA / "entries/motif-scan/toyFly.txt.gz"
LENGTHS = {"chr3": 36000, "chr4": 24000}
WORDS = {"+": "plus", "-": "minus"}
COUNTS = naive.read_vector(TOY / "ground_truth/csRNA-test.txt.gz")
FIRST_HALF = naive.read_vector(TOY / "scoring/mask1-test.txt.gz") == 1
ENTRY_SCORES = naive.read_vector(ENTRY)
# Thirty-seconds have five decimals at most, and are exact in a bigWig's single precision.
SCORES = np.rint(ENTRY_SCORES**0.25 * 32) / 32


def metrics(scores, half=FIRST_HALF, threshold=0):
    """What the four metrics of these scores must equal."""
    return oracle.close_to(oracle.metrics(COUNTS[half], scores[half], threshold))


def run(*arguments, status=0):
    """Runs a command in this process, and checks its exit status."""
    done = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


@cache
def by_contig():
    """`SCORES` as an array for each whole contig and strand."""
    arrays = {(contig, strand): np.zeros(length) for contig, length in LENGTHS.items() for strand in "+-"}
    for (contig, position, strand), score in zip(naive.sites(TOY), SCORES, strict=True):
        arrays[contig, strand][position] = score
    return arrays


def write_bigwigs(folder, stem):
    """Writes `SCORES` as a bigWig for each strand, with a row for every base."""
    for strand, word in WORDS.items():
        runs = []
        for contig, length in LENGTHS.items():
            bases = np.arange(length)
            runs.append(Runs(contig, bases, bases + 1, by_contig()[contig, strand]))
        write_bigwig(folder / f"{stem}.{word}.bw", LENGTHS, runs)


def _arrays_by_name():
    return {f"{contig}.{WORDS[strand]}": values for (contig, strand), values in by_contig().items()}


def _forms_on_disk(folder):
    """Writes `SCORES` as each kind of file and folder, and gives their paths by name."""
    for subfolder in ("arrays", "by_id", "entry"):
        (folder / subfolder).mkdir()
    for name, values in _arrays_by_name().items():
        np.save(folder / "arrays" / name, values)
    np.savez(folder / "x.npz", **_arrays_by_name())
    np.save(folder / "x.npy", SCORES)
    np.save(folder / "rows.npy", SCORES.reshape(2, -1))
    np.save(folder / "by_id/toyFly.npy", SCORES)
    write_bigwigs(folder, "x")
    bed_rows = [
        (contig, base, base + 1, ".", score, strand)
        for (contig, base, strand), score in zip(naive.sites(TOY), SCORES, strict=True)
        if score
    ]
    naive.write_table(folder / "x.bed", bed_rows)
    naive.write_levels(folder / "entry/toyFly.txt.gz", SCORES)
    names = ["x.npy", "rows.npy", "x.npz", "arrays", "by_id", "x.bw", "x.minus.bw", "x.bed", "entry"]
    return {name: folder / name for name in names}


def forms(folder):
    """`SCORES` in every form, by a name for the form. The files are written into `folder`."""
    plus, minus = SCORES.reshape(2, -1)
    columns = pd.DataFrame({"minus": minus, "plus": plus})
    both_strands = {contig: np.array([by_contig()[contig, strand] for strand in "+-"]) for contig in LENGTHS}
    return _forms_on_disk(folder) | {
        "submission": str(folder / "entry/toyFly.txt.gz"),
        "array": SCORES,
        "list": SCORES.tolist(),
        "rows": SCORES.reshape(2, -1),
        "two arrays": [plus, minus],
        "columns": columns,
        "labelled rows": columns.T,
        "dict of pairs": by_contig(),
        "dict of names": _arrays_by_name(),
        "dict of contigs": both_strands,
        "opened npz": np.load(folder / "x.npz"),
        "track files": api.TrackFiles(folder / "x.plus.bw", folder / "x.minus.bw"),
        "counts": api.Counts(len(SCORES), np.flatnonzero(SCORES), SCORES[SCORES > 0]),
    }
