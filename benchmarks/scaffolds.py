"""`prepare` and `convert` on an assembly of many scaffolds, against the same bases in ten contigs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import EPIC_BENCH, Cost, run

SCAFFOLDS = 5000
SCAFFOLD_BASES = 1000
FEW_CONTIGS = 10
TEST_BASES = SCAFFOLDS * SCAFFOLD_BASES
TRAIN_BASES = 100_000
# Each 1,000 bases have one start on each strand, on the A of a CA. These are the positions from 0.
PLUS_START = 100
MINUS_START = 300
REPEATS = 3


def write_lab_files(folder: Path, test_contigs: list[str]) -> None:
    """`genome.fa`, `reads.ctss` and `test.txt`. Only where the test bases are cut depends on the contigs."""
    rng = np.random.default_rng(0)
    letters = np.frombuffer(b"ACGT", np.uint8)[rng.integers(4, size=TRAIN_BASES + TEST_BASES)]
    by_kilobase = letters.reshape(-1, SCAFFOLD_BASES)
    by_kilobase[:, PLUS_START - 1 : PLUS_START + 1] = list(b"CA")
    by_kilobase[:, MINUS_START : MINUS_START + 2] = list(b"TG")
    genome = {"train": letters[:TRAIN_BASES]}
    genome.update(zip(test_contigs, np.split(letters[TRAIN_BASES:], len(test_contigs)), strict=True))

    with (folder / "genome.fa").open("w") as fasta, (folder / "reads.ctss").open("w") as ctss:
        for contig, sequence in genome.items():
            fasta.write(f">{contig}\n{sequence.tobytes().decode()}\n")
            for start in range(0, len(sequence), SCAFFOLD_BASES):
                ctss.write(f"{contig}\t{start + PLUS_START + 1}\t+\t{rng.integers(1, 100)}\n")
                ctss.write(f"{contig}\t{start + MINUS_START + 1}\t-\t{rng.integers(1, 100)}\n")
    (folder / "test.txt").write_text("".join(f"{contig}\n" for contig in test_contigs))


def write_npz(path: Path, test_contigs: list[str]) -> None:
    """A score for every base, with an array for each contig and strand."""
    rng = np.random.default_rng(1)
    arrays = {}
    for strand in ("plus", "minus"):
        pieces = np.split(rng.standard_normal(TEST_BASES, np.float32), len(test_contigs))
        for contig, scores in zip(test_contigs, pieces, strict=True):
            arrays[f"{contig}.{strand}"] = scores
    np.savez(path, **arrays)


def costs_on(folder: Path, contig_count: int) -> dict[str, Cost]:
    """The cost of each case, by its name, when the test bases lie in so many contigs."""
    folder.mkdir()
    test_contigs = [f"scaffold_{number}" for number in range(contig_count)]
    write_lab_files(folder, test_contigs)
    write_npz(folder / "scores.npz", test_contigs)

    def cost_of(command: str, repeats: int = REPEATS) -> Cost:
        return run(*EPIC_BENCH, *command.split(), repeats=repeats, cwd=folder)

    inputs = "--genome genome.fa --both reads.ctss --test-contigs-file test.txt"
    costs = {"`prepare`": cost_of(f"prepare {inputs} --challenge x --output . --overwrite")}
    costs["`convert` from `.npz`"] = cost_of("convert scores.npz --challenge x --output out.txt.gz")
    cost_of("convert scores.npz --challenge x --output scores.bw", repeats=1)
    costs["`convert` from bigWig"] = cost_of("convert scores.bw --challenge x --output out.txt.gz")
    return costs


def measure(folder: Path) -> Iterator[str]:
    """The lines of a Markdown table. It needs 1 GB in `folder`."""
    on_few = costs_on(folder / "few", FEW_CONTIGS)
    on_many = costs_on(folder / "many", SCAFFOLDS)
    yield f"| Case | {FEW_CONTIGS} contigs | {SCAFFOLDS:,} scaffolds | Ratio | Ratio of CPU time |"
    yield "|---|--:|--:|--:|--:|"
    for case, few in on_few.items():
        many = on_many[case]
        ratio = many.seconds / few.seconds
        cpu_ratio = many.cpu_seconds / few.cpu_seconds
        yield f"| {case} | {few.seconds:.2f} s | {many.seconds:.2f} s | {ratio:.1f} | {cpu_ratio:.1f} |"
