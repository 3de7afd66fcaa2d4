"""Seeded challenges and submissions of any size, written a stretch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import TARGET, Challenge
from epic_bench.challenge.genome import FastaWriter
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.outputs import write_gzip, write_lines
from epic_bench.vectors.counts import Counts, write_counts

# In EPIC's data, 0.03% to 0.26% of the positions are positive, and a whitelist row has 1,300 bases.
POSITIVE_SHARE = 0.001
ROW_BASES = 1300
CLUSTER_POSITIVES = 8
CLUSTER_BASES = 40
CONTIGS = 15
MASK_STRETCHES = 100
BASES_PER_REGION = 5000
REGION_BASES = {"promoter": 1000, "enhancer": 500, "gene": 8000}
CHUNK_VALUES = 1 << 20

_BASE_FOR_EACH_BYTE = b"ACGT" * 64

# From a position's rank as a share of the length, where the best is near 0, to its score.
SHAPES: dict[str, Callable[[Array, int], Array]] = {
    "dense": lambda share, length: 1 - share,
    "rank-power": lambda share, length: np.maximum(share * length, 1) ** -0.6,
    "mostly-zero": lambda share, length: np.maximum(1 - 100 * share, 0),
}


@dataclass(frozen=True)
class Synthetic:
    """A challenge that `write_challenge` made. It writes entries for it, and its optional files."""

    challenge: Challenge
    truth: Counts
    seed: int

    def scores(self, shape: str = "dense") -> Iterator[Array]:
        """The scores of a model that favours positives, and those with high counts most, in chunks."""
        rng = np.random.default_rng([self.seed, 1])
        truth = self.truth
        for start in range(0, truth.length, CHUNK_VALUES):
            rank_shares = rng.random(min(CHUNK_VALUES, truth.length - start))
            first, last = truth.offsets.searchsorted([start, start + CHUNK_VALUES])
            positives = truth.offsets[first:last] - start
            rank_shares[positives] **= 2 + np.log(truth.values[first:last])
            yield SHAPES[shape](rank_shares, truth.length)

    def write_submission(self, path: Path, shape: str = "dense", fixed_width: bool = True) -> Path:
        """The scores as a submission. Unless its lines have a `fixed_width`, they lack trailing zeros."""
        spellings = [b"%d.%05d" % divmod(level, TOP_LEVEL) for level in range(TOP_LEVEL + 1)]
        if not fixed_width:
            spellings = [spelling.rstrip(b"0").rstrip(b".") for spelling in spellings]
        lines = np.array([spelling + b"\n" for spelling in spellings])  # NumPy pads them with zero bytes.
        with write_gzip(path) as stream:
            for scores in self.scores(shape):
                levels = np.rint(scores * TOP_LEVEL).astype(np.intp)
                padded = lines.take(levels).tobytes()
                stream.write(padded if fixed_width else padded.translate(None, b"\0"))
        return path

    def write_floats(self, path: Path, dtype: str = "<f8") -> Path:
        """The scores as unrounded logits from -15 to 5, in an `.npy` or a `.bin`."""
        with path.open("wb") as file:
            if path.suffix == ".npy":
                header = {"descr": dtype, "fortran_order": False, "shape": (self.truth.length,)}
                np.lib.format.write_array_header_1_0(file, header)
            else:
                file.write(self.truth.length.to_bytes(8, "little"))
            for scores in self.scores():
                logits = 20 * scores - 15
                file.write(logits.astype(dtype).data)
        return path

    def write_for_diagnosis(self) -> None:
        """A genome, regions in classes that overlap, and two replicates that add up to the truth."""
        rng = np.random.default_rng([self.seed, 2])
        challenge = self.challenge
        regions = []
        with write_gzip(challenge.genome_file) as stream:
            fasta = FastaWriter(stream)
            for contig, length in challenge.template.contig_ends.items():
                fasta.write(contig, rng.bytes(length).translate(_BASE_FOR_EACH_BYTE))
                regions += _random_regions(rng, contig, length)
        challenge.genome_index_file.write_text("".join(fasta.index))
        write_lines(challenge.regions_files[0], regions)

        in_first = rng.binomial(self.truth.values.astype(np.int64), 0.5).astype(float)
        self._write_replicate("r1", in_first)
        self._write_replicate("r2", self.truth.values - in_first)

    def _write_replicate(self, name: str, reads: Array) -> None:
        """Writes a replicate that has these `reads` at the truth's positives."""
        has_reads = reads > 0
        counts = Counts(self.truth.length, self.truth.offsets[has_reads], reads[has_reads])
        write_counts(self.challenge.counts_file("test", f"{TARGET}-{name}"), [counts])


