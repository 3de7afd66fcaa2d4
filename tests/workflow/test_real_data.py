"""Real yeast and human data, against what the EPIC organisers' scorer gives."""

import gzip
import os
import shutil
import stat
import subprocess
import sys
import tarfile
import tempfile
from json import dumps
from pathlib import Path

import pytest
from jsonschema import Draft201909Validator

from places import ROOT
from workflow.launching import assessed, load, nextflow, output_of, rows

pytestmark = pytest.mark.workflow
CHALLENGES = ("hg19-chr22", "sacCer3")


@pytest.fixture(scope="module")
def expected(shared):
    """Gives a shared submission's known scores on a part of the test, by challenge and metric."""

    def scores(name, part, challenges=CHALLENGES):
        known = load(shared / "submissions/expected.json")[name]
        values = {(c, metric): value for c in challenges for metric, value in known[c][part].items()}
        return pytest.approx(values, abs=1e-9, rel=0)

    return scores


def test_the_hexamer_predictor_gives_the_hexamer_submission(apptainer, shared, expected, tmp_path):
    image = tmp_path / "hexamer.sif"
    yeast = tmp_path / "yeast"
    shutil.copytree(shared / "epic-layout/sacCer3", yeast / "sacCer3")
    output_of("make", "kmer-predictor", f"REFERENCE={yeast}", f"KMER_SIF={image}", cwd=ROOT)
    entry = {"input": image, "participant_id": "007", "round_only": True, "phase": "final"}
    run = nextflow(tmp_path, "-profile", "singularity", public_ref_dir=yeast, goldstandard_dir=yeast, **entry)
    assert run.scores("007") == expected("hexamer", "inverted_mask", ["sacCer3"])
    made = run.results / "report/submissions/sacCer3.txt.gz"
    known = shared / "submissions/hexamer/sacCer3.txt.gz"
    # Apart from the assertion, since pytest would take minutes to show how they differ.
    is_same = gzip.decompress(made.read_bytes()) == gzip.decompress(known.read_bytes())
    assert is_same


