"""`prepare --bam` against `samtools view -c`, which only decodes the same file, with the same threads."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pysam
from measuring import EPIC_BENCH, run

from epic_bench.scoring.cores import thread_count

CONTIGS = ["chr1", "chr2"]
CONTIG_BASES = 2_000_000
SITES = 200_000
READ_LENGTH = 50
# So many reads are written once, and the BAM files hold copies of them.
READS = 500_000
COPIES = (10, 40)
QUALITIES = np.frombuffer(b"FFFF:,", np.uint8)


def write_reads(folder: Path) -> None:
    """Writes `genome.fa`, and in `part.bam` single reads with random qualities, in no order."""
    rng = np.random.default_rng(0)
    letters = "".join(rng.choice(list("ACGT"), CONTIG_BASES))
    (folder / "genome.fa").write_text("".join(f">{contig}\n{letters}\n" for contig in CONTIGS))
    flags = [0, pysam.FREVERSE.value]
    sites = rng.integers([len(CONTIGS), len(flags), CONTIG_BASES - READ_LENGTH], size=(SITES, 3))
    # The fourth power gives a few sites most of the reads, as in a real library.
    read_sites = sites[(SITES * rng.random(READS) ** 4).astype(int)].tolist()
    header = pysam.AlignmentHeader.from_references(CONTIGS, [CONTIG_BASES] * len(CONTIGS))
    with pysam.AlignmentFile(folder / "part.bam", "wb", header=header) as file:
        for number, (contig, strand, start) in enumerate(read_sites):
            alignment = f"{flags[strand]}\t{CONTIGS[contig]}\t{start + 1}\t60\t{READ_LENGTH}M\t*\t0\t0"
            bases = letters[start : start + READ_LENGTH]
            qualities = rng.choice(QUALITIES, READ_LENGTH).tobytes().decode()
            line = f"run:1:{number}\t{alignment}\t{bases}\t{qualities}\tNH:i:1"
            file.write(pysam.AlignedSegment.fromstring(line, header))


def measure(folder: Path) -> list[str]:
    """The lines of a table with both commands' costs, for each size of BAM."""
    if not shutil.which("samtools"):
        return ["This benchmark needs samtools."]
    write_reads(folder)
    decode = ["samtools", "view", "-c", "-@", thread_count() - 1, "reads.bam"]
    inputs = ["--genome", "genome.fa", "--bam", "reads.bam", "--test-contigs", "chr2"]
    outputs = ["--challenge", "made_up", "--output", ".", "--overwrite"]
    lines = [
        "| Reads | `samtools`: seconds | CPU | `prepare`: seconds | CPU | MB | Ratio of seconds | of CPU |",
        "|--:|--:|--:|--:|--:|--:|--:|--:|",
    ]
    for copies in COPIES:
        parts = ["part.bam"] * copies
        subprocess.run(["samtools", "cat", "-o", "reads.bam", *parts], cwd=folder, check=True)
        plain = run(*decode, cwd=folder, repeats=2)
        ours = run(*EPIC_BENCH, "prepare", *inputs, *outputs, cwd=folder)
        lines.append(
            f"| {copies * READS:,} | {plain.seconds:.1f} | {plain.cpu_seconds:.1f} | {ours.seconds:.1f} | "
            f"{ours.cpu_seconds:.1f} | {ours.megabytes:.0f} | {ours.seconds / plain.seconds:.1f} | "
            f"{ours.cpu_seconds / plain.cpu_seconds:.1f} |"
        )
    return lines
