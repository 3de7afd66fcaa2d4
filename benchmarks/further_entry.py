"""What one more entry costs a run of many, in CPU time over all its tasks, against inflating its file."""

import sys
from pathlib import Path
from tempfile import mkdtemp

from measuring import EPIC_BENCH, run
from synthetic import write_challenge

from scoring import FLOOR, MOST_LINES

# The cost of one more entry is the mean over this many.
FURTHER = 2


def workflow_seconds(folder: Path, entries: int) -> float:
    """The CPU time of a run with this many entries, Nextflow's own included.

    It runs in the final phase, which has the most breakdowns.
    """
    rows = "".join(f"team{number},entry.txt.gz\n" for number in range(entries))
    (folder / "teams.csv").write_text(f"participant_id,input\n{rows}")
    reference = ["--public_ref_dir", "reference", "--goldstandard_dir", "reference"]
    launch = ["run", "--participants", "teams.csv", "--phase", "final", "--outdir", mkdtemp(dir=folder)]
    # One task at a time, as the floor is measured: two that share a core are each charged more CPU time.
    return run(*EPIC_BENCH, *launch, "-qs", "1", *reference, cwd=folder).cpu_seconds


def measure(folder: Path, positions: int = MOST_LINES) -> list[str]:
    """The table, as lines of Markdown. It needs 6 GB in `folder`.

    The challenge has a genome, regions and two replicates, so that the whole diagnosis is made.
    """
    made = write_challenge(folder / "reference/large", positions)
    made.write_for_diagnosis()
    lines = [
        f"| {positions / 1e6:.0f} million lines | Inflating | A run of one | Each further entry | Ratio |",
        "|---|--:|--:|--:|--:|",
    ]
    for shape in ("dense", "rank-power"):
        file = made.write_submission(folder / "entry.txt.gz", shape)
        run_of_one = workflow_seconds(folder, 1)
        floor = run(sys.executable, "-c", FLOOR, file, repeats=2).cpu_seconds
        further = (workflow_seconds(folder, 1 + FURTHER) - run_of_one) / FURTHER
        ratio = further / floor
        lines.append(f"| {shape} | {floor:.1f} s | {run_of_one:.1f} s | {further:.1f} s | {ratio:.1f} |")
    return lines
