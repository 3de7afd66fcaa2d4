"""Networks with no glue: the shared one as an image and as a file, and ONNX files as entries."""

import hashlib
import tarfile
import threading

import numpy as np
import onnx
import pytest

from epic_bench import api
from mock_predictor import MockPredictor, answer
from models.networks import save_convolution, save_endless
from places import ROOT, TEST_DATA
from workflow.launching import load, nextflow, output_of, rows

pytestmark = pytest.mark.workflow


def assert_as_expected(shared, path):
    """Checks the raw values at the path against the figures that come with the shared network."""
    values = np.load(path)
    assert values.shape == (4_837_462,)
    assert values.dtype == np.float32
    assert values.argmax() == 4_693_011
    assert values.min() == pytest.approx(-17.79005, abs=2e-4)
    assert values.mean(dtype=float) == pytest.approx(-7.146781, abs=2e-4)
    assert values.max() == pytest.approx(4.075090, abs=2e-4)
    known_by_offset = {0: -8.235414, 1: -8.396877, 1000: -7.330195, 2_418_731: -6.432007, -1: -0.536496}
    assert {offset: values[offset] for offset in known_by_offset} == pytest.approx(known_by_offset, abs=2e-4)

    yeast = shared / "epic-layout/sacCer3"
    metrics = api.score(api.load_counts(yeast), values)
    known_metrics = {"prauc": 0.303806, "rocauc": 0.935714, "spearman": 0.32149}
    assert {name: metrics[name] for name in known_metrics} == pytest.approx(known_metrics, abs=1e-4)
    summits = api.compare({"net": values}, yeast, phase="whole").results["net"].summits
    assert summits.loci == 2200
    assert summits.exact == pytest.approx(0.403, abs=0.001)


def split_off_weights(path):
    """Moves the ONNX file's weights to a file beside it, as PyTorch's exporter does."""
    onnx.save(
        onnx.load(path), path, save_as_external_data=True, location=f"{path.name}.data", size_threshold=99
    )
    return path


def test_the_shared_network_as_a_container_and_as_an_onnx_entry(apptainer, shared, tmp_path):
    """The container runs `serve`."""
    network = tmp_path / "net.onnx"
    reference = shared / "epic-layout"
    network.write_bytes((shared / "models/sacCer3.onnx").read_bytes())
    split_off_weights(network)
    output_of("make", "onnx-predictor", f"MODEL={network}", f"SIF={tmp_path / 'net.sif'}", cwd=ROOT)
    (tmp_path / "teams.csv").write_text(f"participant_id,input\nimage,net.sif\nfile,{network}\n")
    entries = {"participants": "teams.csv", "challenges_ids": "sacCer3", "shards": 2, "raw_output": True}
    entries["predictor_cpus"] = 1
    run = nextflow(tmp_path, "-profile", "apptainer", public_ref_dir=reference, predict_only=True, **entries)
    for name in ("image", "file"):
        assert_as_expected(shared, run.results / f"report/submissions/{name}/sacCer3.raw.npy")
    assert "file was predicted.\nimage was predicted.\nSubmissions:" in run.log


def test_onnx_entries_under_docker_good_and_bad(docker, tmp_path):
    good = split_off_weights(save_convolution(tmp_path / "good.onnx", scale="log"))
    (tmp_path / "linked.onnx").write_bytes(good.read_bytes())
    (tmp_path / "linked.onnx.data").symlink_to(f"{good}.data")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/toyFly.onnx").write_bytes(good.read_bytes()[:200])
    with tarfile.open(tmp_path / "models.tar", "w") as tar:
        tar.add(f"{good}.data", "models/toyFly.onnx.data")
        tar.add(good, "models/toyFly.onnx")
    (tmp_path / "model.sif").touch()
    save_endless(tmp_path / "endless.onnx")
    (tmp_path / "teams.csv").write_text(
        "participant_id,input\ngood,models.tar\ncut,folder\nendless,endless.onnx\nimage,model.sif\n"
        "lone,good.onnx\nlinked,linked.onnx\n"
    )
    entries = {"participants": "teams.csv", "challenges_ids": "toyFly", "baselines": False, "shards": 1}
    run = nextflow(tmp_path, "-profile", "test,docker", startup_timeout=10, predictor_cpus=1, **entries)
    fates = {row["participant_id"]: row for row in rows(run.results / "report/entries.tsv")}
    assert fates["good"]["status"] == "ok"
    assert fates["cut"]["status"] == "corrupted"
    assert fates["endless"]["status"] == "corrupted"
    assert "cut short, damaged" in fates["cut"]["reasons"]
    assert "did not finish in time" in fates["endless"]["reasons"]
    assert "model.sif is an Apptainer image, and this run has Docker" in fates["image"]["reasons"]
    assert "linked.onnx.data is a link" in fates["linked"]["reasons"]
    assert "ignored" not in run.log

    api.predict(good, TEST_DATA / "toyFly", tmp_path / "own.txt.gz", raw_output=tmp_path / "raw.npy")
    figures = api.compare(tmp_path / "raw.npy", TEST_DATA / "toyFly", scale="log").profiles.iloc[0]
    profiles = {
        row["participant_id"]: row
        for row in rows(run.results / "report/profiles.tsv")
        if row["truth"] == "all"
    }
    for name in ("good", "lone"):
        assert float(profiles[name]["jsd"]) == pytest.approx(figures.jsd)

    made = run.results / "report/submissions/good/toyFly.txt.gz"
    own = (tmp_path / "own.txt.gz").read_bytes()
    assert made.read_bytes() == own
    standing = load(run.results / "toyFly/standing-files.json")["participants"]
    assert standing["good"]["path"] == str(made)
    assert standing["good"]["sha256"] == hashlib.sha256(own).hexdigest()


def test_with_no_truth_a_url_gets_one_shard_at_a_time(tmp_path):
    busy = threading.Lock()
    overlaps = []

    def slowly(call):
        overlaps.append(busy.locked())
        with busy:
            call.mock.closing.wait(0.5)
        answer(call)

    (tmp_path / "room.config").write_text("executor { cpus = 8 }")
    asked = {
        "species": "homo_sapiens",
        "wire_format": "json",
        "shards": 3,
        "window": 20000,
        "predictor_cpus": 1,
    }
    with MockPredictor(lambda sequence: np.resize([1e5, 0.5, 0.1], len(sequence)), then=slowly) as mock:
        entry = {
            "predictor": mock.url,
            "participant_id": "mock",
            "challenges_ids": "toyFly",
            "predict_only": True,
        }
        run = nextflow(tmp_path, "-c", "room.config", public_ref_dir=TEST_DATA, **entry, **asked)
    assert len(overlaps) > asked["shards"]
    assert not any(overlaps)
    assert not [task for task in run.tasks() if "SCORE" in task]
    submission = run.results / "report/submissions/toyFly.txt.gz"
    assert api.validate(submission, TEST_DATA / "toyFly").is_ok(strict=True)
    record = load(run.results / "report/submissions/toyFly.prediction.json")["predictor"]
    assert record["task"]["species"] == "homo_sapiens"
    assert record["format"] == "application/json"
