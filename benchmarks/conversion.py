"""The time and peak memory of `epic-bench convert` on as many float32 scores as the octopus test has."""

import tempfile
from pathlib import Path

import numpy as np
from measuring import EPIC_BENCH, run

from epic_bench.challenge.folder import Challenge
from epic_bench.formats.streams import write_lines

ROW_BASES = 2_000
PIECE_VALUES = 1 << 22


def write_template(challenge: Challenge, strand_length: int) -> None:
    starts = range(0, strand_length, ROW_BASES)
    rows = [f"contig\t{2 * start}\t{2 * start + min(ROW_BASES, strand_length - start)}" for start in starts]
    write_lines(challenge.template_file("test"), (f"{row}\t.\t0.0\t{sign}" for sign in "+-" for row in rows))


def write_scores(path: Path, length: int) -> None:
    """Probabilities that are mostly small, as a model's are, and independent, which is slowest to rank."""
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (length,)}
        )
        for start in range(0, length, PIECE_VALUES):
            logits = 2 * rng.standard_normal(min(PIECE_VALUES, length - start), np.float32) - 8
            file.write((1 / (1 + np.exp(-logits))).astype("<f4").data)


def measure(folder: Path, values: int = 417_000_000) -> list[str]:
    """The lines of a Markdown table. It needs about 6 bytes of disk a value, and deletes what it wrote."""
    length = values // 2 * 2
    lines = ["| Command | Values | Time | Peak memory |", "|---|---|---|---|"]
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        challenge = Challenge("synthetic", Path(scratch) / "synthetic")
        scores, output = Path(scratch) / "scores.npy", Path(scratch) / "submission.txt.gz"
        write_template(challenge, length // 2)
        write_scores(scores, length)
        for flags in ([], ["--rank-power", "0.7"]):
            cost = run(
                *EPIC_BENCH, "convert", scores, "--challenge", challenge.folder, "--output", output, *flags
            )
            command = " ".join(["convert", *flags])
            lines.append(f"| `{command}` | {length:,} | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |")
    return lines
