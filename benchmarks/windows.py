"""How fast `api.Windows` serves training examples on one core, and the memory that it holds."""

import sys
from pathlib import Path

from measuring import run
from synthetic import write_challenge

POSITIONS, DRAWS = 417_000_000, 50_000
CASES = {
    "Shuffled": {},
    "With jitter, reverse complement and favoured reads": {
        "jitter": 500,
        "reverse_complement": True,
        "favour_reads": 0.5,
    },
}
# The peak that the system reports includes the mapped genome's pages, which it may drop at any time.
DRAWING = """
import ast, os, re, sys, time
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import numpy as np
from epic_bench import api
start = time.perf_counter()
windows = api.Windows(sys.argv[1], "test", 2114, 1000, cache=sys.argv[2], **ast.literal_eval(sys.argv[3]))
opened = time.perf_counter()
for index in np.random.default_rng(0).permutation(len(windows))[: int(sys.argv[4])]:
    windows[index]
held = re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(opened - start, time.perf_counter() - opened, int(held) * 1024 / 1e6)
"""


def measure(folder: Path) -> list[str]:
    """The first case also unpacks the genome. It needs Linux."""
    made = write_challenge(folder / "made_up", POSITIONS)
    made.write_for_diagnosis()
    lines = ["| Windows | Seconds to open | Windows a second | MB held |", "|---|--:|--:|--:|"]
    for case, choices in CASES.items():
        cost = run(sys.executable, "-c", DRAWING, made.challenge.folder, folder / "cache", choices, DRAWS)
        opening, drawing, held = map(float, cost.output.split())
        lines.append(f"| {case} | {opening:.1f} | {DRAWS / drawing:,.0f} | {held:.0f} |")
    return lines
