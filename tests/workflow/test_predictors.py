"""Predictors beside their tasks, under Apptainer, Docker and Slurm: what they see, and what they leave."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from epic_bench import __version__
from places import ROOT, TEST_DATA
from workflow.launching import (
    assessed,
    environment,
    load,
    nextflow,
    output_of,
    processes_in,
    rows,
    start,
    wait_for,
)

pytestmark = pytest.mark.workflow
SPY = Path(__file__).with_name("spy.py")
ONE_CHALLENGE = {"challenges_ids": "toyFly", "baselines": False, "window": 20000}
SMALL = {"predictor_cpus": 1, "predictor_memory": 1}


@pytest.fixture(scope="module")
def spy_sif(apptainer, tmp_path_factory):
    """The spy's image. Beside it are the same under the names that make it misbehave."""
    folder = tmp_path_factory.mktemp("spy")
    (folder / "spy.def").write_text(
        f"Bootstrap: localimage\nFrom: {ROOT}/containers/game-runtime.sif\n"
        f'%files\n  {SPY} /spy.py\n%runscript\n  exec python3 /spy.py "$@"\n'
    )
    output_of(*apptainer, folder / "spy.sif", folder / "spy.def")
    for name in ("stillborn", "dying", "hanging"):
        (folder / f"{name}.sif").hardlink_to(folder / "spy.sif")
    return folder / "spy.sif"


