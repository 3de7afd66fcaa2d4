"""Makes `test_data/` from a seed: two small challenges, reads, three entries and two earlier participants.

Promoters have a TATA box and a cluster of starts that favours an initiator motif, so that the
dinucleotide beats chance, the hexamer beats the dinucleotide, and a model that finds promoters beats both.
"""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pysam
from numpy.typing import NDArray

from epic_bench import api
from epic_bench.consolidation.consolidate import consolidate
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.oeb.datasets import Naming

TEST_DATA = Path(__file__).resolve().parents[1] / "test_data"
SEED = 2026
CONTIGS = {"chr1": 90_000, "chr2": 60_000, "chr3": 36_000, "chr4": 24_000}
TEST_CONTIGS = ["chr3", "chr4"]
PROMOTER_SPACING = 900
# Each challenge's species and initiator. Transcription starts at the motif's fourth base.
CHALLENGES = {"toyFly": ("musca_ficta", "TTCAGT"), "toyBug_2.0": ("cimex_fictus", "CTCATT")}
# How far each entry's log scores stray from the true rates, and whether it knows where promoters are.
ENTRIES = {"promoter-net": (1.0, True), "noisy-net": (2.5, True), "motif-scan": (0.3, False)}
EARLIER = ["noisy-net", "motif-scan"]

Floats = NDArray[np.float64]


@dataclass
class Contig:
    letters: str
    activity: Floats  # per strand and base, from the promoters
    preference: Floats  # per strand and base, from the sequence alone


def reverse_complement(letters: str) -> str:
    return letters.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def preference(letters: str, motif: str) -> Floats:
    bases = np.array(list(letters))
    matches = [np.roll(bases, 3 - index) == base for index, base in enumerate(motif)]
    is_initiator = np.isin(np.roll(bases, 1), list("CT")) & np.isin(bases, list("AG"))
    return np.exp(0.7 * np.sum(matches, axis=0) + 1.2 * is_initiator - 3)


def make_contig(random: np.random.Generator, length: int, motif: str) -> Contig:
    bases = random.choice(list("ACGT"), length, p=[0.3, 0.2, 0.2, 0.3])
    activity = np.full((2, length), 0.004)
    for centre in random.integers(100, length - 100, length // PROMOTER_SPACING):
        promoter = "TATAAA" + "".join(random.choice(list("ACGT"), 21)) + motif
        strand = random.integers(2)
        start = centre - 2 if strand else centre - 30
        bases[start : start + len(promoter)] = list(reverse_complement(promoter) if strand else promoter)
        activity[strand] += random.lognormal(0.3, 1.2) * np.exp(-np.abs(np.arange(length) - centre) / 12)
    bases[length // 2 : length // 2 + 150] = "N"
    letters = "".join(bases)
    by_strand = np.array([preference(letters, motif), preference(reverse_complement(letters), motif)[::-1]])
    for start in random.integers(0, length - 400, length // 4000):
        repeat = slice(start, start + random.integers(50, 400))
        bases[repeat] = np.char.lower(bases[repeat])
    return Contig("".join(bases), activity, by_strand)


def write_ctss(path: Path, random: np.random.Generator, contigs: dict[str, Contig]) -> Path:
    with path.open("w") as file:
        for name, contig in contigs.items():
            counts = random.poisson(contig.activity * contig.preference)
            for strand, position in zip(*np.nonzero(counts), strict=True):
                print(name, position + 1, "+-"[strand], counts[strand, position], sep="\t", file=file)
    return path


def write_bam(path: Path, ctss: Path) -> None:
    """Single reads of 20 bases, with no sequence."""
    path.parent.mkdir(exist_ok=True)
    header = pysam.AlignmentHeader.from_references(list(CONTIGS), list(CONTIGS.values()))
    with pysam.AlignmentFile(path, "wb", header=header) as file:
        for contig, position, strand, count in map(str.split, ctss.read_text().splitlines()):
            site = int(position)
            flag, first = (0, site) if strand == "+" else (16, max(site - 19, 1))
            last = min(site + 19, CONTIGS[contig]) if strand == "+" else site
            line = f"read\t{flag}\t{contig}\t{first}\t60\t{last - first + 1}M\t*\t0\t0\t*\t*"
            for _ in range(int(count)):
                file.write(pysam.AlignedSegment.fromstring(line, header))


def make_challenge(challenge: str, random: np.random.Generator, scratch: Path) -> None:
    species, motif = CHALLENGES[challenge]
    contigs = {name: make_contig(random, length, motif) for name, length in CONTIGS.items()}
    genome = scratch / "genome.fa"
    genome.write_text("".join(f">{name}\n{contig.letters}\n" for name, contig in contigs.items()))
    replicates = [write_ctss(scratch / f"r{number}.ctss", random, contigs) for number in (1, 2)]
    for number, ctss in enumerate(replicates if challenge == "toyFly" else [], 1):
        write_bam(TEST_DATA / "reads" / f"rep{number}.bam", ctss)
    options = {"both": replicates, "species": species, "exclude_soft_masked": True}
    print(api.prepare(genome, TEST_CONTIGS, challenge, TEST_DATA, **options))

    for entry, (noise, finds_promoters) in ENTRIES.items():
        scores = {}
        for name in TEST_CONTIGS:
            rates = contigs[name].preference * (contigs[name].activity if finds_promoters else 0.05)
            guessed = rates * random.lognormal(0, noise, rates.shape)
            scores[name, "+"], scores[name, "-"] = guessed
        output = TEST_DATA / "entries" / entry / f"{challenge}.txt.gz"
        api.convert(scores, TEST_DATA / challenge, output, rank_power=0.6)


def score_earlier_participants(scratch: Path) -> None:
    scores = []
    for challenge in CHALLENGES:
        files = {entry: TEST_DATA / "entries" / entry / f"{challenge}.txt.gz" for entry in EARLIER}
        results = api.compare(files, TEST_DATA / challenge).results
        scores += [Score(entry, challenge, result) for entry, result in results.items()]
    consolidate(
        [Verdict(entry, "ok", list(CHALLENGES), "2026-01-01T00:00:00Z") for entry in EARLIER],
        scores,
        naming=Naming("EPIC"),
        phase="leaderboard",
        assess_dir=None,
        outdir=scratch / "results",
        otherdir=scratch,
        export=scratch / "export.json",
        entry_folders=False,
        run={},
    )
    # A later run reads only the manifest, the aggregations and the replicates.
    unread = shutil.ignore_patterns("for_publication", "inventory.json", "*.svg", "*.png")
    shutil.copytree(scratch / "results", TEST_DATA / "assess_dir", ignore=unread)


def main() -> None:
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
