"""`score`, `validate` and `compare` as whole processes on synthetic files."""

import json
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import EPIC_BENCH, Cost, run
from synthetic import Synthetic, write_challenge

LINES = 100_000_000
# The length of EPIC's largest test.
MOST_LINES = 416_885_800
FLOAT_LINES = 20_000_000
REPEATS = 2
# The shape of a submission's values, and the width of its lines.
TEXTS = (("dense", "fixed"), ("dense", "variable"), ("rank-power", "fixed"), ("mostly-zero", "variable"))

# No scorer can be faster than this script, which only inflates the files.
FLOOR = """
import sys
from isal import igzip
for path in sys.argv[1:]:
    with igzip.open(path) as stream:
        while stream.read(1 << 18):
            pass
"""
SCIKIT_LEARN = """
import json, sys
import numpy as np
from scipy.stats import pearsonr, rankdata
from sklearn.metrics import average_precision_score, roc_auc_score
counts = np.loadtxt(sys.argv[1])
mask = np.loadtxt(sys.argv[2]) == 1
scores = np.load(sys.argv[3])
parts = {}
for part, chosen in {"mask": mask, "inverted_mask": ~mask, "total": slice(None)}.items():
    y = counts[chosen]
    p = scores[chosen]
    parts[part] = {
        "rocauc": roc_auc_score(y > 0, p),
        "prauc": average_precision_score(y > 0, p),
        "pearson": pearsonr(y[y > 0], p[y > 0]).statistic,
        "spearman": pearsonr(rankdata(y[y > 0], "dense"), rankdata(p[y > 0], "dense")).statistic,
    }
print(json.dumps(parts))
"""


def row(case: str, cost: Cost, remark: str = "") -> str:
    return f"| {case} | {cost.seconds:.2f} s | {cost.megabytes:,.0f} MB | {remark} |"


def gold_files(made: Synthetic) -> tuple[Path, Path]:
    """The truth and the mask."""
    return made.challenge.counts_file("test"), made.challenge.mask_file(1)


def score(made: Synthetic, predictions: Path) -> Cost:
    """What `score` costs on these predictions, for both halves and the total."""
    truth, mask = gold_files(made)
    files = ["--ground-truth", truth, "--predictions", predictions, "--mask", mask]
    return run(*EPIC_BENCH, "score", *files, "--mask-mode", "all", repeats=REPEATS)


def against_the_floor(folder: Path) -> Iterator[str]:
    """Yields rows for `score` on each kind of text, and for `validate`, beside the floor."""
    made = write_challenge(folder / "text", LINES)
    file = made.write_submission(folder / "submission.txt.gz")
    floor = run(sys.executable, "-c", FLOOR, file, *gold_files(made), repeats=REPEATS)
    yield row("The floor", floor)
    for shape, width in TEXTS:
        made.write_submission(file, shape, fixed_width=width == "fixed")
        cost = score(made, file)
        remark = f"{cost.seconds / floor.seconds:.1f} times the floor"
        yield row(f"`score`, {shape}, {width} width", cost, remark)
        if (shape, width) == TEXTS[0]:
            yield row("`validate`, the same file", run(*EPIC_BENCH, "validate", LINES, file, repeats=REPEATS))


def at_full_size(folder: Path) -> Iterator[str]:
    """Yields rows for `score`, and for `compare` with a genome, regions and two replicates to diagnose."""
    made = write_challenge(folder / "largest", MOST_LINES)
    file = made.write_submission(folder / "submission.txt.gz")
    yield row("`score`, 417 million lines", score(made, file))
    made.write_for_diagnosis()
    cost = run(*EPIC_BENCH, "compare", "--challenge", made.challenge.folder, "--phase", "final", file)
    yield row("`compare`, 417 million lines", cost)


def against_scikit_learn(folder: Path) -> Iterator[str]:
    """Yields a row for `score` on floats, once it has given the same metrics as scikit-learn."""
    made = write_challenge(folder / "floats", FLOAT_LINES)
    file = made.write_floats(folder / "floats.npy")
    plain = run(sys.executable, "-c", SCIKIT_LEARN, *gold_files(made), file)
    own = score(made, file)
    for part, metrics in json.loads(own.output).items():
        for metric, expected in json.loads(plain.output)[part].items():
            assert math.isclose(metrics[metric], expected, abs_tol=1e-9), (part, metric)
    remark = f"{plain.seconds / own.seconds:.0f} times as fast as scikit-learn"
    yield row(f"`score`, {FLOAT_LINES // 10**6} million float64 in `.npy`", own, remark)


def on_six_lines(folder: Path) -> Iterator[str]:
    """Yields a row for the time that `score` takes to start."""
    truth = folder / "truth.txt"
    truth.write_text("0\n1\n5\n0\n2\n4\n")
    scores = folder / "scores.txt"
    scores.write_text("0.1\n0.2\n0.9\n0.3\n0.5\n0.4\n")
    cost = run(*EPIC_BENCH, "score", "--ground-truth", truth, "--predictions", scores, repeats=3)
    yield row("`score`, six lines", cost)


def measure(folder: Path) -> list[str]:
    """A Markdown table. It needs 2 GB in `folder`, and leaves nothing there."""
    lines = ["| Case | Time | Peak memory | Comparison |", "|---|--:|--:|---|"]
    folder.mkdir(parents=True, exist_ok=True)
    for rows in (against_the_floor, at_full_size, against_scikit_learn, on_six_lines):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            lines += rows(Path(scratch))
    return lines
