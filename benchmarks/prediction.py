"""How fast `predict` gets a submission from the k-mer Predictor, beside a plain one-request JSON client."""

import gzip
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import requests
from measuring import EPIC_BENCH, Cost, run

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.genome import FastaWriter
from epic_bench.models.kmer import LETTERS, KmerModel, Word
from epic_bench.storage.outputs import write_gzip, write_lines

# The size and layout of EPIC's Nematostella test: 72 million positions in 27,000 rows, with 29% left out.
CONTIGS = 3
CONTIG_BASES = 17_000_000
ROWS_PER_CONTIG = 9000
SCORED_SHARE = 0.71
# One request for all of that would take gigabytes on both sides.
PLAIN_CLIENT_BASES = 1_000_000
SPECIES = "made_up"
REPEATS = 3


def random_bases(rng: np.random.Generator, count: int) -> bytes:
    return rng.bytes(count).translate(b"ACGT" * 64)


def write_genome(challenge: Challenge, contigs: Iterable[tuple[str, bytes]]) -> None:
    """Writes the challenge's genome from each contig's name and letters."""
    with write_gzip(challenge.genome_file) as stream:
        genome = FastaWriter(stream)
        for name, letters in contigs:
            genome.write(name, letters)


def write_template(challenge: Challenge, rows: list[tuple[str, int, int]]) -> None:
    """Writes the challenge's test template from each row's contig, start and end."""
    lines = (f"{contig}\t{start}\t{end}\t.\t0.0\t{strand}" for strand in "+-" for contig, start, end in rows)
    write_lines(challenge.template_file("test"), lines)


def random_rows(rng: np.random.Generator, contig: str) -> list[tuple[str, int, int]]:
    """Rows of random lengths, with random gaps between them, that fill one contig."""
    gaps_and_rows = rng.exponential([1 - SCORED_SHARE, SCORED_SHARE], (ROWS_PER_CONTIG, 2))
    edges = gaps_and_rows.cumsum()
    bounds = (edges / edges[-1] * CONTIG_BASES).astype(int).reshape(-1, 2)
    return [(contig, start, end) for start, end in bounds.tolist() if start < end]


def write_challenge(rng: np.random.Generator, folder: Path, contigs: int = CONTIGS) -> Challenge:
    """A challenge of random contigs, with a genome and a test template and no more."""
    challenge = Challenge(folder.name, folder)
    names = [f"chr{number + 1}" for number in range(contigs)]
    write_genome(challenge, ((name, random_bases(rng, CONTIG_BASES)) for name in names))
    write_template(challenge, [row for name in names for row in random_rows(rng, name)])
    return challenge


def write_model(rng: np.random.Generator, path: Path) -> None:
    """Writes a hexamer model with random counts."""
    word = Word(before=3, after=2)
    positions = np.full(LETTERS**word.length, 100_000)
    positives = rng.exponential(500, len(positions)).astype(np.int64)
    path.write_text(json.dumps(KmerModel(SPECIES, word, positions, positives).to_json()))


@contextmanager
def serving(model: Path) -> Iterator[str]:
    """The URL of a Predictor that serves the model meanwhile."""
    command = [*map(str, EPIC_BENCH), "serve", "--model", str(model), "127.0.0.1", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()


def plain_client(url: str, output: str) -> None:
    """What one would write first: both strands in one JSON request, and a formatted line for each value."""
    plus = random_bases(np.random.default_rng(0), PLAIN_CLIENT_BASES).decode()
    sequences = {"plus": plus, "minus": plus.translate(str.maketrans("ACGT", "TGCA"))[::-1]}
    task = {"name": "tss", "type": "expression_pol2", "cell_type": "unknown", "species": SPECIES}
    with requests.Session() as session:
        session.trust_env = False
        request = {"readout": "track", "prediction_tasks": [task], "sequences": sequences}
        reply = session.post(f"{url}/predict", json=request).json()
    tracks = reply["prediction_tasks"][0]["predictions"]
    text = "".join(f"{value:.5f}\n" for value in tracks["plus"] + tracks["minus"][::-1])
    Path(output).write_bytes(gzip.compress(text.encode(), compresslevel=1))


def _row(client: str, positions: int, cost: Cost) -> str:
    speed = positions / cost.seconds / 1e6
    return f"| {client} | {positions:,} | {cost.seconds:.1f} | {speed:.1f} | {cost.megabytes:.0f} |"


def measure(folder: Path) -> list[str]:
    """The table of whole commands, from their start to the finished gzip. The Predictor shares the cores."""
    rng = np.random.default_rng(0)
    challenge = write_challenge(rng, folder / SPECIES)
    model = folder / "model.json"
    output = folder / "submission.txt.gz"
    write_model(rng, model)
    lines = [
        "| Client | Positions | Seconds | Million positions a second | Peak MB |",
        "|---|--:|--:|--:|--:|",
    ]
    with serving(model) as url:
        predict = [*EPIC_BENCH, "predict", "--url", url, "--challenge", challenge.folder, "--output", output]
        for wire_format in ("msgpack-numpy", "msgpack"):
            cost = run(*predict, "--wire-format", wire_format, repeats=REPEATS)
            lines.append(_row(f"`predict`, {wire_format}", challenge.template.length, cost))
        cost = run(sys.executable, Path(__file__).resolve(), url, output, repeats=REPEATS)
        lines.append(_row("A plain client, one JSON request", 2 * PLAIN_CLIENT_BASES, cost))
    return lines


if __name__ == "__main__":
    plain_client(url=sys.argv[1], output=sys.argv[2])