@pytest.fixture
def open_folder():
    """A folder that another user can enter, as pytest's are not."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield folder
    output_of("chmod", "-R", "u+w", folder)
    shutil.rmtree(folder)


def as_unknown_user():
    """The words that run a command as a user with no name, who may use Docker. Only root can do that."""
    if os.getuid():
        return []
    socket = Path(os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"))
    return ["setpriv", "--reuid=4321", "--regid=4321", f"--groups={socket.stat().st_gid}"]


def test_as_openebench_launches_it(docker, shared, expected, copy_project, open_folder):
    given = open_folder / "given"
    job = open_folder / "job"
    launch = open_folder / "launch"
    checkout = copy_project(given / "checkout")
    for name in ("bin/nextflow", "lib/nextflow"):
        (given / name).parent.mkdir()
        output_of("cp", "-rL", Path(sys.prefix) / name, given / name)
    shutil.copytree(shared / "epic-layout", given / "reference")
    (given / "assess").mkdir()
    with tarfile.open(given / "upload.tar.gz", "w:gz", compresslevel=1) as tar:
        tar.add(shared / "submissions/hexamer", "hexamer")
    output_of("chmod", "-R", "a=rX", given)
    for folder in (launch, job, job / "results", job / "nf_stats", job / "other_files"):
        folder.mkdir()
        folder.chmod(0o777)
    name = 'Ünï\'s "net" $(touch hit) ../<script>'
    parameters = {
        "input": f"{given}/upload.tar.gz",
        "public_ref_dir": f"{given}/reference/",
        "goldstandard_dir": f"{given}/reference/",
        "assess_dir": f"{given}/assess/",
        "challenges_ids": " ".join(CHALLENGES),
        "participant_id": name,
        "community_id": "OEBC099",
        "outdir": f"{job}/results/",
        "results_dir": f"{job}/results/",
        "statsdir": f"{job}/nf_stats/",
        "otherdir": f"{job}/other_files/",
        "validation_result": f"{job}/participant.json",
        "assessment_results": f"{job}/assessments.json",
        "data_model_export_dir": f"{job}/export.json",
        "augmented_assess_dir": f"{job}/augmented/",
        "event_label": "2026",
    }
    (job / "params.json").write_text(dumps(parameters))
    nextflow(
        launch,
        *("-profile", "docker", "-params-file", job / "params.json"),
        launcher=[*as_unknown_user(), given / "bin/nextflow", "run", checkout],
        env={"HOME": str(given), "NXF_HOME": str(launch / "nextflow")},
    )
    assert not list(open_folder.rglob("hit"))
    shutil.rmtree(launch)

    assert assessed(job / "assessments.json", name) == expected("hexamer", "mask")
    assert load(job / "participant.json")["_id"].startswith("EPIC:2026_")
    assert all(stat.S_ISREG(file.lstat().st_mode) or file.is_dir() for file in job.rglob("*"))
    assert {file.name for file in (job / "results").iterdir()} == {
        ".epic-bench-run",
        "Manifest.json",
        "season.json",
        "for_publication",
        *CHALLENGES,
    }
    assert {file.suffix for file in (job / "results/sacCer3").iterdir()} == {".json", ".svg", ".png"}
    assert next(job.glob("nf_stats/trace_*.txt")).stat().st_uid == (os.getuid() or 4321)
    gallery = [file.name for file in (job / "other_files").rglob("*") if file.is_file()]
    assert len(gallery) == len(set(gallery)) > 12
    assert all("." in file for file in gallery)
    assert_fits_schema(job / "export.json", shared / "openebench/schemas/minimal_bdm_oeb_level2.2024-01.json")


def assert_fits_schema(export, schema):
    """Both jsonschema and OpenEBench's own validator accept the export, and refuse a spoiled copy of it."""
    spoiled = export.with_name("spoiled.json")
    spoiled.write_text(dumps([dataset | {"surplus": 1} for dataset in load(export)]))

    validator = Draft201909Validator(load(schema), format_checker=Draft201909Validator.FORMAT_CHECKER)
    assert validator.is_valid(load(export))
    assert not validator.is_valid(load(spoiled))

    check = [Path(sys.executable).with_name("ext-json-validate"), "--guess-schema", schema]
    assert subprocess.run([*check, export], capture_output=True).returncode == 0
    assert subprocess.run([*check, spoiled], capture_output=True).returncode == 2


def test_from_a_labs_tracks_to_a_report(cli, shared, tmp_path):
    raw = shared / "raw/yeast-cage"

    def tracks(*replicates):
        """The options that give both strands of each replicate."""
        strands = [(replicate, strand) for replicate in replicates for strand in ("plus", "minus")]
        return [f"--{strand}={raw}/{replicate}.{strand}.bedGraph.gz" for replicate, strand in strands]

    with gzip.open(raw / "genome.fa.gz", "rt") as genome:
        contig = genome.readline()[1:].split()[0]
    places = ["--output", tmp_path / "public", "--secret-output", tmp_path / "secret"]
    made = ["--genome", raw / "genome.fa.gz", "--test-contigs", contig, "--challenge", "cage"]
    cli("prepare", *made, *tracks("ypd_rep1", "ypd_rep2"), *places)
    entry = tmp_path / "arrest.txt.gz"
    cli("convert", *tracks("arrest_rep1"), "--challenge", tmp_path / "public/cage", "--output", entry)
    reference = {"public_ref_dir": "public", "goldstandard_dir": "secret"}
    run = nextflow(tmp_path, input=entry, participant_id="arrest", phase="whole", baselines=True, **reference)
    leaderboard = rows(run.results / "report/leaderboard.tsv")
    (row,) = (row for row in leaderboard if row["kind"] == "participant" and row["prauc"])
    assert row["clears_bar"] == "yes"
    assert "arrest" in (run.results / "report/report.html").read_text()
