"""`score`, `convert` and `sweep` of an array, against a process that only loads and sorts it."""

import os
import sys
from pathlib import Path

from measuring import EPIC_BENCH, run
from synthetic import write_challenge

VALUES, REPEATS = 100_000_000, 3
SORT = "import sys, numpy; numpy.sort(numpy.load(sys.argv[1]))"
# NumPy's sort with AVX-512 is far slower on some AMD cores than without, which flatters the ratios.
SETTINGS = {
    "As installed": {},
    "Without AVX-512": {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"},
}


def measure(folder: Path) -> list[str]:
    """A Markdown table. It needs 1 GB in `folder`."""
    made = write_challenge(folder / "synthetic", VALUES)
    scores, truth = made.write_floats(folder / "scores.npy", "<f4"), made.challenge.counts_file("test")
    given, output = (scores, "--challenge", made.challenge.folder), folder / "submission.txt.gz"
    commands = {
        "numpy.sort": (sys.executable, "-c", SORT, scores),
        "score": (*EPIC_BENCH, "score", "--ground-truth", truth, "--predictions", scores),
        "convert --rank-power 0.7": (*EPIC_BENCH, "convert", *given, "--output", output, "--rank-power", 0.7),
        "sweep": (*EPIC_BENCH, "sweep", *given),
    }
    lines, sorts = [f"| Command | {' | '.join(SETTINGS)} | Peak memory |", "|---|--:|--:|--:|"], []
    for name, command in commands.items():
        costs = [run(*command, repeats=REPEATS, env=os.environ | setting) for setting in SETTINGS.values()]
        sorts = sorts or costs
        cells = (
            f"{cost.seconds:.2f} s" + f" ({cost.seconds / sort.seconds:.2f})" * (cost is not sort)
            for cost, sort in zip(costs, sorts, strict=True)
        )
        lines.append(f"| `{name}` | {' | '.join(cells)} | {costs[0].megabytes:.0f} MB |")
    return lines
