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
POSITIONS, POSITIVES, LOCI = 160_000_000, 96_000, 8_000


def made_up_result(rng: np.random.Generator, challenge: str, prauc: float, spearman: float) -> Result:
    """As large as a real one: every replicate, a 200-point curve and the whole diagnosis."""

    def metrics() -> dict[str, float]:
        values = np.array([prauc, spearman, 0.9, spearman / 2]) * rng.normal(1, 0.02, 4)
        return dict(zip(("prauc", "spearman", "rocauc", "pearson"), values.tolist(), strict=True))

    observed, chance, recall = metrics(), POSITIVES / POSITIONS, np.linspace(0.005, 1, 200)
    parts = {
        "part": ["first_half", "second_half", "whole"],
        "strand": ["plus", "minus"],
        "contig": [f"contig_{number}" for number in range(min(TEST_CONTIGS[challenge], NAMED_CONTIGS + 1))],
        "count": ["1", "2-9", "10-99", "100+"],
        "resolution": ["10", "100", "1000"],
        "region": ["promoter", "gene body", "distal"],
        "initiator": ["yes", "no"],
        "replicate": ["entry against r1", "r2 against r1", "entry against r2", "r1 against r2"],
    }

    def group(by: str, name: str) -> Group:
        own, width = metrics(), int(name) if by == "resolution" else len(parts[by])
        interval = [0.95 * own["prauc"], 1.05 * own["prauc"]] if by in ("resolution", "region") else None
        return Group(by, name, POSITIONS // width, POSITIVES // len(parts[by]), own, interval)

    shape = np.exp(-np.abs(np.arange(-99, 100)) * 5 * prauc) + 0.01
    offsets = rng.multinomial(LOCI, shape / shape.sum())
    hits = float(offsets[99] / LOCI), float(offsets[94:105].sum() / LOCI)
    return Result(
        observed,
        Fingerprint("final", 0.0, challenge, "mask", "bootstrap"),
        POSITIONS,
        POSITIVES,
        distinct_values=4000,
        replicates={
            m: (observed[m] * rng.normal(1, 0.02, REPLICATES)).tolist() for m in ("prauc", "spearman")
        },
        recall=recall.tolist(),
        precision=(chance + (min(4 * prauc, 1) - 4 * chance) * (1 - recall) ** 3).tolist(),
        groups=[group(by, name) for by, names in parts.items() for name in names],
        summits=Summits(LOCI, *hits, 0.01, 0.11, offsets.tolist()),
    )


def measure(folder: Path) -> list[str]:
    """With the imports that a task pays for."""
    rng = np.random.default_rng(0)
    skills = {f"team_{number:02}": rng.uniform(0.1, 1) for number in range(ENTRIES)}
    verdicts = [Verdict(name, "ok", list(TEST_CONTIGS), "2026-01-01T00:00:00Z") for name in skills]
    scores = []
    for challenge in TEST_CONTIGS:
        for name, skill in skills.items():
            prauc, spearman = rng.normal(1, 0.07, 2) * (0.25 * skill, 0.2 + 0.3 * skill)
            scores.append(Score(name, challenge, made_up_result(rng, challenge, prauc, spearman)))
        for name, values in BASELINES.items():
            scores.append(Score(name, challenge, made_up_result(rng, challenge, *values), is_baseline=True))

    start = time.perf_counter()
    from epic_bench.consolidation.consolidate import Destination, consolidate
    from epic_bench.consolidation.season import Season

    destination = Destination(
        outdir=folder,
        otherdir=folder / "report",
        export=folder / "data_model_export.json",
        naming=Naming("EPIC", "2026"),
        has_many=True,
    )
    consolidate(Season(), ScoredRun(SeasonSettings("final"), verdicts, scores), destination)
    seconds = time.perf_counter() - start
    megabytes = (folder / "report/report.html").stat().st_size / 1e6
    return [
        f"{ENTRIES} entries by {len(TEST_CONTIGS)} challenges: {seconds:.1f} s, "
        f"and a page of {megabytes:.1f} MB."
    ]
