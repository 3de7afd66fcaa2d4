"""The locks, `make setup`'s guards, and what the images promise to those who run them."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from epic_bench import __version__
from places import ROOT

MODULES = ["test-predictor", "test-evaluator", "epic-evaluator", "kmer-predictor"]


def run(*command: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=os.environ | environment)


def requirements(name: str) -> set[Requirement]:
    lines = re.findall(r"^\w[^\\#\n]*", (ROOT / "requirements" / name).read_text(), re.MULTILINE)
    return {Requirement(line) for line in lines}


def versions(lock: str) -> set[tuple[str, str]]:
    return {(pin.name, str(pin.specifier).removeprefix("==")) for pin in requirements(lock)}


@pytest.mark.parametrize(
    ("source", "lock"), [("pyproject.toml", "steps.txt"), ("dev.in", "dev.txt"), ("game.in", "game.txt")]
)
def test_locks_are_up_to_date(source: str, lock: str) -> None:
    if source == "pyproject.toml":
        wanted = set(map(Requirement, tomllib.loads((ROOT / source).read_text())["project"]["dependencies"]))
    else:
        wanted = requirements(source)
    for need in wanted:
        pinned = [version for name, version in versions(lock) if name == need.name.lower()]
        assert pinned, f"{need} is not in {lock}: run `make lock`"
        assert all(version in need.specifier for version in pinned), f"{need}: run `make lock`"


def test_images_hold_the_versions_that_are_tested() -> None:
    assert versions("game.txt") < versions("steps.txt") < versions("dev.txt")


def test_recipes_agree_on_their_bases() -> None:
    def bases(pattern: str) -> set[str]:
        texts = [recipe.read_text() for recipe in (ROOT / "containers").glob(pattern)]
        return {base for text in texts for base in re.findall(r"BASE=(\S+)", text)}

    (python,) = bases("*.def") - {"containers/game-runtime.sif"}
    assert bases("*.Dockerfile") == {python, f"epic-bench-game-runtime:{__version__}"}


@pytest.mark.parametrize(
    ("version", "refusal"),
    [("1.8.0_402", "is Java 8"), ("16", "is Java 16"), ("17.0.15", ""), ("23", ""), ("24-ea", "is Java 24")],
)
def test_java_is_judged_by_its_version(tmp_path: Path, version: str, refusal: str) -> None:
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\" 2025-04-15' >&2\n")
    java.chmod(0o755)
    done = run(ROOT / "scripts" / "java", JAVA_HOME=str(tmp_path), NXF_JAVA_HOME="")
    assert done.returncode == (1 if refusal else 0)
    assert refusal in done.stderr


@pytest.mark.parametrize(
    ("setting", "message"), [("PYTHON", "needs Python 3.11"), ("NXF_JAVA_HOME", "needs Java 17 to 23")]
)
def test_setup_names_a_missing_prerequisite_at_once(tmp_path: Path, setting: str, message: str) -> None:
    done = run("make", "setup", f"VENV={tmp_path / 'venv'}", f"{setting}={tmp_path / 'absent'}")
    assert done.returncode != 0
    assert message in done.stderr
    assert not (tmp_path / "venv").exists()


@pytest.mark.workflow
def test_a_jar_that_differs_from_its_pin_is_refused(tmp_path: Path) -> None:
    for folder in ("scripts", "requirements"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    lock = tmp_path / "requirements" / "nextflow.sha256"
    lock.write_text(re.sub(r"\w+(?=  nf-commons)", "0" * 64, lock.read_text()))
    done = run(sys.executable, tmp_path / "scripts" / "install_nextflow.py", "install", tmp_path / "venv")
    assert done.returncode == 1
    assert re.search(r"differ from \S+: nf-commons-[\d.]+jar\. ", done.stderr), done.stderr
    assert not (tmp_path / "venv" / "bin" / "nextflow").exists()


@pytest.mark.workflow
def test_nextflow_starts_through_a_link_with_the_users_options(tmp_path: Path) -> None:
    (tmp_path / "nextflow").symlink_to(ROOT / ".venv" / "bin" / "nextflow")
    done = run(tmp_path / "nextflow", "-version", NXF_OPTS="-Xmx128m -XX:+PrintCommandLineFlags")
    assert "version 24.10.0" in done.stdout, done.stderr
    assert f"-XX:MaxHeapSize={128 << 20}" in done.stdout


def in_image(engine: str, name: str, script: str) -> subprocess.CompletedProcess[str]:
    """Runs a shell script in an image, with no home, and under Docker as a uid that it does not know."""
    if engine == "docker":
        tag = f"{name if name == 'epic-bench' else f'epic-bench-{name}'}:{__version__}"
        if not shutil.which("docker") or run("docker", "image", "inspect", tag).returncode:
            pytest.skip(f"needs Docker and {tag}: run `make images`")
        start = ["docker", "run", "--rm", "--network=none", "--user=4321:4321", "--entrypoint=", tag]
    else:
        sif = ROOT / "containers" / f"{name}.sif"
        apptainer = shutil.which("apptainer") or shutil.which("singularity")
        if not apptainer or not sif.exists():
            pytest.skip(f"needs Apptainer and {sif.name}: run `make images`")
        start = [apptainer, "exec", "--containall", "--no-home", str(sif)]
    done = run(*start, "bash", "-ec", script)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.workflow
@pytest.mark.parametrize("engine", ["apptainer", "docker"])
def test_the_step_image_holds_compiled_dependencies_and_no_code(engine: str) -> None:
    program = (
        "import importlib.util, os, isal, matplotlib.pyplot, numpy;"
        "assert os.path.exists(importlib.util.cache_from_source(numpy.__file__));"
        "assert not importlib.util.find_spec('epic_bench')"
    )
    done = in_image(engine, "epic-bench", f'ps && python3 -c "{program}"')
    assert "MPLCONFIGDIR" not in done.stderr


@pytest.mark.workflow
@pytest.mark.parametrize("name", MODULES)
@pytest.mark.parametrize(
    ("engine", "labels"),
    [("apptainer", "/.singularity.d/labels.json"), ("docker", "/opt/epic-bench/labels.json")],
)
def test_a_game_module_runs_the_package_and_knows_its_build_date(engine: str, labels: str, name: str) -> None:
    version, text = in_image(engine, name, f"epic-bench --version; cat {labels}").stdout.split("\n", 1)
    assert version.endswith(__version__)
    date = json.loads(text)["org.label-schema.build-date"]
    assert re.fullmatch(r"[A-Z][a-z]+day_\d+_[A-Z][a-z]+_\d{4}_\d+:\d+:\d+_\S+", date)
