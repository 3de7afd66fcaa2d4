"""What becomes of an entry, from its path to its verdict."""

import hashlib
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from places import TEST_DATA
from tasks import rehearsal
from tasks.rehearsal import ENTRIES, table_of

FLY_FILE = ENTRIES / "noisy-net/toyFly.txt.gz"
BUG_FILE = ENTRIES / "noisy-net/toyBug_2.0.txt.gz"
TRUTH = TEST_DATA / "toyFly/ground_truth/csRNA-test.txt.gz"


def folder_with(files):
    """A new folder with a copy of each file under its relative path."""
    folder = Path("entry").absolute()
    for name, original in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, folder / name)
    return folder


def tar_of(folder, path):
    with tarfile.open(path, "w") as archive:
        archive.add(folder, "files")
    return path


def test_what_cannot_be_staged_is_refused_without_a_check(tmp_path):
    (tmp_path / "link.txt.gz").symlink_to(TRUTH)
    (tmp_path / "model.sif").touch()
    (tmp_path / "linked.onnx").touch()
    (tmp_path / "linked.onnx.data").symlink_to(FLY_FILE)
    (tmp_path / "dangling").mkdir()
    (tmp_path / "dangling/toyFly.txt.gz").symlink_to("nowhere")
    inputs_and_reasons = {
        "blank": ("", "Its input is empty."),
        "url": ("http://127.0.0.1:1", "Its input must be a local path"),
        "absent": ("absent.zip", "Its input absent.zip does not exist"),
        "link": ("../link.txt.gz", "toyFly: link.txt.gz cannot be read, or leads to the gold standard."),
        "dangling": ("../dangling", "toyFly: toyFly.txt.gz cannot be read"),
        "image": ("../model.sif", "model.sif is an Apptainer image, and this run has Docker."),
        "weights": ("../linked.onnx", "toyFly: linked.onnx.data is a link."),
    }
    table = table_of(**{name: sent for name, (sent, _) in inputs_and_reasons.items()})
    jobs = rehearsal.triage(rehearsal.plan(**table, challenges_ids="toyFly", engine="docker"))
    assert jobs["checks"] == []
    assert jobs["probes"] == []

    verdicts, _ = rehearsal.validate(**table, challenges_ids="toyFly", engine="docker")
    for name, (_, reason) in inputs_and_reasons.items():
        assert verdicts[name]["status"] == "corrupted"
        (found,) = verdicts[name]["reasons"]
        assert found.startswith(reason)


def test_of_a_folder_only_the_challenges_own_file_and_its_weights_are_staged():
    folder = folder_with(
        {
            "run 1/toyFly/scores.txt.gz": FLY_FILE,
            "toyBug_2.0.onnx": BUG_FILE,
            "toyBug_2.0.onnx.data": BUG_FILE,
            "toyFly.png": FLY_FILE,
        }
    )
    bug, fly = rehearsal.triage(rehearsal.plan(input=folder))["checks"]
    assert bug["upload"] == [f"{folder}/toyBug_2.0.onnx"]
    assert bug["weights"] == [f"{folder}/toyBug_2.0.onnx.data"]
    assert fly["upload"] == [f"{folder}/run 1/toyFly/scores.txt.gz"]
    assert fly["weights"] == []

    outcome, _ = rehearsal.check(fly)
    (warning,) = outcome["warnings"]
    assert "'run 1/toyFly/scores.txt.gz' is taken by its path" in warning


def test_a_network_is_handed_on_as_a_copy_with_its_weights(tmp_path):
    network = tmp_path / "net.onnx"
    network.write_text("the network")
    (tmp_path / "net.onnx.data").write_text("its weights")
    (job,) = rehearsal.triage(rehearsal.plan(input=network, challenges_ids="toyFly"))["checks"]
    outcome, folder = rehearsal.check(job)
    network.write_text("another network, saved over it")
    assert outcome["is_model"]
    assert (folder / "model.onnx").read_text() == "the network"
    assert (folder / "model.onnx.data").read_text() == "its weights"


