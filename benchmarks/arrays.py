"""`score`, `convert` and `sweep` of an array, against a process that only loads and sorts it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import EPIC_BENCH, run
from networks import SHARED
from synthetic import write_challenge

VALUES, REPEATS = 100_000_000, 3
SORT = "import sys, numpy; numpy.sort(numpy.load(sys.argv[1]))"
# NumPy's sort with AVX-512 is far slower on some AMD cores than without, which would flatter the ratios.
SORT_SETTINGS = ({}, {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"})


def network_scores(folder: Path) -> np.ndarray:
    """The yeast network's log rates, repeated to full length with a little noise, so that copies differ."""
    raw, output = folder / "yeast.npy", folder / "yeast.txt.gz"
    given = "--model", SHARED / "models/sacCer3.onnx", "--challenge", SHARED / "epic-layout/sacCer3"
    run(*EPIC_BENCH, "predict", *given, "--output", output, "--raw-output", raw)
    noise = np.random.default_rng(0).standard_normal(VALUES, np.float32) / 100
    return np.resize(np.load(raw), VALUES) + noise


def measure(folder: Path) -> Iterator[str]:
    """A Markdown table. It needs 2 GB in `folder`, and the yeast network."""
    made = write_challenge(folder / "synthetic", VALUES)
    made.write_for_diagnosis()
    file, truth, scores = folder / "scores.npy", made.challenge.counts_file("test"), network_scores(folder)
    given = (file, "--challenge", made.challenge.folder)
    commands = {
        "score": ("--ground-truth", truth, "--predictions", file),
        "convert": (*given, "--output", folder / "submission.txt.gz"),
        "sweep": given,
    }
    yield from ("| Scores | Command | Time | Times the sort | Peak memory |", "|---|---|--:|--:|--:|")
    for kind, values in (("A network's", scores), ("Heavily tied", scores.round(1))):
        np.save(file, values)
        sorts = (
            run(sys.executable, "-c", SORT, file, repeats=REPEATS, env=os.environ | each)
            for each in SORT_SETTINGS
        )
        sort = min(sorts, key=lambda cost: cost.seconds)
        costs = {name: run(*EPIC_BENCH, name, *flags, repeats=REPEATS) for name, flags in commands.items()}
        for name, cost in ({"numpy.sort": sort} | costs).items():
            ratio = cost.seconds / sort.seconds
            yield f"| {kind} | `{name}` | {cost.seconds:.2f} s | {ratio:.1f} | {cost.megabytes:.0f} MB |"
