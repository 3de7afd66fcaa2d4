"""`prepare --bam` against `samtools view -c`, which only decodes the same file, with the same threads."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pysam
from measuring import EPIC_BENCH, run

from epic_bench.scoring.cores import thread_count

BASES, SITES, READ_LENGTH = 2_000_000, 200_000, 50
READS, COPIES = 500_000, (10, 40)


def write_reads(folder: Path) -> None:
    """Single reads with random qualities, as an aligner writes them, which is unsorted."""
    rng = np.random.default_rng(0)
    letters = "".join(rng.choice(list("ACGT"), BASES))
    (folder / "genome.fa").write_text(f">chr1\n{letters}\n>chr2\n{letters}\n")
    sites = rng.integers([2, 2, BASES - READ_LENGTH], size=(SITES, 3))
    drawn = sites[(SITES * rng.random(READS) ** 4).astype(int)].tolist()
    header = pysam.AlignmentHeader.from_references(["chr1", "chr2"], [BASES, BASES])
    with pysam.AlignmentFile(folder / "part.bam", "wb", header=header) as file:
        for number, (contig, is_reverse, start) in enumerate(drawn):
            qualities = rng.choice(np.frombuffer(b"FFFF:,", np.uint8), READ_LENGTH).tobytes().decode()
            place = f"{16 * is_reverse}\tchr{contig + 1}\t{start + 1}\t60\t{READ_LENGTH}M\t*\t0\t0"
            line = f"run:1:{number}\t{place}\t{letters[start : start + READ_LENGTH]}\t{qualities}\tNH:i:1"
            file.write(pysam.AlignedSegment.fromstring(line, header))


def measure(folder: Path) -> list[str]:
    if not shutil.which("samtools"):
        return ["This benchmark needs samtools."]
    write_reads(folder)
    lines = [
        "| Reads | `samtools`: seconds | CPU | `prepare`: seconds | CPU | MB | Ratio of seconds | of CPU |",
        "|--:|--:|--:|--:|--:|--:|--:|--:|",
    ]
    for copies in COPIES:
        subprocess.run(["samtools", "cat", "-o", "reads.bam", *["part.bam"] * copies], cwd=folder, check=True)
        plain = run("samtools", "view", "-c", "-@", thread_count() - 1, "reads.bam", cwd=folder, repeats=2)
        chosen = ["--test-contigs", "chr2", "--challenge", "made_up", "--output", ".", "--overwrite"]
        ours = run(*EPIC_BENCH, "prepare", "--genome", "genome.fa", "--bam", "reads.bam", *chosen, cwd=folder)
        lines.append(
            f"| {copies * READS:,} | {plain.seconds:.1f} | {plain.cpu_seconds:.1f} | {ours.seconds:.1f} | "
            f"{ours.cpu_seconds:.1f} | {ours.megabytes:.0f} | {ours.seconds / plain.seconds:.1f} | "
            f"{ours.cpu_seconds / plain.cpu_seconds:.1f} |"
        )
    return lines
