"""What `--analyse` adds to a comparison, and whether its memory follows the number of entries."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from measuring import EPIC_BENCH, run
from synthetic import write_challenge

POSITIONS = 20_000_000
ENTRY_COUNTS = (5, 60)


def measure(folder: Path) -> Iterator[str]:
    """Yields the lines of a Markdown table, with a row for each number of entries."""
    made = write_challenge(folder / "synthetic", POSITIONS)
    made.write_for_diagnosis()
    files = [
        replace(made, seed=seed).write_submission(folder / f"{seed}.txt.gz")
        for seed in range(max(ENTRY_COUNTS))
    ]
    yield "| Entries | Without | With `--analyse` | Ratio | Peak memory |"
    yield "|--:|--:|--:|--:|--:|"
    for count in ENTRY_COUNTS:
        options = ["--challenge", made.challenge.folder, "--phase", "final", "--report", folder / "report"]
        plain = run(*EPIC_BENCH, "compare", *files[:count], *options)
        analysed = run(*EPIC_BENCH, "compare", *files[:count], *options, "--analyse")
        ratio = analysed.seconds / plain.seconds
        memory = f"{analysed.megabytes:.0f} MB ({plain.megabytes:.0f} without)"
        yield f"| {count} | {plain.seconds:.0f} s | {analysed.seconds:.0f} s | {ratio:.1f} | {memory} |"
