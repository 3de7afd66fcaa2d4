"""How long it takes to consolidate 60 new entries on EPIC's five challenges."""

import time
from pathlib import Path

import numpy as np

from epic_bench.consolidation.records import Score, ScoredRun, SeasonSettings, Verdict
from epic_bench.evaluation.breakdowns import NAMED_CONTIGS
from epic_bench.oeb.datasets import Naming
from epic_bench.scoring.intervals import REPLICATES
from epic_bench.scoring.result import Fingerprint, Group, Result, Summits

ENTRIES = 60
TEST_CONTIGS = {
    "ASM119413v2": 2,
    "sSquSuc5.hap2": 15,
    "Ofas_2.0": 547,
    "cgigas_uk_roslin_v1": 54,
    "ilPloInte3.2": 7,
}
BASELINES = {"chance": (0.0006, 0.0), "dinucleotide": (0.0012, 0.04), "hexamer": (0.0015, 0.14)}
POSITIONS = 160_000_000
POSITIVES = 96_000
LOCI = 8_000
CURVE_POINTS = 200
NOISE = 0.02


def noisy_metrics(rng: np.random.Generator, prauc: float, spearman: float) -> dict[str, float]:
    """The four metrics, near these two."""
    typical = {"prauc": prauc, "spearman": spearman, "rocauc": 0.9, "pearson": spearman / 2}
    return {metric: value * float(rng.normal(1, NOISE)) for metric, value in typical.items()}


def made_up_groups(rng: np.random.Generator, challenge: str, prauc: float, spearman: float) -> list[Group]:
    """As many groups as a real diagnosis on this challenge has."""
    contigs = min(TEST_CONTIGS[challenge], NAMED_CONTIGS + 1)
    names_by_kind = {
        "part": ["first_half", "second_half", "whole"],
        "strand": ["plus", "minus"],
        "contig": [f"contig_{number}" for number in range(contigs)],
        "count": ["1", "2-9", "10-99", "100+"],
        "resolution": ["10", "100", "1000"],
        "region": ["promoter", "gene body", "distal"],
        "initiator": ["yes", "no"],
        "replicate": ["entry against r1", "r2 against r1", "entry against r2", "r1 against r2"],
    }
    groups = []
    for kind, names in names_by_kind.items():
        for name in names:
            metrics = noisy_metrics(rng, prauc, spearman)
            positions = POSITIONS // int(name) if kind == "resolution" else POSITIONS // len(names)
            interval = None
            if kind in ("resolution", "region"):
                interval = [0.95 * metrics["prauc"], 1.05 * metrics["prauc"]]
            groups.append(Group(kind, name, positions, POSITIVES // len(names), metrics, interval))
    return groups


def made_up_summits(rng: np.random.Generator, prauc: float) -> Summits:
    """Summits whose offsets gather more tightly around 0 for a better entry."""
    distances = np.abs(np.arange(-99, 100))
    shape = np.exp(-distances * 5 * prauc) + 0.01
    offsets = rng.multinomial(LOCI, shape / shape.sum())
    exact = float(offsets[distances == 0].sum() / LOCI)
    within_5 = float(offsets[distances <= 5].sum() / LOCI)
    return Summits(LOCI, exact, within_5, 0.01, 0.11, offsets.tolist())


def made_up_result(rng: np.random.Generator, challenge: str, prauc: float, spearman: float) -> Result:
    """A result as large as a real one, with every replicate, a full curve and the whole diagnosis."""
    metrics = noisy_metrics(rng, prauc, spearman)
    replicates = {
        metric: (metrics[metric] * rng.normal(1, NOISE, REPLICATES)).tolist()
        for metric in ("prauc", "spearman")
    }
    chance = POSITIVES / POSITIONS
    recall = np.linspace(1 / CURVE_POINTS, 1, CURVE_POINTS)
    highest_gain = min(4 * prauc, 1) - 4 * chance
    precision = chance + highest_gain * (1 - recall) ** 3
    return Result(
        metrics,
        Fingerprint("final", 0.0, challenge, "mask", "bootstrap"),
        POSITIONS,
        POSITIVES,
        distinct_values=4000,
        replicates=replicates,
        recall=recall.tolist(),
        precision=precision.tolist(),
        groups=made_up_groups(rng, challenge, prauc, spearman),
        summits=made_up_summits(rng, prauc),
    )


def measure(folder: Path) -> list[str]:
    """A sentence with the time, which includes the imports that a task pays for, and the page's size."""
    rng = np.random.default_rng(0)
    skills = {f"team_{number:02}": rng.uniform(0.1, 1) for number in range(ENTRIES)}
    verdicts = [Verdict(name, "ok", list(TEST_CONTIGS), "2026-01-01T00:00:00Z") for name in skills]
    scores = []
    for challenge in TEST_CONTIGS:
        for name, skill in skills.items():
            prauc = rng.normal(1, 0.07) * 0.25 * skill
            spearman = rng.normal(1, 0.07) * (0.2 + 0.3 * skill)
            scores.append(Score(name, challenge, made_up_result(rng, challenge, prauc, spearman)))
        for name, (prauc, spearman) in BASELINES.items():
            result = made_up_result(rng, challenge, prauc, spearman)
            scores.append(Score(name, challenge, result, is_baseline=True))

    start = time.perf_counter()
    from epic_bench.consolidation.consolidate import Destination, consolidate
    from epic_bench.consolidation.season import Season

    destination = Destination(
        outdir=folder,
        otherdir=folder / "report",
        export=folder / "data_model_export.json",
        naming=Naming("EPIC", "2026"),
        is_batch=True,
    )
    consolidate(Season(), ScoredRun(SeasonSettings("final"), verdicts, scores), destination)
    seconds = time.perf_counter() - start
    megabytes = (folder / "report/report.html").stat().st_size / 1e6
    return [
        f"{ENTRIES} entries by {len(TEST_CONTIGS)} challenges: {seconds:.1f} s, "
        f"and a page of {megabytes:.1f} MB."
    ]
