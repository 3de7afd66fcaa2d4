"""The package and the workflow, away from the checkout."""

import shutil
import sys
from pathlib import Path

import pytest

from places import ROOT, TEST_DATA
from workflow.launching import environment, load, nextflow, output_of

pytestmark = pytest.mark.workflow
UUTILS = Path("/usr/lib/cargo/bin/coreutils")


@pytest.fixture(scope="module")
def repository(copy_project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    output_of("git", "clone", "--bare", copy_project(folder / "checkout"), folder / "epic-bench.git")
    shutil.rmtree(folder / "checkout")
    return folder / "epic-bench.git"


def assert_scored_as_in_the_earlier_results(run):
    stored = load(TEST_DATA / "assess_dir/toyFly/replicates.json")["participants"]["motif-scan"]["metrics"]
    assert run.scores("promoter-net") == pytest.approx({("toyFly", name): stored[name] for name in stored})
    assert "<table" in (run.results / "report/report.html").read_text()


ENTRY = {"input": TEST_DATA / "entries/motif-scan", "challenges_ids": "toyFly", "baselines": False}


def test_an_install_of_the_git_url_and_then_of_a_wheel(repository, tmp_path):
    def install(*what):
        """Installs, and returns the package's files. uv reads the same metadata as pip, but faster."""
        options = "--python", tmp_path / "venv", "--reinstall-package=epic-bench"
        output_of("uv", "pip", "install", *options, *what)
        (package,) = tmp_path.glob("venv/lib/*/site-packages/epic_bench")
        return {file for file in package.rglob("*.*") if file.suffix != ".pyc"}

    output_of(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    installed = install(f"git+file://{repository}")
    epic_bench = tmp_path / "venv/bin/epic-bench"
    only_python = {"cwd": tmp_path, "env": {"PATH": str(epic_bench.parent)}}
    held = ["--challenge", "held/toyFly"]
    output_of(epic_bench, "holdout", "--challenge", TEST_DATA / "toyFly", "--output", "held", **only_python)
    truth = "held/toyFly/ground_truth/csRNA-test.txt.gz"
    assert "spearman" in output_of(epic_bench, "sweep", truth, *held, **only_python)
    output_of(epic_bench, "convert", truth, *held, "--output", "perfect.txt.gz", **only_python)
    assert "1.0000" in output_of(epic_bench, "compare", "perfect.txt.gz", *held, **only_python)

    output_of("make", "dist", f"DIST={tmp_path / 'dist'}", cwd=ROOT)
    assert install(*tmp_path.glob("dist/*.whl")) == installed
    run = nextflow(tmp_path, "-profile", "test", launcher=[epic_bench, "run"], **ENTRY)
    assert_scored_as_in_the_earlier_results(run)
    versions = (run.results / "stats/versions.yml").read_text()
    assert all(tool in versions for tool in ('Nextflow: "24.10.0"', '"python"', '"numpy"', "ScoreEntry"))


def test_a_run_with_ubuntus_tools_and_a_scheduler_that_ends_a_task_with_130(tmp_path):
    if not UUTILS.is_dir():
        pytest.skip("needs the package rust-coreutils")
    (tmp_path / "site.config").write_text(
        "process { withName: SCORE { beforeScript = { task.attempt == 1 ? 'exit 130' : '' } } }"
    )
    tools = {"PATH": f"{UUTILS}:{environment()['PATH']}"}
    run = nextflow(tmp_path, "-profile", "test", "-c", "site.config", env=tools, **ENTRY)
    assert_scored_as_in_the_earlier_results(run)
    assert "exit status (130) -- Execution is retried" in run.log


def test_nextflow_runs_the_git_url(apptainer, repository, tmp_path):
    """A stub run does plan in earnest, with the clone's own code and schema."""
    nextflow(
        tmp_path,
        *("-r", "main", "-profile", "test,apptainer", "-stub-run"),
        project=f"file://{repository}",
        env={"NXF_HOME": str(tmp_path / "nextflow")},
        image_dir=ROOT / "containers",
        **ENTRY,
    )
    commit = output_of("git", "-C", repository, "rev-parse", "main").strip()
    (plan,) = map(load, tmp_path.glob("work/*/*/plan.json"))
    assert plan["plan"]["launch"]["revision"] == commit
