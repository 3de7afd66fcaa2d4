"""The whole workflow at EPIC's size, without containers: an entry on five challenges, then a Predictor."""

import csv
import json
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
from measuring import EPIC_BENCH, run
from synthetic import write_challenge_and_entry

from epic_bench.challenge.folder import EPIC_ASSEMBLIES, Challenge
from epic_bench.challenge.genome import FastaWriter
from epic_bench.storage.streams import write_gzip
from prediction import SPECIES, random_bases, serving, write_model

LENGTHS = {name: settings.real_test_length for name, settings in list(EPIC_ASSEMBLIES.items())[:5]}


def add_genome_and_train_part(rng: np.random.Generator, challenge: Challenge) -> None:
    """The test part serves as the train part too."""
    with write_gzip(challenge.genome_file) as stream:
        genome, template = FastaWriter(stream), challenge.template
        for contig, rows in template.contig_rows.items():
            genome.write(contig, random_bases(rng, int(template.ends[rows].max())))
    shutil.copy(challenge.template_file("test"), challenge.template_file("train"))
    shutil.copy(challenge.counts_file("test"), challenge.counts_file("train"))
    challenge.settings_file.write_text(json.dumps({"species": SPECIES}))


def workflow_table(folder: Path, title: str, *arguments: str) -> list[str]:
    """In the final phase, which scores all three parts."""
    (folder / "raw.config").write_text("trace.raw = true\n")
    shutil.rmtree(folder / "results", ignore_errors=True)
    cost = run(
        *EPIC_BENCH,
        *("run", "-c", "raw.config", "--participant_id", "entry", "--phase", "final", *arguments),
        *("--public_ref_dir", "reference", "--goldstandard_dir", "reference"),
        cwd=folder,
    )
    tasks = defaultdict(list)
    with max(folder.glob("results/stats/trace_*.txt")).open() as trace:
        for task in csv.DictReader(trace, delimiter="\t"):
            tasks[task["name"].split()[0].split(":")[-1]].append(task)
    lines = [
        f"{title}: {cost.seconds:.0f} s.",
        "",
        "| Process | Tasks | Longest | Peak memory |",
        "|---|--:|--:|--:|",
    ]
    for process, own in tasks.items():
        milliseconds, peak = (max(int(task[column]) for task in own) for column in ("realtime", "peak_rss"))
        lines.append(f"| `{process}` | {len(own)} | {milliseconds / 1000:.1f} s | {peak / 1e6:,.0f} MB |")
    return [*lines, ""]


def measure(folder: Path) -> list[str]:
    """It needs 15 GB in `folder`."""
    for name, length in LENGTHS.items():
        write_challenge_and_entry(folder / "reference", folder / "entry", name, length)
    lines = workflow_table(folder, f"A submission of {sum(LENGTHS.values()):,} lines", "--input", "entry")

    rng, largest = np.random.default_rng(0), max(LENGTHS, key=LENGTHS.get)
    add_genome_and_train_part(rng, Challenge.at(folder / "reference" / largest))
    write_model(rng, folder / "model.json")
    with serving(folder / "model.json") as url:
        title = f"A Predictor and the baselines on {LENGTHS[largest]:,} positions"
        options = ["--challenges_ids", largest, "--baselines"]
        return lines + workflow_table(folder, title, "--predictor", url, *options)
