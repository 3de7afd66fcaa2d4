"""A whole run of submissions through the workflow's real tasks, one after another in this process.

This stands where Nextflow does: it stages each task's files in a folder of its own, and publishes what the
tasks leave. The current folder serves as the work folder.
"""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from epic_bench.tasks.parameters import PATH_PARAMETERS
from tasks import rehearsal
from tasks.staging import link_into, load, perform


class StoppedError(Exception):
    """The run stopped with this message, and published nothing."""


@dataclass
class Made:
    """The files that a run's tasks have made so far. Those of an entry are by its key and challenge."""

    outcomes: list[Path] = field(default_factory=list)
    checked: dict[tuple[str, str], Path] = field(default_factory=dict)
    """The folder of each check."""
    truths: dict[str, Path] = field(default_factory=dict)
    entry_scores: dict[tuple[str, str], Path] = field(default_factory=dict)
    baseline_scores: list[Path] = field(default_factory=list)
    analyses: list[Path] = field(default_factory=list)
    fingerprints: list[Path] = field(default_factory=list)
    kept_copies: list[Path] = field(default_factory=list)
    """The folder `submissions` of each task that has one."""


def play(outdir, **parameters):
    """Runs with these parameters, publishes into `outdir` as the workflow does, and returns the summary."""
    outputs = {
        "outdir": outdir,
        "otherdir": outdir / "report",
        "statsdir": outdir / "stats",
        "validation_result": outdir / "validation_result.json",
        "assessment_results": outdir / "assessment_results.json",
        "data_model_export_dir": outdir / "data_model_export.json",
    }
    parameters |= outputs
    made = Made()
    jobs = rehearsal.triage(_plan(parameters))
    for job in jobs["checks"]:
        _, folder = rehearsal.check(job)
        made.checked[_key(job)] = folder
        made.outcomes.append(folder / "outcome.json")

    earlier = parameters.get("assess_dir") or parameters.get("rescore")
    earlier_files = {"assess_dir": earlier} if earlier else {}
    decided = _run(
        "verdicts.Decide", jobs["verdict"], made, earlier_files | _numbered("outcomes", made.outcomes)
    )
    schedule = load(decided / "schedule.json")
    _score(schedule, made)

    files = earlier_files | {"verdicts.json": decided / "verdicts.json"}
    files |= _numbered("scores", [*made.entry_scores.values(), *made.baseline_scores])
    files |= _numbered("analyses", made.analyses)
    files |= _numbered("fingerprints", made.fingerprints)
    files |= _numbered("outcomes", made.outcomes)
    consolidated = _run("consolidation.Consolidate", schedule["consolidate"], made, files)

    shutil.copytree(consolidated / "outdir", outdir)
    shutil.copytree(consolidated / "otherdir", outdir / "report")
    for folder in made.kept_copies:
        shutil.copytree(folder, outdir / "report/submissions", dirs_exist_ok=True)
    return (consolidated / "summary.txt").read_text()


def _plan(parameters):
    """The plan of a run that can start."""
    paths = {
        name: rehearsal.described(Path(parameters[name])) for name in PATH_PARAMETERS if parameters.get(name)
    }
    uploads = []
    if "uploads" in parameters:
        uploads = [path for path in sorted(parameters["uploads"].rglob("*")) if path.is_file()]
    with rehearsal.new_task_folder():
        rehearsal.stage_earlier(parameters)
        if "participants" in parameters:
            link_into("table", [parameters["participants"]])
        for number, upload in enumerate(uploads, 1):
            link_into(f"upload{number}", [upload])
        launch = {"engine": "none"}
        perform(
            "planning.MakePlan",
            parameters=parameters,
            paths=paths,
            launch=launch,
            run_name="r",
            uploads=uploads,
        )
        report = load("plan.json")
    if report["faults"]:
        raise StoppedError("\n".join(report["faults"]))
    return report["plan"]


def _score(schedule, made):
    """Runs the schedule's jobs that read a truth."""

    def saved_truth(job):
        challenge = job["meta"]["challenge"]
        return {"truth.npz": made.truths[challenge]} if challenge in made.truths else {}

    for job in schedule["read_truth"]:
        made.truths[job["meta"]["challenge"]] = _run("metrics.ReadTruth", job, made) / "truth.npz"
    for job in schedule["score"]:
        checked = made.checked[_key(job)]
        files = saved_truth(job) | {"vector": checked / "vector", "upload": checked / "upload"}
        folder = _run("metrics.ScoreEntry", job, made, files)
        made.entry_scores[_key(job)] = folder / "score.json"
        made.kept_copies += folder.glob("submissions")
    for job in schedule["baselines"]:
        made.baseline_scores += _run("metrics.ScoreBaselines", job, made, saved_truth(job)).glob(
            "*.score.json"
        )
    for job in schedule["analyse"]:
        keys = [
            (entry, challenge)
            for entry, challenge in made.entry_scores
            if challenge == job["meta"]["challenge"]
        ]
        files = saved_truth(job) | _numbered("scores", [made.entry_scores[key] for key in keys])
        files |= _numbered("vectors", [made.checked[key] / "vector" for key in keys], ending="")
        made.analyses.append(_run("metrics.Analyse", job, made, files) / "analysis.json")
    for job in schedule["fingerprint"]:
        made.fingerprints.append(_run("fingerprints.TakeFingerprint", job, made) / "fingerprint.json")


def _run(kind, job, made, files=None):
    """Runs a job that must succeed, with the `files` linked in by their names, and returns its folder."""
    with rehearsal.new_task_folder() as folder:
        link_into("challenge", job["challenge_files"])
        for name, target in (files or {}).items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).symlink_to(target)
        outcome = perform(kind, **job["task"])
    if outcome["errors"]:
        raise StoppedError("\n".join(outcome["errors"]))
    made.outcomes.append(folder / "outcome.json")
    return folder


def _key(job):
    return job["meta"]["entry"], job["meta"]["challenge"]


def _numbered(folder, files, ending=".json"):
    """The files by the names under which Nextflow stages a list."""
    return {f"{folder}/{number}{ending}": file for number, file in enumerate(files, 1)}
