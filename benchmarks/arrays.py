"""`score`, `convert` and `sweep` of an array, against a process that only loads and sorts it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import EPIC_BENCH, Cost, run
from networks import SHARED
from synthetic import write_challenge

VALUES = 100_000_000
REPEATS = 3
SORT = "import sys, numpy; numpy.sort(numpy.load(sys.argv[1]))"
# NumPy's sort with AVX-512 is far slower on some AMD cores than without, which would flatter the ratios.
SORT_SETTINGS = ({}, {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"})


def network_scores(folder: Path) -> np.ndarray:
    """The yeast network's log rates, repeated to full length with a little noise, so that copies differ."""
    raw = folder / "yeast.npy"
    inputs = ("--model", SHARED / "models/sacCer3.onnx", "--challenge", SHARED / "epic-layout/sacCer3")
    outputs = ("--output", folder / "yeast.txt.gz", "--raw-output", raw)
    run(*EPIC_BENCH, "predict", *inputs, *outputs)
    noise = np.random.default_rng(0).standard_normal(VALUES, np.float32) / 100
    return np.resize(np.load(raw), VALUES) + noise


def fastest_sort(file: Path) -> Cost:
    """The cost of loading and sorting the array, under whichever of NumPy's settings is quicker."""
    costs = [
        run(sys.executable, "-c", SORT, file, repeats=REPEATS, env=os.environ | settings)
        for settings in SORT_SETTINGS
    ]
    return min(costs, key=lambda cost: cost.seconds)


def measure(folder: Path) -> Iterator[str]:
    """The lines of a Markdown table. It needs 2 GB in `folder`, and the yeast network."""
    made = write_challenge(folder / "synthetic", VALUES)
    made.write_for_diagnosis()
    file = folder / "scores.npy"
    arguments = {
        "score": ("--ground-truth", made.challenge.counts_file("test"), "--predictions", file),
        "convert": (file, "--challenge", made.challenge.folder, "--output", folder / "submission.txt.gz"),
        "sweep": (file, "--challenge", made.challenge.folder),
    }
    scores = network_scores(folder)
    kinds = {"A network's": scores, "Heavily tied": scores.round(1)}

    yield "| Scores | Command | Time | Times the sort | Peak memory |"
    yield "|---|---|--:|--:|--:|"
    for kind, values in kinds.items():
        np.save(file, values)
        sort = fastest_sort(file)
        costs = {"numpy.sort": sort}
        for command, given in arguments.items():
            costs[command] = run(*EPIC_BENCH, command, *given, repeats=REPEATS)
        for name, cost in costs.items():
            ratio = cost.seconds / sort.seconds
            yield f"| {kind} | `{name}` | {cost.seconds:.2f} s | {ratio:.1f} | {cost.megabytes:.0f} MB |"
