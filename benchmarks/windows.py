"""How fast `api.Windows` serves training examples on one core, and the memory that it holds."""

import sys
from pathlib import Path

from measuring import run
from synthetic import write_challenge

POSITIONS = 417_000_000
DRAWS = 50_000
CASES = {
    "Shuffled": {},
    "With jitter, reverse complement and favoured reads": {
        "jitter": 500,
        "reverse_complement": True,
        "favour_reads": 0.5,
    },
}
# It runs in a process of its own, and prints the seconds to open, the seconds to draw, and the MB held.
DRAWING = """
import ast, os, re, sys, time

one_core = [min(os.sched_getaffinity(0))]
os.sched_setaffinity(0, one_core)

import numpy as np
from epic_bench import api

challenge, cache, choices, draws = sys.argv[1:]
started = time.perf_counter()
windows = api.Windows(challenge, "test", 2114, 1000, cache=cache, **ast.literal_eval(choices))
opened = time.perf_counter()
for index in np.random.default_rng(0).permutation(len(windows))[: int(draws)]:
    windows[index]
drawn = time.perf_counter()

# The peak that the system reports includes the mapped genome's pages, which it may drop at any time.
kibibytes = int(re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(opened - started, drawn - opened, kibibytes * 1024 / 1e6)
"""


def measure(folder: Path) -> list[str]:
    """The lines of a table with each case's costs. The first also unpacks the genome. It needs Linux."""
    made = write_challenge(folder / "made_up", POSITIONS)
    made.write_for_diagnosis()
    lines = ["| Windows | Seconds to open | Windows a second | MB held |", "|---|--:|--:|--:|"]
    for case, choices in CASES.items():
        cost = run(sys.executable, "-c", DRAWING, made.challenge.folder, folder / "cache", choices, DRAWS)
        opening, drawing, held = map(float, cost.output.split())
        lines.append(f"| {case} | {opening:.1f} | {DRAWS / drawing:,.0f} | {held:.0f} |")
    return lines
