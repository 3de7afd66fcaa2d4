"""Invented results, and a consolidation of them into a folder laid out as the workflow's defaults are."""

import csv
import json
from dataclasses import replace

import numpy as np

from epic_bench.consolidation.consolidate import consolidate
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.oeb.datasets import Naming
from epic_bench.scoring.result import Fingerprint, Group, Result, Summits

DATE = "2026-01-01T00:00:00Z"
FINGERPRINT = Fingerprint("leaderboard", 0.0, "truth-1", "mask-1", "weights-1")
UNDEFINED = {"prauc": 0.0, "pearson": 0.0, "spearman": 0.0}
AWKWARD_NAMES = [
    "<script>alert(1)</script>",
    "$(touch x) $\\frac{a$",
    "../../up",
    '=1+1 "quoted"',
    '\'=1+1 "quoted"',
    "_Zoë 模型",
    "tab\there\nnewline",
    "tab\\there\\nnewline",
    "007",
    "baseline:dinucleotide",
    "dinucleotide",
    "Dinucleotide",
]


def result(prauc, spearman, noise=0.001, seed=0, **changes):
    """Results with one seed move together from replicate to replicate."""
    wobble = noise * np.random.default_rng(seed).standard_normal((2, 1000))
    metrics = {"prauc": prauc, "spearman": spearman, "rocauc": 0.5 + prauc / 2, "pearson": spearman / 2}
    recall = np.linspace(0.02, 1, 50)
    plain = Result(
        metrics,
        FINGERPRINT,
        positions=1_000_000,
        positives=300,
        distinct_values=500,
        replicates={"prauc": (prauc + wobble[0]).tolist(), "spearman": (spearman + wobble[1]).tolist()},
        recall=recall.tolist(),
        precision=(0.0003 + prauc * (1 - recall) ** 2).tolist(),
        groups=[
            Group("strand", "plus", 500_000, 140, metrics),
            Group("contig", "chrI", 9, 0, UNDEFINED),
        ],
    )
    return replace(plain, **changes)


def diagnosed(prauc, spearman, **changes):
    """With every kind of group. Of its 200 loci, 80 are hit and 20 are missed by two bases."""
    plain = result(prauc, spearman, **changes)
    scores, interval = {"prauc": 2 * prauc, "spearman": spearman}, [1.9 * prauc, 2.1 * prauc]
    groups = [
        Group("count", "1", 999_900, 200, {"prauc": prauc / 2, "spearman": 0, "pearson": 0}, found=prauc / 2),
        *(Group("resolution", str(width), 1_000_000 // width, 100, scores, interval) for width in (10, 100)),
        Group("region", "promoter", 10_000, 200, scores, interval, found=prauc),
        Group("region", "=<b>", 5_000, 0, UNDEFINED, no_interval="It has no positives."),
        Group("initiator", "yes", 250_000, 250, scores, found=0.5),
        Group("replicate", "entry against r2", 1_000_000, 200, scores),
        Group("replicate", "r1 against r2", 1_000_000, 200, {"prauc": 0.5}),
    ]
    offsets = [50, *[0] * 98, 80, 0, 20, *[0] * 96, 50]
    return replace(plain, groups=plain.groups + groups, summits=Summits(200, 0.4, 0.5, 0.01, 0.11, offsets))


def baselines(challenge):
    values = {"chance": (0.0003, 0.0, 0), "dinucleotide": (0.01, 0.04, 0.001), "hexamer": (0.02, 0.14, 0.001)}
    return [Score(name, challenge, result(*each, seed=99), True) for name, each in values.items()]


def run(folder, scores, refused=(), **changes):
    entered = {}
    for score in scores:
        if not score.is_baseline and score.participant_id not in {v.participant_id for v in refused}:
            entered.setdefault(score.participant_id, []).append(score.challenge)
    settings = {
        "naming": Naming("OEBC999", "2026"),
        "phase": "leaderboard",
        "assess_dir": None,
        "outdir": folder,
        "otherdir": folder / "report",
        "export": folder / "data_model_export.json",
        "entry_folders": False,
        "run": {"nextflow": "25.04.6", "parameters": {"noise_threshold": 0}},
    }
    verdicts = [Verdict(name, "ok", challenges, DATE) for name, challenges in entered.items()]
    return consolidate([*verdicts, *refused], scores, **settings | changes)


def table(folder, name="leaderboard"):
    with (folder / "report" / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def load(path):
    return json.loads(path.read_bytes())
