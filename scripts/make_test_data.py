"""Makes `test_data/` from a seed: two small challenges, reads, three entries and two earlier participants.

Promoters have a TATA box and a cluster of starts that favours an initiator motif, so that the
dinucleotide beats chance, the hexamer beats the dinucleotide, and a model that finds promoters beats both.
All draws come from one generator, so a change in their order changes every later file.
"""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pysam
from numpy.typing import NDArray

from epic_bench import api
from epic_bench.consolidation.consolidate import Destination, consolidate
from epic_bench.consolidation.records import Score, ScoredRun, SeasonSettings, Verdict
from epic_bench.consolidation.season import Season
from epic_bench.oeb.datasets import Naming


class Species(NamedTuple):
    """A made-up species. Its transcription tends to start at the fourth base of `motif`."""

    name: str
    motif: str


class Entry(NamedTuple):
    """A made-up model. `noise` is how far its log scores stray from the true rates."""

    noise: float
    finds_promoters: bool


TEST_DATA = Path(__file__).resolve().parents[1] / "test_data"
SEED = 2026
CONTIGS = {"chr1": 90_000, "chr2": 60_000, "chr3": 36_000, "chr4": 24_000}
TEST_CONTIGS = ["chr3", "chr4"]
CHALLENGES = {
    "toyFly": Species("musca_ficta", "TTCAGT"),
    "toyBug_2.0": Species("cimex_fictus", "CTCATT"),
}
ENTRIES = {
    "promoter-net": Entry(noise=1.0, finds_promoters=True),
    "noisy-net": Entry(noise=2.5, finds_promoters=True),
    "motif-scan": Entry(noise=0.3, finds_promoters=False),
}
EARLIER_ENTRIES = ["noisy-net", "motif-scan"]

START_IN_MOTIF = 3
PROMOTER_SPACING = 900
TATA_TO_MOTIF = 21
CLUSTER_WIDTH = 12
BACKGROUND_ACTIVITY = 0.004
ACTIVITY_GUESSED_EVERYWHERE = 0.05
GAP_LENGTH = 150
REPEAT_SPACING = 4000
SHORTEST_REPEAT = 50
LONGEST_REPEAT = 400
READ_LENGTH = 20

# Arrays by strand have a row for each.
PLUS = 0
MINUS = 1

Floats = NDArray[np.float64]


@dataclass
class Contig:
    """A sequence, and two arrays by strand and base whose product is the true rate of reads.

    `activity` comes from the promoters, and `preference` from the nearest letters alone.
    """

    letters: str
    activity: Floats
    preference: Floats


def reverse_complement(letters: str) -> str:
    return letters.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def preference(letters: str, motif: str) -> Floats:
    """How strongly each base attracts starts, by its likeness to the motif and by being an initiator."""
    bases = np.array(list(letters))
    matches = [np.roll(bases, START_IN_MOTIF - index) == base for index, base in enumerate(motif)]
    is_initiator = np.isin(np.roll(bases, 1), list("CT")) & np.isin(bases, list("AG"))
    return np.exp(0.7 * np.count_nonzero(matches, axis=0) + np.where(is_initiator, 1.2, 0) - 3)


