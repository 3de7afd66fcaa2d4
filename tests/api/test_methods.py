"""`compare --method`, from six checkpoints to a verdict and a paper's files."""

import hashlib
import json
import os
import re
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oracle
from api import toy
from api.toy import ENTRY, TOY
from challenge import naive
from consolidation import made_up
from epic_bench import __version__, api
from epic_bench.consolidation.records import Score
from epic_bench.evaluation.scorer import Scorer
from places import TEST_DATA

IDS = ["toyBug_2.0", "toyFly"]
SEEDS = (1, 2, 3)
SOURCE_OF_METHOD = {"wide": "promoter-net", "narrow": "motif-scan"}
RUNS = [f"{method}-{seed}" for method in SOURCE_OF_METHOD for seed in SEEDS]
METHODS = {"wide": "wide-*", "narrow": "narrow-*"}
METHOD_OPTIONS = ["--method", "wide=wide-*", "--method", "narrow=narrow-*"]


def sha256(file):
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def read_table(file):
    return pd.read_table(file, keep_default_na=False, na_values=[""])


@pytest.fixture(scope="module")
def runs_folder(tmp_path_factory):
    """A folder for each run, with raw scores for both challenges."""
    folder = tmp_path_factory.mktemp("runs")
    for number, name in enumerate(RUNS):
        (folder / name).mkdir()
        source = TEST_DATA / "entries" / SOURCE_OF_METHOD[name.partition("-")[0]]
        for challenge in IDS:
            log_rates = np.log(naive.read_vector(source / f"{challenge}.txt.gz") + 1e-4)
            noise = np.random.default_rng(number).normal(0, 0.3, len(log_rates))
            np.save(folder / name / f"{challenge}.npy", log_rates + noise)
    return folder


@pytest.fixture(autouse=True)
def among_the_runs(runs_folder, monkeypatch):
    monkeypatch.chdir(runs_folder)


@pytest.fixture
def no_scoring(monkeypatch):
    monkeypatch.setattr(Scorer, "_score", lambda *_: pytest.fail("An entry was scored."))


@pytest.fixture(scope="module")
def compared(runs_folder):
    """Both methods on both challenges, with a report in `report`."""
    entries = {name: runs_folder / name for name in RUNS}
    with pytest.MonkeyPatch.context() as patch:
        # Drawing each challenge's own plots is most of a report's time.
        patch.setattr("epic_bench.api.comparison_report.write_challenge_report", lambda *_: None)
        return api.compare_all(entries, TEST_DATA, methods=METHODS, report=runs_folder / "report")


def first_half_prauc(run, challenge):
    folder = TEST_DATA / challenge
    counts = naive.read_vector(folder / "ground_truth/csRNA-test.txt.gz")
    is_ranked = naive.read_vector(folder / "scoring/mask1-test.txt.gz") == 1
    levels = naive.default_map(np.load(f"{run}/{challenge}.npy"), folder)
    return oracle.metrics(counts[is_ranked], levels[is_ranked])["prauc"]


def test_a_methods_mean_and_spread_are_those_of_its_runs(compared):
    praucs = pd.DataFrame({each: [first_half_prauc(f"wide-{seed}", each) for seed in SEEDS] for each in IDS})
    praucs["overall"] = praucs.mean(axis=1)
    rows = compared.methods.query("method == 'wide' and metric == 'prauc'").set_index("challenge")
    assert rows["mean"].to_dict() == oracle.close_to(praucs.mean().to_dict())
    assert rows["sd"].to_dict() == oracle.close_to(praucs.std().to_dict())
    assert set(rows.runs) == {3}
    assert compared.scores.prauc["toyFly", "wide-2"] == oracle.close_to(praucs.toyFly[1])
    assert len(compared.scores) == len(IDS) * len(RUNS)


def test_the_reports_tables_are_the_data_frames(compared):
    methods = read_table("report/methods.tsv")
    differences = read_table("report/method_differences.tsv")
    assert list(methods) == ["challenge", "method", "runs", "metric", "mean", "sd", "low", "high"]
    assert list(differences) == ["challenge", "method", "other", "metric", "difference", "low", "high"]
    pd.testing.assert_frame_equal(methods, compared.methods)
    pd.testing.assert_frame_equal(differences, compared.method_differences)
    once_for_each_pair = [(challenge, "wide", "narrow") for challenge in ("overall", *IDS)]
    on_prauc = differences.query("metric == 'prauc'")
    assert list(zip(on_prauc.challenge, on_prauc.method, on_prauc.other, strict=True)) == once_for_each_pair


