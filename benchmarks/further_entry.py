"""What one more entry costs a run of many, in CPU time over all its tasks, against inflating its file."""

import sys
from pathlib import Path
from tempfile import mkdtemp

from measuring import EPIC_BENCH, run
from synthetic import write_challenge

from scoring import FLOOR, MOST_LINES

FURTHER = 2


def workflow_seconds(folder: Path, entries: int) -> float:
    """Nextflow's own time is included. The final phase has the most breakdowns."""
    rows = "".join(f"team{number},entry.txt.gz\n" for number in range(entries))
    (folder / "teams.csv").write_text(f"participant_id,input\n{rows}")
    reference = ["--public_ref_dir", "reference", "--goldstandard_dir", "reference"]
    launch = ["run", "--participants", "teams.csv", "--phase", "final", "--outdir", mkdtemp(dir=folder)]
    # One task at a time, as the floor is measured: two that share a core are each charged more CPU time.
    return run(*EPIC_BENCH, *launch, "-qs", "1", *reference, cwd=folder).cpu_seconds


def measure(folder: Path, positions: int = MOST_LINES) -> list[str]:
    """With a genome, regions and two replicates, so with the whole diagnosis. It needs 6 GB in `folder`."""
    made = write_challenge(folder / "reference/large", positions)
    made.write_for_diagnosis()
    lines = [
        f"| {positions / 1e6:.0f} million lines | Inflating | A run of one | Each further entry | Ratio |",
        "|---|--:|--:|--:|--:|",
    ]
    for shape in ("dense", "rank-power"):
        file = made.write_submission(folder / "entry.txt.gz", shape)
        one = workflow_seconds(folder, 1)
        floor = run(sys.executable, "-c", FLOOR, file, repeats=2).cpu_seconds
        further = (workflow_seconds(folder, 1 + FURTHER) - one) / FURTHER
        lines.append(f"| {shape} | {floor:.1f} s | {one:.1f} s | {further:.1f} s | {further / floor:.1f} |")
    return lines
