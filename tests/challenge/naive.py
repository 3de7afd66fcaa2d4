"""EPIC's layout, read and written a base at a time. It shares no code with the package."""

import gzip
from pathlib import Path

import numpy as np

COMPLEMENT = str.maketrans("ACGT", "TGCA")
GZIP_MAGIC = b"\x1f\x8b"


def read_text(path):
    data = Path(path).read_bytes()
    return (gzip.decompress(data) if str(path).endswith(".gz") else data).decode()


def read_table(path):
    return [line.split("\t") for line in read_text(path).splitlines()]


def write_table(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def read_vector(path):
    return np.loadtxt(path)


def write_levels(path, values):
    """Writes values in 0..1 as a submission, a digit at a time, since formatting floats takes seconds."""
    levels = np.rint(values * 1e5).astype(np.int32)
    lines = np.tile(np.frombuffer(b"0.00000\n", np.uint8), (len(levels), 1))
    worth_by_column = {0: 100_000, 2: 10_000, 3: 1000, 4: 100, 5: 10, 6: 1}
    for column, worth in worth_by_column.items():
        lines[:, column] += (levels // worth % 10).astype(np.uint8)
    path.write_bytes(gzip.compress(lines.tobytes(), 0))
    return path


def read_genome(challenge):
    """The letters of each contig, by its name."""
    genome = {}
    for record in read_text(challenge / "genome/genome.fa.gz").split(">")[1:]:
        name, lines = record.split("\n", 1)
        genome[name] = lines.replace("\n", "")
    return genome


def template_rows(challenge, part="test"):
    """The contig, start, end and strand of each row."""
    rows = read_table(challenge / f"for_participants/template.{part}.bed.gz")
    return [(contig, int(start), int(end), strand) for contig, start, end, _, _, strand in rows]


def sites(challenge, part="test"):
    """The contig, position and strand of each of a vector's values."""
    rows = template_rows(challenge, part)
    return [
        (contig, position, strand) for contig, start, end, strand in rows for position in range(start, end)
    ]


def in_template_order(challenge, arrays, part="test"):
    """One vector from whole contigs' arrays, which are keyed by contig and strand."""
    rows = template_rows(challenge, part)
    return np.concatenate([arrays[contig, strand][start:end] for contig, start, end, strand in rows])


def read_bedgraphs(folder, samples, lengths):
    """The sum of `<sample>.plus.bedGraph.gz` and `<sample>.minus.bedGraph.gz`, by contig and strand."""
    arrays = {(contig, strand): np.zeros(length) for contig, length in lengths.items() for strand in "+-"}
    for sample in samples:
        for strand, word in (("+", "plus"), ("-", "minus")):
            for contig, start, _, count in read_table(folder / f"{sample}.{word}.bedGraph.gz"):
                arrays[contig, strand][int(start)] += int(count)
    return arrays


def word_at(genome, site, before, after):
    """The letters around a site, on its strand."""
    contig, position, strand = site
    step = 1 if strand == "+" else -1
    places = [position + step * distance for distance in range(-before, after + 1)]
    word = "".join(genome[contig][at].upper() if 0 <= at < len(genome[contig]) else "N" for at in places)
    word = "".join(letter if letter in "ACGT" else "N" for letter in word)
    return word if strand == "+" else word.translate(COMPLEMENT)


def is_initiator(genome, site):
    return word_at(genome, site, 1, 0) in ("CA", "CG", "TA", "TG")


def rank_power(scores, alpha, real_length=None):
    """The levels of rank^-alpha, with tied scores at their mean rank."""
    _, ties, tie_sizes = np.unique(-np.asarray(scores, float), return_inverse=True, return_counts=True)
    mean_ranks = np.cumsum(tie_sizes) - (tie_sizes - 1) / 2
    stretch = (real_length or len(scores)) / len(scores)
    ranks = mean_ranks[ties] * stretch
    return np.rint(np.maximum(ranks, 1) ** -alpha * 1e5)


def is_n(challenge):
    """Which positions of the test part have a letter other than A, C, G and T."""
    genome = read_genome(challenge)
    return np.array([genome[contig][at].upper() not in "ACGT" for contig, at, _ in sites(challenge)])


def default_map(scores, challenge, alpha=0.3, real_length=None):
    """The levels of raw scores: N bases are 0, and the others are ranked among themselves."""
    is_known = ~is_n(challenge)
    known = np.asarray(scores)[is_known]
    stretch = (real_length or len(scores)) / len(scores)
    levels = np.zeros(len(scores))
    levels[is_known] = rank_power(known, alpha, stretch * len(known))
    return levels


def snapshot(folder):
    """Everything under a folder, hidden or not. ISA-L may deflate the same content to other bytes."""

    def content(path):
        if not path.is_file():
            return False
        data = path.read_bytes()
        return gzip.decompress(data) if data.startswith(GZIP_MAGIC) else data

    return {str(path.relative_to(folder)): content(path) for path in folder.rglob("*")}
