"""The time and peak memory of `convert` and `sweep` on as many scores as EPIC's largest test has."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import EPIC_BENCH, run
from synthetic import write_challenge

from scoring import MOST_LINES

PIECE_VALUES = 1 << 22


def write_scores(path: Path, length: int, dtype: str) -> Path:
    """Writes probabilities that are mostly small, as a model's are, and independent, which ranks slowest."""
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (length,)}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, length, PIECE_VALUES):
            logits = 2 * rng.standard_normal(min(PIECE_VALUES, length - start), dtype) - 8
            probabilities = 1 / (1 + np.exp(-logits))
            file.write(probabilities.data)
    return path


def measure(folder: Path, length: int = MOST_LINES) -> Iterator[str]:
    """The lines of a Markdown table. It needs 16 GB in `folder`."""
    made = write_challenge(folder / "synthetic", length)
    made.write_for_diagnosis()

    def row(case: str, command: str, scores: Path, *flags: object) -> str:
        """Runs a command on the scores, and gives its line of the table."""
        cost = run(*EPIC_BENCH, command, scores, "--challenge", made.challenge.folder, *flags, cwd=folder)
        for output in folder.glob("out.*"):
            output.unlink()
        return f"| {case} | {cost.seconds:.0f} s | {cost.megabytes:,.0f} MB |"

    upload = ("--output", "out.txt.gz")
    text = folder / "raw.txt.gz"
    yield "| Case | Time | Peak memory |"
    yield "|---|--:|--:|"
    array = write_scores(folder / "scores.npy", length, "float64")
    yield row("`convert` of float64", "convert", array, *upload)
    write_scores(array, length, "float32")
    yield row("`convert`", "convert", array, *upload)
    yield row("`sweep`", "sweep", array)
    yield row("`convert` to gzipped BED", "convert", array, "--output", "out.bed.gz")
    yield row("`convert` to bigWig", "convert", array, "--output", "out.bw")
    yield row("`convert --raw`, which writes about 17 digits", "convert", array, "--raw", "--output", text)
    yield row("`convert` of that text", "convert", text, *upload)
    yield row("`sweep` of that text", "sweep", text)