@pytest.fixture(scope="module")
def spy_image(docker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spy")
    name = f"epic-bench-spy:{os.getpid()}"
    shutil.copy(SPY, folder)
    (folder / "Dockerfile").write_text(
        f'FROM epic-bench-game-runtime:{__version__}\nCOPY spy.py /\nENTRYPOINT ["python3", "/spy.py"]\n'
    )
    output_of(*docker, "-t", name, folder)
    yield name
    output_of("docker", "rmi", name)


def with_programs(folder, **scripts):
    """An environment in which each of these programs is the given bash script."""
    (folder / "bin").mkdir(exist_ok=True)
    for name, script in scripts.items():
        (folder / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (folder / "bin" / name).chmod(0o755)
    return {"PATH": f"{folder}/bin:{environment()['PATH']}"}


def seen_in(text):
    """What each spy that wrote to this log says it could see."""
    return [json.loads(found) for found in re.findall(r"^SEEN (.*)", text, re.MULTILINE)]


def logs(folder):
    """The logs of all the Predictors of the run in this folder, as one text."""
    return "".join(log.read_text() for log in folder.glob("work/*/*/predictor.log"))


def containers(folder):
    """The Docker containers of the folder's tasks, and of any Predictor, whose command names no folder."""
    listed = output_of("docker", "ps", "--all", "--no-trunc", "--format", "{{.Names}} {{.Command}}")
    return {
        line
        for line in listed.splitlines()
        if re.search(rf"^nxf-\S+-(predictor|network) |{re.escape(str(folder))}", line)
    }


def assert_isolated(folder, at_least):
    """`at_least` this many spies ran, each saw no truth and only its own loopback, and none is left."""
    seen = seen_in(logs(folder))
    assert len(seen) >= at_least
    for view in seen:
        assert view["truth"] == []
        assert view["interfaces"] == ["lo"]
        assert view["network"] != str(Path("/proc/self/ns/net").readlink())
    assert processes_in(folder) == {}


def test_the_spy_finds_the_truth_where_it_is_mounted(spy_sif, spy_image):
    mount = f"{TEST_DATA}/toyFly:/mnt:ro"
    for engine in (
        ["apptainer", "run", "--containall", "-B", mount, spy_sif],
        ["docker", "run", "--rm", "--network=none", "-v", mount, spy_image],
    ):
        (seen,) = seen_in(output_of(*engine, "127.0.0.1", 0, "look"))
        assert seen["truth"] == ["/mnt/ground_truth/csRNA-test.txt.gz"]


def test_a_docker_predictor_is_isolated_leaves_nothing_and_keeps_to_the_site(spy_image, tmp_path):
    """The client here records what it is asked, calls the real one, and plays a rootless node with GPUs."""
    before = containers(tmp_path)
    asked = tmp_path / "asked"
    client = f"""
        echo "$*" >>{asked}
        [[ $* != *SecurityOptions* ]] || exec echo '[name=rootless]'
        for word; do [[ $word == --gpus || $word == '"device='* ]] || kept+=("$word"); done
        exec {shutil.which("docker")} "${{kept[@]}}"
    """
    (tmp_path / "site.config").write_text(
        "process { beforeScript = 'touch before'; afterScript = 'touch after'\n"
        "containerOptions = '--label site=ours --network none' }"
    )
    # macOS has no `timeout`.
    site = with_programs(tmp_path, docker=client, timeout="exit 127") | {"SLURM_JOB_GPUS": "2,3"}
    entry = {"predictor": spy_image, "predictor_args": "flooding", "predictor_gpu": True, "shards": 2}
    profile = ["-profile", "test,docker", "-c", "site.config"]
    run = nextflow(tmp_path, *profile, env=site, predict_only=True, **entry, **ONE_CHALLENGE, **SMALL)
    assert "promoter-net was predicted." in run.log
    assert_isolated(tmp_path, at_least=3)
    for log in tmp_path.glob("work/*/*/predictor.log"):
        assert log.stat().st_size < 10**7
        assert log.with_name("before").exists()
        assert log.with_name("after").exists()
    assert containers(tmp_path) == before
    calls = asked.read_text().splitlines()
    predictors = [call for call in calls if call.startswith("create")]
    tasks = [call for call in calls if call.startswith("run -i")]
    probe_and_two_shards = 3
    assert len(predictors) == probe_and_two_shards
    for call in predictors:
        assert '--gpus "device=2,3"' in call
        assert "site=" not in call
    assert len([call for call in tasks if "--network container:" in call]) == probe_and_two_shards
    for call in tasks:
        assert "site=ours" in call
        assert " -u " not in call


def assert_one_capped_predictor(started):
    """These lines of `containers` are a task, its network's holder, and a Predictor with 1 GB and one CPU."""
    names = [line.split()[0] for line in started]
    assert len(names) == 3
    (predictor,) = (name for name in names if name.endswith("-predictor"))
    caps_format = "{{.HostConfig.Memory}} {{.HostConfig.NanoCpus}}"
    memory_bytes, nano_cpus = output_of("docker", "inspect", "--format", caps_format, predictor).split()
    assert int(memory_bytes) == 2**30
    assert int(nano_cpus) == 10**9


@pytest.mark.parametrize("engine", ["apptainer", "docker"])
def test_nothing_outlives_a_killed_wrapper_or_a_stopped_run(request, engine, tmp_path):
    if engine == "docker":
        entry = {"predictor": request.getfixturevalue("spy_image"), "predictor_args": "very hanging"}
        before = containers(tmp_path)
    else:
        entry = {"input": request.getfixturevalue("spy_sif").with_name("hanging.sif")}
    run = start(tmp_path, "-profile", f"test,{engine}", **entry, **ONE_CHALLENGE, **SMALL)
    try:
        wait_for(lambda: "HANGING" in logs(tmp_path), "the Predictor to hang")
        (killed,) = (
            log.parent for log in tmp_path.glob("work/*/*/predictor.log") if "HANGING" in log.read_text()
        )
        if engine == "docker":
            assert_one_capped_predictor(containers(tmp_path) - before)
        children_of_nextflow = {int(pid) for pid in output_of("pgrep", "-P", run.pid).split()}
        (wrapper,) = children_of_nextflow.intersection(processes_in(killed))
        os.kill(wrapper, signal.SIGKILL)
        wait_for(lambda: not processes_in(killed), "the killed task's processes to end")
        wait_for(lambda: logs(tmp_path).count("HANGING") == 2, "the killed task to be retried")
    finally:
        run.terminate()
        run.wait()
    wait_for(lambda: not processes_in(tmp_path), "the stopped run's processes to end")
    if engine == "docker":
        assert containers(tmp_path) == before


def test_a_sites_fault_stops_the_run_and_resume_tries_again(tmp_path):
    """The engine here refuses namespaces, and then hangs, as a real one can on a slow file system."""
    (tmp_path / "model.sif").touch()
    session = {"XDG_RUNTIME_DIR": "/run/user/7", "DBUS_SESSION_BUS_ADDRESS": "unix:path=/run/user/7/bus"}
    entry = {"input": "model.sif", "startup_timeout": 2, **ONE_CHALLENGE}
    refusing = '[ "$1" = sif ] || { echo "no namespace left" >&2; exit 255; }'
    hanging = "exec sleep 1000"
    for script, words in [
        (refusing, "with them failed: no namespace"),
        (hanging, "did not start within 2 s"),
    ]:
        site = session | with_programs(tmp_path, apptainer=f"env >>{tmp_path}/given\n{script}")
        run = nextflow(tmp_path, "-profile", "test", "-resume", env=site, status=1, **entry)
        assert words in run.log
        assert not (run.results / "validation_result.json").exists()
        assert processes_in(tmp_path) == {}
    # Apptainer sets a user's caps through these.
    given_to_apptainer = (tmp_path / "given").read_text().split()
    for name, value in session.items():
        assert f"{name}={value}" in given_to_apptainer


# A site's options for sbatch, and those that a task with a GPU must get.
WITH_A_GPU = {
    "": "--gres=gpu:1",
    "--account=lab": "--account=lab --gres=gpu:1",
    "--gres=lscratch:50": "--gres=gpu:1,lscratch:50",
    "--gres 'gpumem:10g' -A lab": "--gres 'gpu:1,gpumem:10g' -A lab",
    "--gres=none": "--gres=gpu:1",
    "--gres-flags=enforce-binding": "--gres-flags=enforce-binding --gres=gpu:1",
    "--partition=gpu --gpu-bind=closest": "--partition=gpu --gpu-bind=closest --gres=gpu:1",
    "--gres=gpu": "--gres=gpu",
    "--gres=lscratch:50,gpu:a100:2": "--gres=lscratch:50,gpu:a100:2",
    "--gpus-per-node=1": "--gpus-per-node=1",
    "-A lab -G 2": "-A lab -G 2",
    "--tres-per-task=gres/gpu=1": "--tres-per-task=gres/gpu=1",
}


def test_a_gpu_is_added_to_any_options_that_ask_for_none(tmp_path):
    (tmp_path / "site.txt").write_text("".join(f"{options}\n" for options in WITH_A_GPU))
    (tmp_path / "main.nf").write_text(
        f"include {{ withGpu }} from '{ROOT}/helpers/predictor'\n"
        "workflow { file('site.txt').eachLine { options -> println('ASKED ' + withGpu(options)) } }"
    )
    run = nextflow(tmp_path, project="main.nf")
    assert re.findall(r"^ASKED (.*)", run.log, re.MULTILINE) == list(WITH_A_GPU.values())


def test_a_gpu_is_asked_for_and_slurms_refusal_stops_the_run(slurm, spy_sif, tmp_path):
    if "gpu" in output_of("sinfo", "--noheader", "--format", "%G"):
        pytest.skip("needs a Slurm without GPUs")
    (tmp_path / "site.config").write_text(
        "process { clusterOptions = '--comment=all'\n"
        'withLabel: predictor { clusterOptions = { "--comment=try${task.attempt} --gres=lscratch:50" } } }'
    )
    profile = ["-profile", "test,slurm,apptainer", "-c", "site.config"]
    run = nextflow(tmp_path, *profile, input=spy_sif, predictor_gpu=True, status=1, **ONE_CHALLENGE)
    assert "Invalid generic resource (gres)" in run.log
    jobs = "".join(job.read_text() for job in tmp_path.glob("work/*/*/.command.run"))
    asked = set(re.findall(r"^#SBATCH (--comment.*)", jobs, re.MULTILINE))
    assert asked == {"--comment=all", "--comment=try1 --gres=gpu:1,lscratch:50"}


def cancel_jobs(folder):
    """Cancels the folder's jobs, and returns whether no job or process was left.

    An sbatch that outlives its Nextflow may still add a job.
    """
    processes = processes_in(folder)
    jobs = [line.split(maxsplit=1) for line in output_of("squeue", "-h", "-o", "%i %Z").splitlines()]
    ours = [job for job, place in jobs if place.startswith(str(folder))]
    if ours:
        output_of("scancel", "--quiet", *ours)
    return not (processes or ours)


def test_many_entries_on_slurm_killed_midway_and_resumed(slurm, spy_sif, tmp_path):
    (tmp_path / "cut.txt.gz").write_bytes((TEST_DATA / "entries/noisy-net/toyFly.txt.gz").read_bytes()[:999])
    (tmp_path / "link.txt.gz").symlink_to(TEST_DATA / "toyFly/ground_truth/csRNA-test.txt.gz")
    entries = {
        "spy": spy_sif,
        "=file's $(touch hit)": TEST_DATA / "entries/motif-scan",
        "stillborn": spy_sif.with_name("stillborn.sif"),
        "dying": spy_sif.with_name("dying.sif"),
        "cut": "cut.txt.gz",
        "absent": "absent.zip",
        "link": "link.txt.gz",
        "url": "http://127.0.0.1:1",
        "blank": "",
    }
    lines = ["Participant ID;Input", *(f"{name};{sent}" for name, sent in entries.items()), ";"]
    (tmp_path / "teams.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    (tmp_path / "site.config").write_text("process { withLabel: predictor { queue = 'main' } }")
    profile = ["-profile", "test,slurm,apptainer", "-c", "site.config", "-resume"]
    parameters = {"participants": "teams.csv", "shards": 2, **ONE_CHALLENGE, **SMALL}

    killed = start(tmp_path, *profile, **parameters)
    try:
        wait_for(lambda: "PREDICT" in (tmp_path / "started.log").read_text(), "the first shard")
    finally:
        killed.kill()
        killed.wait()
    wait_for(lambda: cancel_jobs(tmp_path), "the cancelled jobs to end")
    # A cancelled job leaves any status, or none. The worst is one that looks like the task's own failure.
    shards = [
        script.parent for script in tmp_path.glob("work/*/*/.command.sh") if "Predict" in script.read_text()
    ]
    assert shards
    for shard in shards:
        (shard / ".command.begin").touch()
        (shard / ".exitcode").write_text("1")

    run = nextflow(tmp_path, *profile, env={"APPTAINER_BIND": str(TEST_DATA)}, **parameters)
    assert "PROBE (spy toyFly)" in run.tasks("Cached")
    assert all(row["native_id"].isdigit() for row in rows(max(run.results.glob("stats/trace_*"))))
    assert_isolated(tmp_path, at_least=7)
    assert not list(tmp_path.rglob("hit"))

    fates = {row["participant_id"]: row for row in rows(run.results / "report/entries.tsv")}
    for name, status, reason in [
        ("spy", "ok", ""),
        ("stillborn", "corrupted", "the weights are missing"),
        ("dying", "interrupted", "out of GPU memory"),
        ("cut", "corrupted", "gzip"),
        ("absent", "corrupted", "does not exist"),
        ("link", "corrupted", "gold standard"),
        ("url", "corrupted", "must be a local path"),
        ("blank", "corrupted", "is empty"),
    ]:
        assert fates[name]["status"] == status
        assert reason in fates[name]["reasons"]
        own = run.results / "participants" / name
        assert load(own / "validation_result.json")["datalink"]["status"] == status
        assert len(list(own.glob("*.json"))) == (3 if status == "ok" else 1)
        assert reason in (own / "message.txt").read_text()
        assert (own / "report.html").is_file()

    # Nothing of the interruption shows: the file scores as it does in the demo's earlier results.
    table = {row["participant_id"]: row for row in rows(run.results / "report/leaderboard.tsv")}
    assert table["'=file's $(touch hit)"]["prauc"] == table["motif-scan"]["prauc"] != ""
    assert len(assessed(run.results / "participants/spy/assessment_results.json", "spy")) == 4
    output_of("gzip", "--test", run.results / "report/submissions/spy/toyFly.txt.gz")
