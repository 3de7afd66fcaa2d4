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
    """The figures are those that come with the network."""
    values = np.load(path)
    assert (values.shape, values.dtype, values.argmax()) == ((4_837_462,), np.float32, 4_693_011)
    found = [values.min(), values.mean(dtype=float), values.max(), *values[[0, 1, 1000, 2_418_731, -1]]]
    known = [-17.79005, -7.146781, 4.075090, -8.235414, -8.396877, -7.330195, -6.432007, -0.536496]
    assert found == pytest.approx(known, abs=2e-4)
    metrics = api.score(api.load_counts(shared / "epic-layout/sacCer3"), values)
    assert [metrics[name] for name in ("prauc", "rocauc", "spearman")] == pytest.approx(
        [0.303806, 0.935714, 0.32149], abs=1e-4
    )
    summits = (
        api.compare({"net": values}, shared / "epic-layout/sacCer3", phase="whole").results["net"].summits
    )
    assert (summits.loci, summits.exact) == (2200, pytest.approx(0.403, abs=0.001))


def split_off_weights(path):
    """As PyTorch's exporter does."""
    onnx.save(
        onnx.load(path), path, save_as_external_data=True, location=f"{path.name}.data", size_threshold=99
    )
    return path


def test_the_shared_network_as_a_container_and_as_an_onnx_entry(apptainer, shared, tmp_path):
    """The container runs `serve`."""
    network, reference = tmp_path / "net.onnx", shared / "epic-layout"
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
    assert [fates[name]["status"] for name in ("good", "cut", "endless")] == ["ok", "corrupted", "corrupted"]
    assert "cut short, damaged" in fates["cut"]["reasons"]
    assert "did not finish in time" in fates["endless"]["reasons"]
    assert "model.sif is an Apptainer image, and this run has Docker" in fates["image"]["reasons"]
    assert "linked.onnx.data is a link" in fates["linked"]["reasons"]
    assert "ignored" not in run.log
    api.predict(good, TEST_DATA / "toyFly", tmp_path / "own.txt.gz", raw_output=tmp_path / "raw.npy")
    figures = api.compare(tmp_path / "raw.npy", TEST_DATA / "toyFly", scale="log").profiles.iloc[0]
    profiles = {row["participant_id"]: row for row in rows(run.results / "report/profiles.tsv")}
    assert [float(profiles[name]["jsd"]) for name in ("good", "lone")] == pytest.approx([figures.jsd] * 2)
    made, own = run.results / "report/submissions/good/toyFly.txt.gz", (tmp_path / "own.txt.gz").read_bytes()
    assert made.read_bytes() == own
    standing = load(run.results / "toyFly/standing-files.json")["participants"]
    assert standing["good"] == {"path": str(made), "sha256": hashlib.sha256(own).hexdigest()}


def test_with_no_truth_a_url_gets_one_shard_at_a_time(tmp_path):
    busy, overlaps = threading.Lock(), []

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
    assert (len(overlaps) > 3, any(overlaps)) == (True, False)
    assert not [task for task in run.tasks() if "SCORE" in task]
    assert api.validate(run.results / "report/submissions/toyFly.txt.gz", TEST_DATA / "toyFly").is_ok(
        strict=True
    )
    record = load(run.results / "report/submissions/toyFly.prediction.json")["predictor"]
    assert (record["task"]["species"], record["format"]) == ("homo_sapiens", "application/json")
