"""The workflow's early tasks, run one after another in this process, each in a folder of its own.

This stands where Nextflow does: it says what lies at each path, and stages what each job asks for.
"""

import json
import os
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import mkdtemp

from epic_bench.tasks.parameters import OUTPUTS, PATH_PARAMETERS
from places import TEST_DATA
from tasks.staging import link_into, load, perform

ENTRIES = TEST_DATA / "entries"
NO_LONE_ENTRY = {"input": None, "participant_id": None}


def described(path):
    """What helpers/host.nf says of a path."""
    facts = facts_of(path) | {"is_writable": True}
    if path.is_dir():
        facts["files"] = [facts_of(inner) for inner in sorted(path.rglob("*")) if not inner.is_dir()]
    data_file = Path(f"{path.resolve()}.data")
    if data_file.exists():
        facts["data_file"] = facts_of(data_file)
    return facts


def facts_of(path):
    facts = {
        "path": str(path),
        "real": str(path.resolve()),
        "kind": None,
        "is_readable": os.access(path, os.R_OK),
        "is_link": path.is_symlink(),
    }
    if path.exists():
        facts["kind"] = "folder" if path.is_dir() else "file"
        facts["size"] = path.stat().st_size
        facts["modified_ms"] = path.stat().st_mtime_ns // 10**6
    return facts


@contextmanager
def new_task_folder():
    with chdir(mkdtemp(prefix="task", dir=Path.cwd())):
        yield Path.cwd()


def table_of(**inputs):
    """The parameters of a run whose CSV has these inputs by their participants' names."""
    rows = [f"{name},{path}" for name, path in inputs.items()]
    table = Path(mkdtemp(prefix="table", dir=Path.cwd()), "teams.csv")
    table.write_text("\n".join(["participant_id,input", *rows]))
    return NO_LONE_ENTRY | {"participants": table}


def plan_report(engine="none", withdraw_count=0, **changes):
    """What PLAN answers for the entry `me` on the test data, with these changes to the parameters."""
    given = {name: f"/absent/{name}" for name in OUTPUTS}
    given |= {"input": ENTRIES / "noisy-net", "participant_id": "me"}
    given |= {"public_ref_dir": TEST_DATA, "goldstandard_dir": TEST_DATA}
    given |= changes
    paths = {name: described(Path(given[name])) for name in PATH_PARAMETERS if given.get(name)}
    with new_task_folder():
        stage_earlier(given)
        if given.get("participants"):
            link_into("table", [given["participants"]])
        launch = {"engine": engine}
        perform(
            "planning.MakePlan",
            parameters=given,
            paths=paths,
            launch=launch,
            run_name="r1",
            uploads=[],
            withdraw_count=withdraw_count,
        )
        return load("plan.json")


def plan(**changes):
    """The plan of a run that must be able to start."""
    report = plan_report(**changes)
    assert report["faults"] == []
    return report["plan"]


def stage_earlier(parameters):
    earlier = parameters.get("assess_dir") or parameters.get("rescore")
    if earlier:
        Path("assess_dir").symlink_to(earlier)


def triage(made_plan):
    """The checks, the probes and the verdict's job that TRIAGE lists for a plan."""
    found = {path: described(Path(path)) for path in made_plan["paths_to_describe"]}
    with new_task_folder():
        for number, template in enumerate(made_plan["templates"], 1):
            link_into(f"template{number}", [template["path"]])
        assert perform("triage.Triage", plan=made_plan, found=found)["errors"] == []
        return load("jobs.json")


def check(job):
    """Runs a check, and returns its outcome and its folder."""
    with new_task_folder() as folder:
        link_into("challenge", job["challenge_files"])
        link_into("sent", job["upload"])
        link_into("weights", job["weights"])
        return perform("checking.Check", **job["task"]), folder


def decide(jobs):
    """Runs the checks and then VERDICT, and returns its outcome and folder. Every probe passes."""
    outcomes = [check(job)[0] for job in jobs["checks"]]
    networks = [(each["participant"], each["challenge_id"]) for each in outcomes if each.get("is_model")]
    for job in jobs["probes"]:
        participant = job["task"]["participant"]
        challenge = job["task"]["challenge_id"]
        if job["model"]["kind"] != "onnx" or (participant, challenge) in networks:
            outcomes.append({"step": "Probe", "participant": participant, "challenge_id": challenge})

    task = jobs["verdict"]["task"]
    with new_task_folder() as folder:
        stage_earlier(task["plan"]["parameters"])
        Path("outcomes").mkdir()
        for number, outcome in enumerate(outcomes):
            Path(f"outcomes/{number}.json").write_text(json.dumps(outcome))
        return perform("verdicts.Decide", **task), folder


def validate(**changes):
    """All of validation, for these parameters. Returns the verdicts by name, and the schedule."""
    outcome, folder = decide(triage(plan(**changes)))
    assert outcome["errors"] == []
    verdicts = {verdict["participant_id"]: verdict for verdict in load(folder / "verdicts.json")}
    return verdicts, load(folder / "schedule.json")
