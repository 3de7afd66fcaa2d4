"""The GAME modules' images talk to each other, started as GAME's users start them."""

import re
import subprocess
from contextlib import contextmanager

import pytest

from places import ROOT, TEST_DATA
from workflow.launching import load, output_of, rows

pytestmark = [pytest.mark.workflow, pytest.mark.usefixtures("apptainer")]
RUN = ["apptainer", "run", "--containall"]


@contextmanager
def predictor(name):
    """Runs the image of this name on a free port, and gives that port."""
    command = [*RUN, ROOT / f"containers/{name}.sif", "127.0.0.1", "0", "ignored"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address_line = next(line for line in server.stderr if "http://" in line)
            yield re.search(r"http://.*:(\d+)", address_line)[1]
        finally:
            server.terminate()


def evaluate(name, data, port, output):
    """Runs the Evaluator's image against the port, and returns the rows of its summary."""
    mounts = ["-B", f"{data}:/evaluator_data", "-B", f"{output}:/predictions"]
    output_of(*RUN, *mounts, ROOT / f"containers/{name}.sif", "127.0.0.1", port, "/predictions")
    (summary,) = output.glob("evaluation_summary_*")
    return rows(summary)


def test_the_test_evaluator_asks_the_test_predictor(tmp_path):
    data = ROOT / "containers/evaluator_data"
    with predictor("test-predictor") as port:
        summary = evaluate("test-evaluator", data, port, tmp_path)
    (reply,) = map(load, tmp_path.glob("*_predictions_*.json"))
    request = load(data / "test_evaluator_request.json")
    assert re.fullmatch(r"epic_bench_test_predictor_\d{8}-\d{6}_\w+", reply["predictor_name"])
    assert len(reply["prediction_tasks"]) == 2
    for task in reply["prediction_tasks"]:
        assert set(task["predictions"]) == set(request["sequences"])
    assert {row["predictor_name"] for row in summary} == {reply["predictor_name"]}
    assert {row["value"] for row in summary} == {"NaN"}


def test_the_epic_evaluator_scores_the_kmer_predictor(cli, tmp_path):
    with predictor("kmer-predictor") as port:
        summary = evaluate("epic-evaluator", TEST_DATA / "toyFly", port, tmp_path)
    assert [row["metric"] for row in summary] == ["prauc", "spearman", "rocauc", "pearson"]
    scores = {row["metric"]: float(row["value"]) for row in summary}
    assert 0.5 < scores["rocauc"] < 1
    cli("validate", "--strict", TEST_DATA / "toyFly", tmp_path / "toyFly.txt.gz")