def _random_regions(rng: np.random.Generator, contig: str, length: int) -> Iterator[str]:
    """Lines of BED6 for regions of every class, on either strand or both."""
    classes = list(REGION_BASES)
    for start in np.sort(rng.integers(length, size=length // BASES_PER_REGION)):
        name = classes[rng.integers(len(classes))]
        end = min(start + REGION_BASES[name], length)
        strand = "+-."[rng.integers(3)]
        yield f"{contig}\t{start}\t{end}\t{name}\t0\t{strand}"


def _write_template(challenge: Challenge, bases: int, rng: np.random.Generator) -> None:
    """A whitelist and a template of so many `bases` on a strand, in rows of random widths and spacing."""
    cuts = rng.integers(bases, size=bases // ROW_BASES)
    row_widths = np.diff(np.unique(np.concatenate([[0], cuts, [bases]])))
    rows = []
    for number, widths in enumerate(np.array_split(row_widths, CONTIGS), 1):
        spaces = rng.integers(1, ROW_BASES, len(widths))
        ends = np.cumsum(widths + spaces)
        rows += [f"contig{number}\t{end - width}\t{end}" for width, end in zip(widths, ends, strict=True)]
    write_lines(challenge.whitelist_file("test"), rows)
    write_lines(challenge.template_file("test"), (f"{row}\t.\t0.0\t{sign}" for sign in "+-" for row in rows))


def _write_mask(challenge: Challenge, bases: int) -> None:
    """The first half's mask, which has every other stretch of each strand."""
    widths = np.diff(np.arange(MASK_STRETCHES + 1) * bases // MASK_STRETCHES).tolist()
    with write_gzip(challenge.mask_file(1)) as stream:
        for _strand in "+-":
            for number, width in enumerate(widths):
                line = b"1\n" if number % 2 == 0 else b"0\n"
                stream.write(line * width)


def _random_truth(positions: int, rng: np.random.Generator) -> Counts:
    """Positives in clusters, whose counts have a heavy tail."""
    clusters = int(positions * POSITIVE_SHARE) // CLUSTER_POSITIVES
    cluster_starts = rng.integers(positions - CLUSTER_BASES, size=(clusters, 1))
    within_cluster = rng.integers(CLUSTER_BASES, size=(clusters, CLUSTER_POSITIVES))
    offsets = np.unique(cluster_starts + within_cluster)
    return Counts(positions, offsets, np.floor(1 + rng.pareto(1, len(offsets))))


def write_challenge(folder: Path, positions: int, seed: int = 0) -> Synthetic:
    """Writes a test part in EPIC's layout, with no genome. The folder's name is the challenge's id."""
    if positions % 2:
        raise ValueError("A challenge has two strands, so its length is even.")
    challenge = Challenge(folder.name, folder)
    rng = np.random.default_rng([seed, 0])
    _write_template(challenge, positions // 2, rng)
    _write_mask(challenge, positions // 2)
    truth = _random_truth(positions, rng)
    write_counts(challenge.counts_file("test"), [truth])
    return Synthetic(challenge, truth, seed)


def write_challenge_and_entry(reference: Path, entry: Path, challenge_id: str, positions: int) -> None:
    """Writes the workflow's inputs: `reference` for its public and secret folders, and the folder `entry`."""
    made = write_challenge(reference / challenge_id, positions, seed=positions)
    made.write_submission(entry / f"{challenge_id}.txt.gz")
