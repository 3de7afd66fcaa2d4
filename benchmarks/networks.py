"""What `predict` adds to a network's own time: beside a bare ONNX Runtime loop, and beside `convert`."""

import sys
from pathlib import Path

import numpy as np
from measuring import EPIC_BENCH, run

from prediction import CONTIG_BASES, write_challenge

SHARED = Path(__file__).resolve().parents[2] / "shared/data"
CONTIGS = 17  # 24 million positions each

BARE_LOOP = """
import gzip, sys
import numpy as np, onnxruntime
session, folder = onnxruntime.InferenceSession(sys.argv[1]), sys.argv[2]
fasta = gzip.open(f"{folder}/genome/genome.fa.gz").read().upper().split(b">")[1:]
genome = {r.split()[0]: b"N" * 557 + b"".join(r.splitlines()[1:]) + b"N" * 2114 for r in fasta}
rows = [row.split() for row in gzip.open(f"{folder}/for_participants/template.test.bed.gz")]
tiles = sorted({(r[0].upper(), t) for r in rows for t in range(int(r[1]) // 1000, (int(r[2]) + 999) // 1000)})
for at in range(0, len(tiles), 64):
    batch = np.array([np.frombuffer(genome[c], np.uint8, 2114, 1000 * t) for c, t in tiles[at : at + 64]])
    one_hot = batch[:, None] == np.frombuffer(b"ACGT", np.uint8)[:, None]
    session.run(None, {"sequence": one_hot.astype("f4")})
"""
FREE_MODEL = """
import sys
import numpy as np
from epic_bench import api
values = np.random.default_rng(0).normal(-7, 2, (64, 2, 1000)).astype("f4")
model = api.Model(lambda codes: values[: len(codes)], 2114, 1000, encoding="codes")
api.predict(model, sys.argv[1], sys.argv[2], raw_output=next(iter(sys.argv[3:]), None))
"""


def measure(folder: Path) -> list[str]:
    """Whole processes. It needs 6 GB in `folder`."""
    output = folder / "submission.txt.gz"
    lines = ["| Case | Positions | Seconds | Against | Ratio | Peak MB |", "|---|--:|--:|---|--:|--:|"]

    def add(case, positions, cost, name, other):
        ratio = f"{cost.seconds / other.seconds:.2f} ({cost.cpu_seconds / other.cpu_seconds:.2f} in CPU time)"
        against = f"{name}, {other.seconds:.1f} s"
        lines.append(
            f"| {case} | {positions:,} | {cost.seconds:.1f} | {against} | {ratio} | {cost.megabytes:.0f} |"
        )

    if (network := SHARED / "models/sacCer3.onnx").exists():
        yeast = SHARED / "epic-layout/sacCer3"
        bare = run(sys.executable, "-c", BARE_LOOP, network, yeast, repeats=3)
        given = "--model", network, "--challenge", yeast, "--output", output
        cost = run(*EPIC_BENCH, "predict", *given, repeats=3)
        add("`predict --model`, a real network", 4_837_462, cost, "a bare loop", bare)

    challenge, raw = (
        write_challenge(np.random.default_rng(0), folder / "made_up", CONTIGS),
        folder / "raw.npy",
    )
    run(sys.executable, "-c", FREE_MODEL, challenge.folder, output, raw)
    cost = run(sys.executable, "-c", FREE_MODEL, challenge.folder, output)
    converted = run(*EPIC_BENCH, "convert", raw, "--challenge", challenge.folder, "--output", output)
    case = f"`api.predict`, a model that costs nothing, contigs of {CONTIG_BASES // 10**6} Mb"
    add(case, challenge.template.length, cost, "`convert`", converted)
    return lines