def test_the_page_and_the_printed_result_lead_with_the_methods(compared):
    page = Path("report/report.html").read_text()
    sections = re.findall(r'<section id="([^"]+)"', page)
    assert sections.index("methods") < sections.index("overall")
    assert "wide is better than narrow on prauc" in page
    assert "plots/overall_runs.svg" in page
    assert repr(compared).startswith("Methods")


def test_the_paragraph_names_the_version_the_phase_the_map_and_the_checksums(compared):
    page = Path("report/report.html").read_text()
    (paragraph,) = re.findall(r'copy">(.*?)</p>', page)
    assert (
        f"EPIC Bench {__version__} on the first half of the test part of toyBug_2.0 and toyFly" in paragraph
    )
    assert "mapped to rank^-0.3" in paragraph
    assert "3 of wide and 3 of narrow" in paragraph
    assert f"{sha256(TOY / 'ground_truth/csRNA-test.txt.gz')[:12]} for the truth" in paragraph
    assert f"{sha256('narrow-2/toyFly.npy')[:12]} for narrow-2" in paragraph
    assert sha256("narrow-2/toyFly.npy") in page


def test_the_command_leads_with_the_methods_and_gives_no_verdict_on_their_runs():
    printed = toy.run("compare", *RUNS, "--challenge", TOY, *METHOD_OPTIONS).stdout
    assert printed.startswith("Methods")
    assert printed.count("wide is better than narrow on prauc") == 1
    assert not re.search(r"-\d (is better|is worse|cannot be told)", printed)


def test_without_methods_a_verdict_says_that_it_is_about_checkpoints():
    printed = toy.run("compare", "wide-1", "narrow-1", "--challenge", TOY).stdout
    assert "about these checkpoints" in printed
    assert "Methods" not in printed


def test_the_json_has_the_methods_and_their_provenance(compared):
    document = json.loads(
        toy.run("compare", *RUNS, "--challenge", TEST_DATA, *METHOD_OPTIONS, "--json").stdout
    )
    overall = pd.DataFrame(document["overall"]["methods"]).drop(columns="seed_share")
    pd.testing.assert_frame_equal(overall, compared.methods.query("challenge == 'overall'"))
    assert document["overall"]["method_differences"][0]["is_real"] is True
    provenance = document["toyFly"]["provenance"]
    assert provenance["epic_bench_version"] == __version__
    assert provenance["phase"] == "leaderboard"
    assert provenance["truth_sha256"] == sha256(TOY / "ground_truth/csRNA-test.txt.gz")
    assert provenance["entries"]["wide-1"]["sha256"] == sha256("wide-1/toyFly.npy")
    assert provenance["entries"]["wide-1"]["mapping"]["alpha"] == 0.3


def test_the_weights_and_the_map_come_from_a_record_only_while_it_vouches_for_the_file(tmp_path):
    submission = shutil.copy(ENTRY, tmp_path)
    record = {"weights_sha256": "ab" * 32, "mapping": {"map": "divide"}}

    def origin(recorded_checksum):
        checksums = {"checksums": {"submission": recorded_checksum}}
        (tmp_path / "toyFly.prediction.json").write_text(json.dumps(record | checksums))
        entry = api.compare({"net": submission}, TOY, provenance=True).provenance.entries["net"]
        return {"weights_sha256": entry.weights_sha256, "mapping": entry.mapping}

    assert origin(sha256(submission)) == record
    assert origin("0" * 64) == dict.fromkeys(record)


def test_a_scripts_checksum_is_not_given_as_that_of_its_weights(tmp_path):
    script = tmp_path / "plain.py"
    script.write_text(
        "from epic_bench import api\n"
        "model = api.Model(lambda batch: [0.97, 0.11, 0.59, 0.06] @ batch, 1000, 1000)\n"
    )
    submission = tmp_path / "toyFly.txt.gz"
    api.predict(f"{script}:model", TOY, submission)
    entry = api.compare({"net": submission}, TOY, provenance=True).provenance.entries["net"]
    assert entry.mapping is not None, "the record was not read"
    assert entry.weights_sha256 is None