def add_promoters(random: np.random.Generator, bases: NDArray[np.str_], motif: str) -> Floats:
    """Writes promoters into the bases, and returns their activity by strand and base."""
    length = len(bases)
    activity = np.full((2, length), BACKGROUND_ACTIVITY)
    for centre in random.integers(100, length - 100, length // PROMOTER_SPACING):
        upstream = "TATAAA" + "".join(random.choice(list("ACGT"), TATA_TO_MOTIF)) + motif[:START_IN_MOTIF]
        promoter = upstream + motif[START_IN_MOTIF:]
        strand = random.integers(2)
        if strand == PLUS:
            start = centre - len(upstream)
        else:
            start = centre + len(upstream) + 1 - len(promoter)
            promoter = reverse_complement(promoter)
        bases[start : start + len(promoter)] = list(promoter)
        strength = random.lognormal(0.3, 1.2)
        distances = np.abs(np.arange(length) - centre)
        activity[strand] += strength * np.exp(-distances / CLUSTER_WIDTH)
    return activity


def make_contig(random: np.random.Generator, length: int, motif: str) -> Contig:
    """A random sequence with promoters, a gap of Ns in its middle, and soft-masked repeats."""
    bases = random.choice(list("ACGT"), length, p=[0.3, 0.2, 0.2, 0.3])
    activity = add_promoters(random, bases, motif)
    bases[length // 2 : length // 2 + GAP_LENGTH] = "N"
    letters = "".join(bases)
    on_plus = preference(letters, motif)
    on_minus = preference(reverse_complement(letters), motif)[::-1]
    for start in random.integers(0, length - LONGEST_REPEAT, length // REPEAT_SPACING):
        repeat = slice(start, start + random.integers(SHORTEST_REPEAT, LONGEST_REPEAT))
        bases[repeat] = np.char.lower(bases[repeat])
    return Contig("".join(bases), activity, np.array([on_plus, on_minus]))


def write_ctss(path: Path, random: np.random.Generator, contigs: dict[str, Contig]) -> Path:
    """Draws one replicate's reads from the true rates, and writes their counts."""
    with path.open("w") as file:
        for name, contig in contigs.items():
            counts = random.poisson(contig.activity * contig.preference)
            for strand, position in zip(*np.nonzero(counts), strict=True):
                print(name, position + 1, "+-"[strand], counts[strand, position], sep="\t", file=file)
    return path


def write_bam(path: Path, ctss: Path) -> None:
    """Writes the counts of a CTSS file as single reads with no sequence."""
    path.parent.mkdir(exist_ok=True)
    header = pysam.AlignmentHeader.from_references(list(CONTIGS), list(CONTIGS.values()))
    with pysam.AlignmentFile(path, "wb", header=header) as file:
        for contig, position, strand, count in map(str.split, ctss.read_text().splitlines()):
            site = int(position)
            if strand == "+":
                flag = 0
                first = site
                last = min(site + READ_LENGTH - 1, CONTIGS[contig])
            else:
                flag = pysam.FREVERSE.value
                first = max(site - READ_LENGTH + 1, 1)
                last = site
            line = f"read\t{flag}\t{contig}\t{first}\t60\t{last - first + 1}M\t*\t0\t0\t*\t*"
            for _ in range(int(count)):
                file.write(pysam.AlignedSegment.fromstring(line, header))


def write_entries(challenge: str, random: np.random.Generator, contigs: dict[str, Contig]) -> None:
    """Writes each entry's submission, from the true rates as far as it knows them and its noise."""
    for entry_name, entry in ENTRIES.items():
        scores = {}
        for name in TEST_CONTIGS:
            activity = contigs[name].activity if entry.finds_promoters else ACTIVITY_GUESSED_EVERYWHERE
            rates = contigs[name].preference * activity
            guessed = rates * random.lognormal(0, entry.noise, rates.shape)
            scores[name, "+"] = guessed[PLUS]
            scores[name, "-"] = guessed[MINUS]
        output = TEST_DATA / "entries" / entry_name / f"{challenge}.txt.gz"
        api.convert(scores, TEST_DATA / challenge, output, rank_power=0.6)


def make_challenge(challenge: str, random: np.random.Generator, scratch: Path) -> None:
    """Writes a challenge of two replicates and its entries. The fly's reads are written as BAM too."""
    species = CHALLENGES[challenge]
    contigs = {name: make_contig(random, length, species.motif) for name, length in CONTIGS.items()}
    genome = scratch / "genome.fa"
    genome.write_text("".join(f">{name}\n{contig.letters}\n" for name, contig in contigs.items()))
    replicates = [write_ctss(scratch / f"r{number}.ctss", random, contigs) for number in (1, 2)]
    if challenge == "toyFly":
        for number, ctss in enumerate(replicates, 1):
            write_bam(TEST_DATA / "reads" / f"rep{number}.bam", ctss)
    quality = api.prepare(
        genome,
        TEST_CONTIGS,
        challenge,
        TEST_DATA,
        both=replicates,
        species=species.name,
        exclude_soft_masked=True,
    )
    print(quality)
    write_entries(challenge, random, contigs)


def score_earlier_participants(scratch: Path) -> None:
    """Writes `assess_dir`, the results of an earlier run that two of the entries took part in."""
    scores = []
    for challenge in CHALLENGES:
        files = {entry: TEST_DATA / "entries" / entry / f"{challenge}.txt.gz" for entry in EARLIER_ENTRIES}
        results = api.compare(files, TEST_DATA / challenge).results
        scores += [Score(entry, challenge, result) for entry, result in results.items()]
    verdicts = [Verdict(entry, "ok", list(CHALLENGES), "2026-01-01T00:00:00Z") for entry in EARLIER_ENTRIES]
    destination = Destination(scratch / "results", scratch, scratch / "export.json", Naming("EPIC"))
    consolidate(Season(), ScoredRun(SeasonSettings(), verdicts, scores), destination)
    # The manifest, the aggregations and the replicates are enough for a later run.
    not_needed = shutil.ignore_patterns(
        "for_publication", "inventory.json", "season.json", "submission-ledger.json", "*.svg", "*.png"
    )
    shutil.copytree(scratch / "results", TEST_DATA / "assess_dir", ignore=not_needed)


def main() -> None:
    """Replaces all that this script makes in `test_data/`."""
    for made in (*CHALLENGES, "entries", "assess_dir"):
        shutil.rmtree(TEST_DATA / made, ignore_errors=True)
    random = np.random.default_rng(SEED)
    with tempfile.TemporaryDirectory() as scratch:
        for challenge in CHALLENGES:
            make_challenge(challenge, random, Path(scratch))
        score_earlier_participants(Path(scratch))
    rows = "".join(f"{entry},entries/{entry}\n" for entry in ENTRIES)
    (TEST_DATA / "participants.csv").write_text(f"participant_id,input\n{rows}")


if __name__ == "__main__":
    main()
