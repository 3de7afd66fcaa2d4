"""`evaluate-epic`, which asks a Predictor and writes GAME's summary without Nextflow."""

import ast
import csv
import gzip
import shutil

import numpy as np
import pytest

import mock_predictor as steps
import oracle
from mock_predictor import MockPredictor
from prediction.predicting import (
    LENGTH,
    expected_values,
    five_decimals,
    invoke,
    lines,
    lopsided,
    write_challenge,
)

COUNTS = np.random.default_rng(0).poisson(expected_values() * 6)
# The two halves take turns every 100 positions.
MASK = np.arange(LENGTH) // 100 % 2
NEMATOSTELLA_TEST_LENGTH = 72_613_390


@pytest.fixture
def mounted(tmp_path):
    """The challenge `tiny`, in a folder that is named as a container's mount is."""
    folder = write_challenge(tmp_path / "mounts" / "evaluator_data")
    (folder / "challenge.json").write_text('{"id": "tiny", "species": "musca_ficta"}')
    for name, vector in {"ground_truth/csRNA-test": COUNTS, "scoring/mask1-test": MASK}.items():
        (folder / name).parent.mkdir()
        (folder / f"{name}.txt.gz").write_bytes(gzip.compress(b"".join(b"%d\n" % each for each in vector)))
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "predictions"


@pytest.fixture
def evaluate(mounted, out):
    """Runs the command against a mock, and returns the mock, with what was printed as its `message`."""

    def evaluated(*options, then=None, status=0):
        with MockPredictor(lopsided, then=then) as mock:
            arguments = [mock.host, mock.port, out, "--data-dir", mounted, *options]
            mock.message = invoke("evaluate-epic", *arguments, status=status)
        return mock

    return evaluated


def summary(out):
    (path,) = out.glob("evaluation_summary_epic_evaluator_*.csv")
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def species(mock):
    """The species that the mock was first asked for."""
    return mock.requests[0]["prediction_tasks"][0]["species"]


@pytest.mark.parametrize(
    ("options", "part", "threshold"),
    [
        pytest.param([], "mask", 0, id="leaderboard"),
        pytest.param(["--phase", "final"], "inverted_mask", 0, id="final"),
        pytest.param(["--phase", "whole", "--noise-threshold", 1], "total", 1, id="whole, less the noise"),
    ],
)
def test_the_summary_holds_epics_scores(evaluate, out, options, part, threshold):
    evaluate(*options)
    expected = oracle.parts(COUNTS, expected_values(), MASK, threshold)[part]
    assert {row["metric"]: float(row["value"]) for row in summary(out)} == oracle.close_to(expected)
    assert lines(out / "tiny.txt.gz") == five_decimals(expected_values())


def test_each_run_adds_rows_that_say_what_was_asked(evaluate, out):
    evaluate()
    evaluate("--cell-type", "K562")
    rows = summary(out)
    assert len(rows) == 8
    assert rows[-1]["description"] == "EPIC tiny (leaderboard)"
    assert rows[-1]["predictor_name"] == "mock_dev"
    (task,) = ast.literal_eval(rows[-1]["prediction_task(s)_data"])
    assert task["name"] == "initiation"
    assert task["cell_type_requested"] == "K562"
    assert task["scale_prediction_requested"] == "linear"
    assert task["species_actual"] == "musca_ficta"


def test_without_truth_there_is_a_submission_and_no_invented_score(evaluate, mounted, out, caplog):
    shutil.rmtree(mounted / "ground_truth")
    evaluate()
    assert [row["value"] for row in summary(out)] == ["NaN"] * 4
    assert len(lines(out / "tiny.txt.gz")) == LENGTH
    assert "no truth" in caplog.text


def test_a_failure_writes_no_summary(evaluate, out):
    assert "human only" in evaluate(then=steps.status(422, "human only"), status=1).message
    assert not list(out.glob("*"))


def test_a_missing_mask_is_found_before_the_predictor_is_asked(evaluate, mounted):
    shutil.rmtree(mounted / "scoring")
    mock = evaluate(status=1)
    assert "mask1-test" in mock.message
    assert not mock.requests


def test_a_mount_hides_the_challenges_name(evaluate, mounted, out, caplog):
    (mounted / "challenge.json").unlink()
    assert species(evaluate("--challenge", "Ofas_2.0")) == "oncopeltus_fasciatus"
    assert (out / "Ofas_2.0.txt.gz").exists()
    assert "Name it with --challenge" not in caplog.text
    assert species(evaluate()) == "evaluator_data"
    assert "Name it with --challenge" in caplog.text


def test_epics_assemblies_are_known_by_their_length(evaluate, mounted, caplog):
    (mounted / "challenge.json").unlink()
    shutil.rmtree(mounted / "ground_truth")
    rows = "".join(f"chr1\t0\t{NEMATOSTELLA_TEST_LENGTH // 2}\t.\t0.0\t{strand}\n" for strand in "+-")
    (mounted / "for_participants" / "template.test.bed.gz").write_bytes(gzip.compress(rows.encode()))
    assert species(evaluate(then=steps.status(422), status=1)) == "nematostella_vectensis"
    assert "taken to be jaNemVect1.1" in caplog.text


def test_a_folder_of_several_challenges(evaluate, mounted, out):
    root = mounted.parent
    mounted.rename(root / "fly")
    assert "are: fly" in evaluate("--data-dir", root, status=1).message
    evaluate("--data-dir", root, "--challenge", "fly")
    assert len(lines(out / "fly.txt.gz")) == LENGTH
