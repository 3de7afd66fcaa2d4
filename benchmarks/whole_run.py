"""The whole workflow at EPIC's size, without containers: an entry on five challenges, then a Predictor."""

import csv
import json
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
from measuring import EPIC_BENCH, run
from synthetic import write_challenge_and_entry

from epic_bench.challenge.folder import EPIC_ASSEMBLIES, PRACTICE_ASSEMBLY, Challenge
from epic_bench.challenge.genome import FastaWriter
from epic_bench.storage.outputs import write_gzip
from prediction import SPECIES, random_bases, serving, write_model

# The five assemblies that EPIC takes uploads for.
LENGTHS = {
    name: settings.real_test_length for name, settings in EPIC_ASSEMBLIES.items() if name != PRACTICE_ASSEMBLY
}


def add_genome_and_train_part(rng: np.random.Generator, challenge: Challenge) -> None:
    """Adds what a Predictor and the baselines need: a random genome, and the test part as the train part."""
    with write_gzip(challenge.genome_file) as stream:
        genome = FastaWriter(stream)
        template = challenge.template
        for contig, rows in template.contig_rows.items():
            genome.write(contig, random_bases(rng, int(template.ends[rows].max())))
    shutil.copy(challenge.template_file("test"), challenge.template_file("train"))
    shutil.copy(challenge.counts_file("test"), challenge.counts_file("train"))
    challenge.settings_file.write_text(json.dumps({"species": SPECIES}))


def tasks_by_process(statsdir: Path) -> dict[str, list[dict[str, str]]]:
    """The rows of the newest trace, by the name of their process."""
    tasks = defaultdict(list)
    with max(statsdir.glob("trace_*.txt")).open() as trace:
        for task in csv.DictReader(trace, delimiter="\t"):
            # A task's name is like `METRICS:SCORE (entry toyFly)`.
            process = task["name"].split()[0].split(":")[-1]
            tasks[process].append(task)
    return tasks


def workflow_table(folder: Path, title: str, *arguments: str) -> list[str]:
    """Runs the workflow, and returns its time and a table of each process's longest and largest task.

    It runs in the final phase, which has the most breakdowns.
    """
    (folder / "raw.config").write_text("trace.raw = true\n")
    shutil.rmtree(folder / "results", ignore_errors=True)
    launch = ["run", "-c", "raw.config", "--participant_id", "entry", "--phase", "final"]
    reference = ["--public_ref_dir", "reference", "--goldstandard_dir", "reference"]
    cost = run(*EPIC_BENCH, *launch, *reference, *arguments, cwd=folder)
    lines = [
        f"{title}: {cost.seconds:.0f} s.",
        "",
        "| Process | Tasks | Longest | Peak memory |",
        "|---|--:|--:|--:|",
    ]
    for process, own in tasks_by_process(folder / "results/stats").items():
        seconds = max(int(task["realtime"]) for task in own) / 1000
        megabytes = max(int(task["peak_rss"]) for task in own) / 1e6
        lines.append(f"| `{process}` | {len(own)} | {seconds:.1f} s | {megabytes:,.0f} MB |")
    return [*lines, ""]


def measure(folder: Path) -> list[str]:
    """The tables of both runs, as lines of Markdown. It needs 15 GB in `folder`."""
    for name, length in LENGTHS.items():
        write_challenge_and_entry(folder / "reference", folder / "entry", name, length)
    lines = workflow_table(folder, f"A submission of {sum(LENGTHS.values()):,} lines", "--input", "entry")

    rng = np.random.default_rng(0)
    largest = max(LENGTHS, key=LENGTHS.get)
    add_genome_and_train_part(rng, Challenge.at(folder / "reference" / largest))
    write_model(rng, folder / "model.json")
    with serving(folder / "model.json") as url:
        title = f"A Predictor and the baselines on {LENGTHS[largest]:,} positions"
        options = ["--challenges_ids", largest, "--baselines"]
        return lines + workflow_table(folder, title, "--predictor", url, *options)
