"""The whole workflow on one entry of EPIC's size: five challenges, 1.4 billion lines."""

import csv
from collections import defaultdict
from pathlib import Path

from measuring import EPIC_BENCH, run
from synthetic import write_challenge_and_entry

from epic_bench.reference.challenge import EPIC_ASSEMBLIES

SCORED = dict(list(EPIC_ASSEMBLIES.items())[:5])


def measure(folder: Path) -> list[str]:
    """In the final phase, which scores all three parts, without containers. It needs 6 GB in `folder`."""
    for name, settings in SCORED.items():
        write_challenge_and_entry(folder / "reference", folder / "entry", name, settings.real_test_length)
    (folder / "raw.config").write_text("trace.raw = true\n")
    cost = run(
        *EPIC_BENCH,
        *("run", "-c", "raw.config", "--input", "entry", "--participant_id", "dense", "--phase", "final"),
        *("--public_ref_dir", "reference", "--goldstandard_dir", "reference"),
        cwd=folder,
    )
    tasks = defaultdict(list)
    with (folder / "results/stats/trace.txt").open() as trace:
        for task in csv.DictReader(trace, delimiter="\t"):
            tasks[task["name"].split()[0].split(":")[-1]].append(task)
    lines = ["| Process | Tasks | Longest | Peak memory |", "|---|--:|--:|--:|"]
    for process, own in tasks.items():
        milliseconds, peak = (max(int(task[column]) for task in own) for column in ("realtime", "peak_rss"))
        lines.append(f"| `{process}` | {len(own)} | {milliseconds / 1000:.1f} s | {peak / 1e6:.0f} MB |")
    total = sum(settings.real_test_length for settings in SCORED.values())
    return [*lines, f"| The run, {total:,} lines | | {cost.seconds:.0f} s | {cost.megabytes:.0f} MB |"]