@pytest.mark.parametrize("form", ["file", "folder", "archive"])
def test_entering_one_challenge_on_purpose_earns_no_warning(tmp_path, form):
    folder = folder_with({"toyFly.txt.gz": FLY_FILE, "README.txt": FLY_FILE})
    sent = {"file": FLY_FILE, "folder": folder, "archive": tar_of(folder, tmp_path / "entry.tar")}[form]
    verdicts, _ = rehearsal.validate(**table_of(me=sent))
    assert verdicts["me"]["challenges"] == ["toyFly"]
    assert verdicts["me"]["warnings"] == []


@pytest.mark.parametrize("form", ["folder", "archive"])
def test_a_file_that_no_challenge_takes_earns_one(tmp_path, form):
    folder = folder_with({"toyFly.txt.gz": FLY_FILE, "bug.txt.gz": BUG_FILE})
    sent = {"folder": folder, "archive": tar_of(folder, tmp_path / "entry.tar")}[form]
    verdicts, _ = rehearsal.validate(**table_of(me=sent))
    (warning,) = verdicts["me"]["warnings"]
    assert warning.startswith("toyBug_2.0: not entered.")
    assert "bug.txt.gz" in warning


def test_another_challenges_file_is_named_as_the_cause_and_falls_alone():
    folder = folder_with({"toyFly.txt.gz": FLY_FILE, "toyBug_2.0.txt.gz": FLY_FILE})
    verdicts, schedule = rehearsal.validate(**table_of(me=folder))
    (refusal,) = verdicts["me"]["refusals"]
    assert refusal["challenge"] == "toyBug_2.0"
    assert "toyFly" in " ".join(refusal["reasons"])
    assert [job["meta"] for job in schedule["score"]] == [{"entry": "me", "challenge": "toyFly"}]


@pytest.mark.parametrize("change", ["moved over", "saved over", "deleted"])
def test_an_archive_that_changes_between_two_checks_gives_no_file_from_each_version(tmp_path, change):
    upload = tar_of(ENTRIES / "noisy-net", tmp_path / "entry.tar")
    an_hour_ago = upload.stat().st_mtime - 3600
    os.utime(upload, (an_hour_ago, an_hour_ago))
    first, second = rehearsal.triage(rehearsal.plan(input=upload))["checks"]
    assert rehearsal.check(first)[0]["status"] == "ok"

    if change == "moved over":
        tar_of(ENTRIES / "motif-scan", tmp_path / "new.tar").replace(upload)
    elif change == "saved over":
        tar_of(ENTRIES / "motif-scan", upload)
    else:
        upload.unlink()
    outcome, folder = rehearsal.check(second)
    assert outcome["status"] == "interrupted"
    assert outcome["participant"] == "me"
    assert outcome["errors"] == ["entry.tar changed during the run. Enter it again once it is fully written."]
    assert not (folder / "vector").exists()


def test_an_archive_that_cannot_be_unpacked_is_refused_with_its_own_checksum(tmp_path):
    web_page = b"<!DOCTYPE html><html><body>Please sign in</body></html>"
    (tmp_path / "entry.zip").write_bytes(web_page)
    cut_short = tar_of(ENTRIES / "noisy-net", tmp_path / "whole.tar").read_bytes()[:3000]
    (tmp_path / "entry.tar").write_bytes(cut_short)
    table = table_of(page=tmp_path / "entry.zip", cut=tmp_path / "entry.tar")
    verdicts, _ = rehearsal.validate(**table, challenges_ids="toyFly")
    for name, content in (("page", web_page), ("cut", cut_short)):
        (refusal,) = verdicts[name]["refusals"]
        assert refusal["sha256"] == hashlib.sha256(content).hexdigest()


def test_a_predictor_is_probed_on_each_challenge_and_has_no_check(tmp_path):
    image = tmp_path / "Model.SIF"
    image.write_text("four")
    os.utime(image, (1000, 1000.5))
    jobs = rehearsal.triage(rehearsal.plan(input=image, predictor_args="a b", predictor_gpu="true"))
    assert jobs["checks"] == []
    assert [job["meta"]["challenge"] for job in jobs["probes"]] == ["toyBug_2.0", "toyFly"]
    assert jobs["probes"][0]["model"] == {
        "kind": "sif",
        "source": str(image),
        "version": "4 1000",
        "arguments": "a b",
        "network": False,
        "gpu": True,
    }
