"""Seeded challenges and submissions of any size, written a stretch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import TARGET, Challenge
from epic_bench.challenge.genome import FastaWriter
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.streams import write_gzip, write_lines
from epic_bench.vectors.counts import Counts, write_counts

# As in EPIC's data, where 0.03% to 0.26% of positions are positive and a whitelist row has 1,300 bases.
POSITIVE_SHARE, CLUSTER_SIZE, CLUSTER_WIDTH, ROW_BASES = 0.001, 8, 40, 1300
CONTIGS, MASK_STRETCHES, CHUNK_BASES = 15, 100, 1 << 20
REGION_SPACING, REGION_CLASSES = 5000, {"promoter": 1000, "enhancer": 500, "gene": 8000}

# From a position's rank as a share of the length, where the best is near 0, to its score.
SHAPES: dict[str, Callable[[Array, int], Array]] = {
    "dense": lambda share, length: 1 - share,
    "rank-power": lambda share, length: np.maximum(share * length, 1) ** -0.6,
    "mostly-zero": lambda share, length: np.maximum(1 - 100 * share, 0),
}


@dataclass(frozen=True)
class Synthetic:
    challenge: Challenge
    truth: Counts
    seed: int

    def scores(self, shape: str = "dense") -> Iterator[Array]:
        """A model that favours positives, and those with high counts most."""
        rng, truth = np.random.default_rng([self.seed, 1]), self.truth
        for start in range(0, truth.length, CHUNK_BASES):
            shares = rng.random(min(CHUNK_BASES, truth.length - start))
            own = slice(*truth.offsets.searchsorted([start, start + CHUNK_BASES]))
            shares[truth.offsets[own] - start] **= 2 + np.log(truth.values[own])
            yield SHAPES[shape](shares, truth.length)

    def write_submission(self, path: Path, shape: str = "dense", fixed_width: bool = True) -> Path:
        lines = [b"%d.%05d" % divmod(level, TOP_LEVEL) for level in range(TOP_LEVEL + 1)]
        table = np.array(
            [(line if fixed_width else line.rstrip(b"0").rstrip(b".")) + b"\n" for line in lines]
        )
        with write_gzip(path) as stream:
            for scores in self.scores(shape):
                padded = table.take(np.rint(scores * TOP_LEVEL).astype(np.intp)).tobytes()
                stream.write(padded if fixed_width else padded.translate(None, b"\0"))
        return path

    def write_floats(self, path: Path, dtype: str = "<f8") -> Path:
        """Unrounded logits, as `.npy` or `.bin`."""
        with path.open("wb") as file:
            if path.suffix == ".npy":
                header = {"descr": dtype, "fortran_order": False, "shape": (self.truth.length,)}
                np.lib.format.write_array_header_1_0(file, header)
            else:
                file.write(self.truth.length.to_bytes(8, "little"))
            file.writelines((20 * scores - 15).astype(dtype).data for scores in self.scores())
        return path

    def write_genome_index(self) -> None:
        """The contigs' lengths alone, which is all that bigWig needs of a genome."""
        template = self.challenge.template
        lines = (f"{contig}\t{template.ends[rows].max()}" for contig, rows in template.contig_rows.items())
        write_lines(self.challenge.genome_index_file, lines)

    def write_for_diagnosis(self) -> None:
        """A genome, two replicates that add up to the truth, and regions in classes that overlap."""
        rng, challenge, truth = np.random.default_rng([self.seed, 2]), self.challenge, self.truth
        template, regions = challenge.template, []
        with write_gzip(challenge.genome_file) as stream:
            fasta = FastaWriter(stream)
            for contig, rows in template.contig_rows.items():
                length = int(template.ends[rows].max())
                letters = rng.bytes(length).translate(b"ACGT" * 64)
                fasta.write(contig, letters)
                for start in np.sort(rng.integers(length, size=length // REGION_SPACING)):
                    name = list(REGION_CLASSES)[rng.integers(len(REGION_CLASSES))]
                    end = min(start + REGION_CLASSES[name], length)
                    regions.append(f"{contig}\t{start}\t{end}\t{name}\t0\t{'+-.'[rng.integers(3)]}")
        challenge.genome_index_file.write_text("".join(fasta.index))
        write_lines(challenge.regions_files[0], regions)
        first = rng.binomial(truth.values.astype(np.int64), 0.5).astype(float)
        for name, values in (("r1", first), ("r2", truth.values - first)):
            counts = Counts(truth.length, truth.offsets[values > 0], values[values > 0])
            write_counts(challenge.counts_file("test", f"{TARGET}-{name}"), [counts])


def _write_template(challenge: Challenge, bases: int, rng: np.random.Generator) -> None:
    edges = np.unique(np.r_[0, rng.integers(bases, size=bases // ROW_BASES), bases])
    rows = []
    for number, widths in enumerate(np.array_split(np.diff(edges), CONTIGS), 1):
        ends = np.cumsum(widths + rng.integers(1, ROW_BASES, len(widths)))
        rows += [f"contig{number}\t{end - width}\t{end}" for width, end in zip(widths, ends, strict=True)]
    write_lines(challenge.whitelist_file("test"), rows)
    write_lines(challenge.template_file("test"), (f"{row}\t.\t0.0\t{sign}" for sign in "+-" for row in rows))


def _write_mask(challenge: Challenge, bases: int) -> None:
    widths = np.diff(np.arange(MASK_STRETCHES + 1) * bases // MASK_STRETCHES).tolist()
    with write_gzip(challenge.mask_file(1)) as stream:
        for _strand in "+-":
            for number, width in enumerate(widths):
                stream.write((b"0\n" if number % 2 else b"1\n") * width)


def write_challenge(folder: Path, positions: int, seed: int = 0) -> Synthetic:
    """The test part in EPIC's layout, with no genome. The folder's name is the challenge's id."""
    if positions % 2:
        raise ValueError("A challenge has two strands, so its length is even.")
    challenge, rng = Challenge(folder.name, folder), np.random.default_rng([seed, 0])
    _write_template(challenge, positions // 2, rng)
    _write_mask(challenge, positions // 2)
    starts = rng.integers(
        positions - CLUSTER_WIDTH, size=(int(positions * POSITIVE_SHARE) // CLUSTER_SIZE, 1)
    )
    offsets = np.unique(starts + rng.integers(CLUSTER_WIDTH, size=(len(starts), CLUSTER_SIZE)))
    truth = Counts(positions, offsets, np.floor(1 + rng.pareto(1, len(offsets))))
    write_counts(challenge.counts_file("test"), [truth])
    return Synthetic(challenge, truth, seed)


def write_challenge_and_entry(reference: Path, entry: Path, challenge_id: str, positions: int) -> None:
    """`reference` serves as `public_ref_dir` and `goldstandard_dir`, and the folder `entry` as `input`."""
    made = write_challenge(reference / challenge_id, positions, seed=positions)
    made.write_submission(entry / f"{challenge_id}.txt.gz")
