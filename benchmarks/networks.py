"""What `predict` adds to a network's own time, and how full its batches are."""

import json
import sys
from pathlib import Path

import numpy as np
from measuring import EPIC_BENCH, Cost, run

from epic_bench.challenge.folder import Challenge
from prediction import CONTIG_BASES, random_bases, write_challenge, write_genome, write_template

SHARED = Path(__file__).resolve().parents[2] / "shared/data"
# Each contig of `write_challenge` has 24 million positions.
LARGE_CONTIGS = 17
SHARD_CONTIGS = 4
SCAFFOLDS = 5000
SCAFFOLD_BASES = 1000
REPEATS = 3

# What one would write to run the shared network and throw its values away. Arguments: network, challenge.
BARE_LOOP = """
import gzip, sys
import numpy as np, onnxruntime

INPUT, OUTPUT, BATCH = 2114, 1000, 64
session = onnxruntime.InferenceSession(sys.argv[1])
folder = sys.argv[2]

genome = {}
for record in gzip.open(f"{folder}/genome/genome.fa.gz").read().upper().split(b">")[1:]:
    header, *lines = record.splitlines()
    genome[header.split()[0]] = b"N" * ((INPUT - OUTPUT) // 2) + b"".join(lines) + b"N" * INPUT

tiles = set()
for row in gzip.open(f"{folder}/for_participants/template.test.bed.gz"):
    contig, start, end = row.upper().split()[:3]
    tiles.update((contig, at) for at in range(int(start) // OUTPUT * OUTPUT, int(end), OUTPUT))
tiles = sorted(tiles)

for first in range(0, len(tiles), BATCH):
    chosen = tiles[first : first + BATCH]
    batch = [np.frombuffer(genome[contig], np.uint8, INPUT, at) for contig, at in chosen]
    one_hot = np.array(batch)[:, None] == np.frombuffer(b"ACGT", np.uint8)[:, None]
    session.run(None, {"sequence": one_hot.astype("f4")})
"""

# A model that costs nothing. Arguments: challenge, output, and perhaps a file for the raw values.
FREE_MODEL = """
import sys
import numpy as np
from epic_bench import api

values = np.random.default_rng(0).normal(-7, 2, (64, 2, 1000)).astype("f4")
model = api.Model(lambda codes: values[: len(codes)], 2114, 1000, encoding="codes")
raw_output = sys.argv[3] if len(sys.argv) > 3 else None
api.predict(model, sys.argv[1], sys.argv[2], raw_output=raw_output)
"""

# A network of ProCapNet's shapes on a fast GPU, which takes 20 ms for 64 tiles. At its end it prints what it
# did.
SLEEPING_MODEL = """
import atexit, json, time
import numpy as np
from epic_bench import api

values = np.random.default_rng(0).normal(-7, 2, (64, 2, 1000)).astype("f4")
done = {"seconds": 0.0, "batches": []}
atexit.register(lambda: print(json.dumps(done)))

def sleeping(batch):
    began = time.perf_counter()
    time.sleep(0.02 * len(batch) / 64)
    done["seconds"] += time.perf_counter() - began
    done["batches"].append(len(batch))
    return values[: len(batch)]

model = api.Model(sleeping, 2114, 1000, bin_size=1, crop=0, joined_strands=False)
"""


def comparison_row(case: str, positions: int, cost: Cost, other_name: str, other: Cost) -> str:
    """A row of the table that sets one command's cost against another's."""
    against = f"{other_name}, {other.seconds:.1f} s"
    ratio = f"{cost.seconds / other.seconds:.2f} ({cost.cpu_seconds / other.cpu_seconds:.2f} in CPU time)"
    return f"| {case} | {positions:,} | {cost.seconds:.1f} | {against} | {ratio} | {cost.megabytes:.0f} |"


