"""Invented results, and a consolidation of them into a folder laid out as the workflow's defaults are."""

import csv
import json
from dataclasses import replace

import numpy as np

from epic_bench.consolidation.consolidate import Destination, consolidate
from epic_bench.consolidation.records import Score, ScoredRun, SeasonSettings, Verdict
from epic_bench.consolidation.season import read_season
from epic_bench.oeb.datasets import Naming
from epic_bench.scoring.result import Fingerprint, Group, Result, Summits

DATE = "2026-01-01T00:00:00Z"
FINGERPRINT = Fingerprint("leaderboard", 0.0, "truth-1", "mask-1", "weights-1")
FINAL = replace(FINGERPRINT, phase="final")
RECORD = {"nextflow": "25.04.6", "parameters": {"noise_threshold": 0}}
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
    """A result with these scores. Results with one seed move together from replicate to replicate."""
    prauc_noise, spearman_noise = noise * np.random.default_rng(seed).standard_normal((2, 1000))
    metrics = {"prauc": prauc, "spearman": spearman, "rocauc": 0.5 + prauc / 2, "pearson": spearman / 2}
    recall = np.linspace(0.02, 1, 50)
    plain = Result(
        metrics,
        FINGERPRINT,
        positions=1_000_000,
        positives=300,
        distinct_values=500,
        replicates={
            "prauc": (prauc + prauc_noise).tolist(),
            "spearman": (spearman + spearman_noise).tolist(),
        },
        recall=recall.tolist(),
        precision=(0.0003 + prauc * (1 - recall) ** 2).tolist(),
        groups=[
            Group("strand", "plus", 500_000, 140, metrics),
            Group("contig", "chrI", 9, 0, UNDEFINED),
        ],
    )
    return replace(plain, **changes)


def diagnosed(prauc, spearman, **changes):
    """A result with every kind of group. Of its 200 loci, 80 are hit and 20 are missed by two bases."""
    plain = result(prauc, spearman, **changes)
    scores = {"prauc": 2 * prauc, "spearman": spearman}
    interval = [1.9 * prauc, 2.1 * prauc]
    groups = [
        Group("count", "1", 999_900, 200, {"prauc": prauc / 2, "spearman": 0, "pearson": 0}, found=prauc / 2),
        Group("resolution", "10", 100_000, 100, scores, interval),
        Group("resolution", "100", 10_000, 100, scores, interval),
        Group("region", "promoter", 10_000, 200, scores, interval, found=prauc),
        Group("region", "=<b>", 5_000, 0, UNDEFINED, no_interval="It has no positives."),
        Group("initiator", "yes", 250_000, 250, scores, found=0.5),
        Group("replicate", "entry against r2", 1_000_000, 200, scores),
        Group("replicate", "r1 against r2", 1_000_000, 200, {"prauc": 0.5}),
    ]
    loci_by_offset = {-99: 50, 0: 80, 2: 20, 99: 50}
    offsets = [loci_by_offset.get(offset, 0) for offset in range(-99, 100)]
    return replace(plain, groups=plain.groups + groups, summits=Summits(200, 0.4, 0.5, 0.01, 0.11, offsets))


def baselines(challenge, **changes):
    """The three baselines' scores on the challenge."""
    results = {
        "chance": result(0.0003, 0.0, noise=0, seed=99, **changes),
        "dinucleotide": result(0.01, 0.04, seed=99, **changes),
        "hexamer": result(0.02, 0.14, seed=99, **changes),
    }
    return [Score(name, challenge, each, is_baseline=True) for name, each in results.items()]


def kept_path(digit):
    return f"/kept/{digit}/report/submissions/file.txt.gz"


def sent(name, challenge, digit, prauc=0.5, **changes):
    """The score of an upload. Its checksums repeat the digit, and its copy is below `/kept`."""
    return Score(
        name,
        challenge,
        result(prauc, 0.4, **changes),
        source={"sha256": digit * 64},
        path=kept_path(digit),
        values_sha256=digit * 64,
    )


def run(
    folder,
    scores,
    refused=(),
    *,
    phase="leaderboard",
    assess_dir=None,
    withdrawn=(),
    entry_folders=False,
    is_handed_back=False,
    **more,
):
    """Consolidates into the folder, and returns the summary. `more` are other fields of a `ScoredRun`.

    Whoever has a score is accepted, unless `refused` has a verdict for that name.
    """
    judged_names = {verdict.participant_id for verdict in refused}
    entered = {}
    for score in scores:
        if not score.is_baseline and score.participant_id not in judged_names:
            entered.setdefault(score.participant_id, []).append(score.challenge)
    accepted = [Verdict(name, "ok", challenges, DATE) for name, challenges in entered.items()]
    scored_run = ScoredRun(SeasonSettings(phase), [*accepted, *refused], scores, record=RECORD, **more)
    destination = Destination(
        outdir=folder,
        otherdir=folder / "report",
        export=folder / "data_model_export.json",
        naming=Naming("OEBC999", "2026"),
        is_batch=entry_folders,
        is_handed_back=is_handed_back,
    )
    return consolidate(read_season(assess_dir, withdrawn), scored_run, destination)


def table(folder, name="leaderboard"):
    """The rows of a table in the folder's private report."""
    with (folder / "report" / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def ranks(folder, challenge):
    """The name and rank in each of a challenge's rows of `leaderboard.tsv`."""
    return [(row["participant_id"], row["rank"]) for row in table(folder) if row["challenge"] == challenge]


def load(path):
    return json.loads(path.read_bytes())


def edit(path, change):
    """Lets the function `change` alter the JSON file's document."""
    document = load(path)
    change(document)
    path.write_text(json.dumps(document))


def text_in(folder):
    """The text of every file in and below the folder."""
    return "".join(file.read_text(errors="replace") for file in folder.rglob("*") if file.is_file())