def test_each_run_is_read_once_so_it_may_be_a_pipe(tmp_path):
    sources = {name: TEST_DATA / "entries" / name / "toyFly.txt.gz" for name in SOURCE_OF_METHOD.values()}
    for name, source in sources.items():
        os.mkfifo(tmp_path / name)
        threading.Thread(
            target=(tmp_path / name).write_bytes, args=[source.read_bytes()], daemon=True
        ).start()
    pipes = {name: tmp_path / name for name in sources}
    found = api.compare(pipes, TOY, methods={"both": "*"}, provenance=True)
    assert found.results["motif-scan"].metrics == toy.metrics(toy.ENTRY_SCORES)
    assert found.provenance.entries["motif-scan"].sha256 is None
    assert found.methods.low.isna().all()


def test_copies_of_one_run_get_a_warning(caplog):
    api.compare({"wide-1": "wide-1", "wide-2": "wide-1"}, TOY, methods={"wide": "wide-*"})
    assert "wide-1 and wide-2 score exactly alike" in caplog.text


@pytest.mark.parametrize(
    ("method", "status", "message"),
    [
        pytest.param("deep=deep-*", 1, "'deep-*' of the method deep matches no entry", id="no match"),
        pytest.param("first=*-1", 1, "wide-1 matches the patterns of both wide and first", id="two matches"),
        pytest.param("wide=wide-1", 2, "wide is given twice", id="one name twice"),
        pytest.param("deep-*", 2, "is not NAME=PATTERN", id="no name"),
    ],
)
def test_a_bad_method_is_refused_before_any_scoring(no_scoring, method, status, message):
    arguments = ["compare", *RUNS, "--challenge", TEST_DATA, *METHOD_OPTIONS, "--method", method]
    assert message in toy.run(*arguments, status=status).stderr


def test_a_run_that_lacks_a_species_is_refused_before_any_scoring(no_scoring, tmp_path):
    partial = shutil.copytree("wide-3", tmp_path / "partial", ignore=shutil.ignore_patterns("toyFly*"))
    entries = {name: name for name in RUNS} | {"wide-4": partial}
    with pytest.raises(api.InputError, match="no scores for toyFly in wide-4"):
        api.compare_all(entries, TEST_DATA, methods=METHODS)
    with pytest.raises(api.InputError, match=r"^wide-4: "):
        api.compare(entries, TOY, methods=METHODS)


def test_a_method_is_judged_against_published_entries_as_fixed_checkpoints(tmp_path):
    teams = {name: TEST_DATA / "entries" / name for name in ("motif-scan", "noisy-net")}
    official = api.compare_all(teams, TEST_DATA, phase="final")
    scores = [
        Score(name, challenge, result, False, {"sha256": "0" * 64}, f"/uploads/{name}")
        for challenge, comparison in official.items()
        for name, result in comparison.results.items()
    ]
    made_up.run(tmp_path, scores, phase="final")
    wide_runs = [f"wide-{seed}" for seed in SEEDS]

    late = api.compare_all(
        wide_runs, TEST_DATA, methods={"wide": "wide-*"}, against=tmp_path / "for_publication"
    )
    with_the_files = api.compare_all(
        {name: name for name in wide_runs} | teams, TEST_DATA, methods={"wide": "wide-*"}, phase="final"
    )
    expected = with_the_files.method_differences.query("method == 'wide'").reset_index(drop=True)
    assert len(expected) == 12
    pd.testing.assert_frame_equal(late.method_differences, expected)
    assert re.search(r"prauc: wide is better than .*motif-scan", repr(late))


def test_published_scores_without_replicates_give_a_difference_and_no_verdict(tmp_path):
    table = tmp_path / "scores.tsv"
    table.write_text("participant_id\tprauc\tspearman\nteam\t0.1\t0.2\n")
    wide_runs = [f"wide-{seed}" for seed in SEEDS]
    late = api.compare(wide_runs, TOY, methods={"wide": "wide-*"}, against=table, phase="leaderboard")
    row = late.method_differences.iloc[0]
    mean_prauc = np.mean([first_half_prauc(run, "toyFly") for run in wide_runs])
    assert row.difference == oracle.close_to(mean_prauc - 0.1)
    assert np.isnan(row.low)
    assert "prauc: wide has no verdict against team" in repr(late)