def against_a_bare_loop(folder: Path) -> list[str]:
    """The row for the shared real network, or none if the shared data are not there."""
    network = SHARED / "models/sacCer3.onnx"
    if not network.exists():
        return []
    yeast = Challenge.at(SHARED / "epic-layout/sacCer3")
    bare = run(sys.executable, "-c", BARE_LOOP, network, yeast.folder, repeats=REPEATS)
    options = ["--model", network, "--challenge", yeast.folder, "--output", folder / "yeast.txt.gz"]
    cost = run(*EPIC_BENCH, "predict", *options, repeats=REPEATS)
    return [
        comparison_row("`predict --model`, a real network", yeast.template.length, cost, "a bare loop", bare)
    ]


def against_convert(folder: Path) -> str:
    """The row for a model that costs nothing, on as many positions as EPIC's largest test."""
    challenge = write_challenge(np.random.default_rng(0), folder / "large", LARGE_CONTIGS)
    output = folder / "large.txt.gz"
    raw = folder / "raw.npy"
    run(sys.executable, "-c", FREE_MODEL, challenge.folder, output, raw)
    cost = run(sys.executable, "-c", FREE_MODEL, challenge.folder, output)
    converted = run(*EPIC_BENCH, "convert", raw, "--challenge", challenge.folder, "--output", output)
    case = f"`api.predict`, a model that costs nothing, contigs of {CONTIG_BASES // 10**6} Mb"
    return comparison_row(case, challenge.template.length, cost, "`convert`", converted)


def write_scaffolds(folder: Path) -> Challenge:
    """A challenge of many short scaffolds, all of whose bases are scored."""
    rng = np.random.default_rng(0)
    challenge = Challenge(folder.name, folder)
    names = [f"scaffold_{number}" for number in range(SCAFFOLDS)]
    write_genome(challenge, ((name, random_bases(rng, SCAFFOLD_BASES)) for name in names))
    write_template(challenge, [(name, 0, SCAFFOLD_BASES) for name in names])
    return challenge


def sleeping_row(case: str, challenge: Challenge, output: Path, *options: str) -> str:
    """A row on one run of the sleeping model: the share of the process's time in it, and its batches."""
    script = output.with_name("sleeping.py")
    script.write_text(SLEEPING_MODEL)
    given = ["--model", f"{script}:model", "--challenge", challenge.folder, "--output", output, *options]
    cost = run(*EPIC_BENCH, "predict", *given)
    done = json.loads(cost.output.splitlines()[-1])
    share_inside = done["seconds"] / cost.seconds
    # The probes before a run end with a call on a single tile.
    last_probe = done["batches"].index(1)
    tiles_per_call = np.mean(done["batches"][last_probe + 1 :])
    positions = challenge.template.length
    return f"| {case} | {positions:,} | {cost.seconds:.1f} | {share_inside:.0%} | {tiles_per_call:.1f} |"


def with_a_sleeping_model(folder: Path) -> list[str]:
    """The table of how busy a fast model is kept."""
    challenge = write_challenge(np.random.default_rng(0), folder / "medium", SHARD_CONTIGS)
    scaffolds = write_scaffolds(folder / "scaffolds")
    many = f"{SCAFFOLDS:,} scaffolds of {SCAFFOLD_BASES // 1000} kb"
    return [
        "| A model that sleeps 20 ms for 64 tiles | Positions | Seconds | Inside it | Tiles in a batch |",
        "|---|--:|--:|--:|--:|",
        sleeping_row("One shard of all positions", challenge, folder / "shard.txt.gz", "--shard", "0/1"),
        sleeping_row("A whole `predict`", challenge, folder / "whole.txt.gz"),
        sleeping_row(f"A whole `predict`, {many}", scaffolds, folder / "scaffolds.txt.gz"),
    ]


def measure(folder: Path) -> list[str]:
    """The lines of two tables, both of whole processes. It needs 7 GB in `folder`."""
    return [
        "| Case | Positions | Seconds | Against | Ratio | Peak MB |",
        "|---|--:|--:|---|--:|--:|",
        *against_a_bare_loop(folder),
        against_convert(folder),
        "",
        *with_a_sleeping_model(folder),
    ]
