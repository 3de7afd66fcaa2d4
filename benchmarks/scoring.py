"""`score`, `validate` and `compare` against their targets, as whole processes on synthetic files."""

import json
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import EPIC_BENCH, Cost, run
from synthetic import SHAPES, Synthetic, write_challenge

LINES, MOST_LINES, FLOAT_LINES = 100_000_000, 416_885_800, 20_000_000
REPEATS = 2
ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "e54c4f7"  # 0.1.0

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
counts, mask, scores = np.loadtxt(sys.argv[1]), np.loadtxt(sys.argv[2]) == 1, np.load(sys.argv[3])
parts = {}
for part, chosen in {"mask": mask, "inverted_mask": ~mask, "total": slice(None)}.items():
    y, p = counts[chosen], scores[chosen]
    parts[part] = {
        "rocauc": roc_auc_score(y > 0, p),
        "prauc": average_precision_score(y > 0, p),
        "pearson": pearsonr(y[y > 0], p[y > 0]).statistic,
        "spearman": pearsonr(rankdata(y[y > 0], "dense"), rankdata(p[y > 0], "dense")).statistic,
    }
print(json.dumps(parts))
"""


def row(case: str, measured: str, target: str, is_met: bool) -> str:
    return f"| {case} | {measured} | {target} | {'yes' if is_met else '**no**'} |"


def gold_files(made: Synthetic) -> tuple[Path, Path]:
    return made.challenge.counts_file("test"), made.challenge.mask_file(1)


def score(made: Synthetic, predictions: Path, repeats: int = REPEATS) -> Cost:
    truth, mask = gold_files(made)
    files = ["--ground-truth", truth, "--predictions", predictions, "--mask", mask]
    return run(*EPIC_BENCH, "score", *files, "--mask-mode", "all", repeats=repeats)


def against_the_floor(folder: Path) -> Iterator[str]:
    made = write_challenge(folder / "text", LINES)
    file = made.write_submission(folder / "submission.txt.gz")
    floor = run(sys.executable, "-c", FLOOR, file, *gold_files(made), repeats=REPEATS)
    yield f"| The floor: one thread inflating the three files | {floor.seconds:.2f} s | | |"
    for width, limit in (("fixed", 2.5), ("variable", 5)):
        for shape in SHAPES:
            if (width, shape) != ("fixed", "dense"):
                made.write_submission(file, shape, fixed_width=width == "fixed")
            scored = score(made, file)
            checked = run(*EPIC_BENCH, "validate", LINES, file, repeats=REPEATS).seconds
            ratio, cpu_ratio = scored.seconds / floor.seconds, scored.cpu_seconds / floor.cpu_seconds
            measured = f"{scored.seconds:.2f} s, {ratio:.1f} times the floor ({cpu_ratio:.1f} in CPU time)"
            yield row(f"`score`, {shape}, {width} width", measured, f"at most {limit} times", ratio <= limit)
            measured = f"{checked:.2f} s, {checked / scored.seconds:.2f} times `score`"
            yield row("`validate`, the same file", measured, "no slower", checked <= scored.seconds)
    floats = score(made, made.write_floats(folder / "floats.npy"), repeats=1)
    measured = f"{floats.seconds:.2f} s, {floats.megabytes:.0f} MB"
    yield row("`score`, unrounded floats in `.npy`", measured, "under 1 GB", floats.megabytes < 1000)


def at_full_size(folder: Path) -> Iterator[str]:
    costs = []
    for lines in (MOST_LINES // 10, MOST_LINES):
        made = write_challenge(folder / str(lines), lines)
        file = made.write_submission(folder / "submission.txt.gz")
        costs.append(score(made, file))
    tenth, full = costs
    measured = f"{full.seconds:.2f} s, {full.megabytes:.0f} MB"
    yield row("`score`, 417 million lines", measured, "under 250 MB", full.megabytes < 250)
    ratio = full.seconds / tenth.seconds
    yield row("The same, against a tenth of the lines", f"{ratio:.1f} times", "at most 11 times", ratio <= 11)
    yield against_the_first_release(folder, made, file)


def against_the_first_release(folder: Path, made: Synthetic, file: Path) -> str:
    """With all that the diagnosis reads. It takes that release's code from the checkout's history."""
    made.write_for_diagnosis()
    run("git", "archive", "--output", folder / "first.tar", FIRST_RELEASE, "bin", "schemas", cwd=ROOT)
    run("tar", "-xf", "first.tar", cwd=folder)
    then, now = (
        run(*command, "compare", "--challenge", made.challenge.folder, "--phase", "final", file)
        for command in ((sys.executable, folder / "bin/epic-bench"), EPIC_BENCH)
    )
    ratio, cpu_ratio = now.seconds / then.seconds, now.cpu_seconds / then.cpu_seconds
    return row(
        f"`compare` with a genome, regions and two replicates, {made.truth.length / 1e6:.0f} million lines",
        f"{now.seconds:.1f} s, {ratio:.2f} times release 0.1.0 ({cpu_ratio:.2f} in CPU time), "
        f"{now.megabytes:.0f} MB",
        "at most 1.75 times, within 1 GB",
        ratio <= 1.75 and now.megabytes <= 1000,
    )


def against_scikit_learn(folder: Path) -> Iterator[str]:
    made = write_challenge(folder / "floats", FLOAT_LINES)
    files = [made.write_floats(folder / f"floats{ending}") for ending in (".npy", ".bin")]
    plain = run(sys.executable, "-c", SCIKIT_LEARN, *gold_files(made), files[0])
    for file in files:
        own = score(made, file)
        for part, metrics in json.loads(own.output).items():
            for metric, expected in json.loads(plain.output)[part].items():
                assert math.isclose(metrics[metric], expected, abs_tol=1e-9), (part, metric)
        ratio = plain.seconds / own.seconds
        yield row(
            f"`score`, {FLOAT_LINES // 10**6} million unrounded floats in `{file.suffix}`",
            f"{ratio:.0f} times as fast as scikit-learn ({plain.megabytes:.0f} MB), {own.megabytes:.0f} MB",
            "at least 8 times, under 1 GB",
            ratio >= 8 and own.megabytes < 1000,
        )


def on_six_lines(folder: Path) -> Iterator[str]:
    (truth := folder / "truth.txt").write_text("0\n1\n5\n0\n2\n4\n")
    (scores := folder / "scores.txt").write_text("0.1\n0.2\n0.9\n0.3\n0.5\n0.4\n")
    seconds = run(*EPIC_BENCH, "score", "--ground-truth", truth, "--predictions", scores, repeats=3).seconds
    yield row("`score`, six lines", f"{seconds:.2f} s", "under 0.5 s", seconds < 0.5)


def measure(folder: Path) -> list[str]:
    """A Markdown table. It needs 2 GB in `folder`, and leaves nothing there."""
    lines = [
        f"| Case ({LINES // 10**6} million lines unless stated) | Measured | Target | Met |",
        "|---" * 4 + "|",
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for rows in (against_the_floor, at_full_size, against_scikit_learn, on_six_lines):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            lines += rows(Path(scratch))
    return lines
