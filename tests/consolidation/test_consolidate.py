"""A run's files, and chains of runs."""

import re
import shutil
from dataclasses import asdict, replace

import msgspec
import numpy as np
import pytest

from consolidation.made_up import (
    DATE,
    FINAL,
    FINGERPRINT,
    baselines,
    diagnosed,
    load,
    ranks,
    result,
    run,
    sent,
    table,
)
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.evaluation.analysis import Analysis
from epic_bench.scoring.result import Result
from published_schemas import read_json

A = Score("a", "fly", result(0.5, 0.4, seed=1), source={"sha256": "a" * 64})
B = Score("b", "fly", result(0.3, 0.2, seed=2, warnings=["Strands look swapped."]))
C = Score("c", "fly", result(0.4, 0.3, seed=3))
WORM = Score("a", "worm", result(1 / 3, 0.0))


def inline(plot):
    return plot["datalink"]["inline_data"]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """Three runs, each reading the one before. Only the first has baselines and the second challenge."""
    folder = tmp_path_factory.mktemp("chain")
    run(folder / "1", [A, WORM, *baselines("fly")])
    run(folder / "2", [C], assess_dir=folder / "1")
    summary = run(folder / "3", [B], assess_dir=folder / "2")
    (folder / "summary").write_text(summary)
    return folder


def test_a_chain_carries_every_participant_challenge_and_baseline(chain):
    last = chain / "3"
    assert ranks(last, "fly")[:4] == [("a", "1"), ("c", "2"), ("b", "3"), ("baseline:hexamer", "")]
    assert ranks(last, "overall") == [("a", "1"), ("c", "2"), ("b", "3")]
    for file in ("worm/worm.json", "worm/replicates.json"):
        assert (last / file).read_bytes() == (chain / "1" / file).read_bytes()
    assert load(last / "Manifest.json") == [{"id": "fly", "participants": ["b", "a", "c"]}]
    stored = load(last / "fly/replicates.json")
    assert msgspec.convert(stored["participants"]["a"], Result) == A.result
    assert list(stored["baselines"]) == ["chance", "dinucleotide", "hexamer"]


def test_the_aggregations_hold_all_four_metrics_with_the_headline_last(chain):
    *bars, headline = map(inline, load(chain / "3/fly/fly.json"))
    first_values = {
        bar["visualization"]["metric"]: bar["challenge_participants"][0]["metric_value"] for bar in bars
    }
    assert first_values == {"rocauc": 0.75, "pearson": 0.2}
    assert headline["visualization"]["x_axis"] == "prauc"
    assert headline["visualization"]["y_axis"] == "spearman"
    rows = headline["challenge_participants"]
    points = [(row["participant_id"], row["metric_x"], row["metric_y"]) for row in rows]
    assert points == [("a", 0.5, 0.4), ("b", 0.3, 0.2), ("c", 0.4, 0.3)]
    assert rows[0]["stderr_x"] == pytest.approx(0.001, rel=0.1)


def test_the_table_has_full_precision_intervals_and_verdicts(chain):
    rows = {(row["challenge"], row["participant_id"]): row for row in table(chain / "3")}
    assert float(rows["worm", "a"]["prauc"]) == 1 / 3
    assert rows["fly", "baseline:dinucleotide"]["kind"] == "baseline"
    row = rows["fly", "c"]
    replicates = np.sort(C.result.replicates["spearman"])
    assert replicates[24] <= float(row["spearman_low"]) <= replicates[25]
    assert replicates[974] <= float(row["spearman_high"]) <= replicates[975]
    expected = {"rank_low": "2", "rank_high": "2", "versus_leader": "behind", "clears_bar": "yes"}
    assert {column: row[column] for column in expected} == expected


def test_the_tables_classes_are_oebs(chain, shared):
    cases = load(shared / "openebench/own/classification_vectors.json")
    (case,) = (each for each in cases if each["name"] == "three")
    rows = [row for row in table(chain / "3") if row["challenge"] == "fly" and row["rank"]]
    for method in ("squares", "diagonals", "clusters"):
        assert {row["participant_id"]: int(row[method]) for row in rows} == case[method]


def test_the_breakdown_has_each_group(chain):
    strand, contig = [list(row.values()) for row in table(chain / "3", "breakdown")[:2]]
    assert strand[:7] == ["fly", "a", "participant", "strand", "plus", "500000", "140"]
    assert strand[7:] == ["0.5", "0.4", "0.75", "0.2", "0.00028", str(0.5 / 0.00028), "", "", "", ""]
    assert contig[3:] == ["contig", "chrI", "9", "0", "0.0", "0.0", "", "0.0", "0.0", "", "", "", "", ""]


def test_the_provenance_says_what_the_results_were_made_from(chain):
    provenance = load(chain / "1/report/provenance.json")
    assert provenance["run"]["nextflow"] == "25.04.6"
    assert provenance["software"]["numpy"] == np.__version__
    assert provenance["fingerprints"]["fly"] == asdict(FINGERPRINT)
    assert provenance["sources"][0]["source"] == {"sha256": "a" * 64}


def test_the_summary_has_the_scores_ranks_and_warnings(chain):
    summary = (chain / "summary").read_text()
    assert "fly: prauc 0.3000 [0.29" in summary
    assert "rank 3 of 3; really below the leader on both metrics; clears the dinucleotide bar" in summary
    assert "overall: rank 3 of 3, having entered 1 of 2 challenges" in summary
    assert "b: fly: Strands look swapped." in summary


def test_the_order_of_submission_changes_no_byte_of_the_results(chain, tmp_path):
    run(tmp_path, [*baselines("fly"), C, WORM, B, A])
    for file in ("report/leaderboard.tsv", "report/breakdown.tsv", "fly/fly.json", "fly/replicates.json"):
        assert (tmp_path / file).read_bytes() == (chain / "3" / file).read_bytes()


def test_a_repeated_run_gives_the_same_bytes_and_leaves_assess_dir_alone(chain, tmp_path):
    before = contents(chain / "2")
    run(tmp_path, [B], assess_dir=chain / "2")
    assert contents(tmp_path) == contents(chain / "3")
    assert contents(chain / "2") == before


def test_a_resubmission_replaces_its_row_and_a_refusal_does_not(chain, tmp_path):
    scores = [replace(B, result=result(0.9, 0.9)), replace(A, result=result(0.01, 0.01))]
    refused = [
        Verdict("a", "interrupted", ["fly", "worm"], DATE, ["The Predictor\nstopped."]),
        Verdict("A", "missing", [], DATE, ["No such file."]),
    ]
    summary = run(tmp_path, scores, refused, assess_dir=chain / "3", entry_folders=True)

    assert ranks(tmp_path, "fly")[:4] == [("b", "1"), ("a", "2"), ("c", "3"), ("baseline:hexamer", "")]
    assert "a (not scored, earlier scores stand): The Predictor stopped." in summary
    assert "b, fly: prauc 0.9000 (was 0.3000), spearman 0.9000 (was 0.2000)" in summary
    assert [list(row.values()) for row in table(tmp_path, "entries")] == [
        ["A", "missing", "No such file.", "", ""],
        ["a", "interrupted", "The Predictor stopped.", "", "fly worm"],
        ["b", "ok", "", "", ""],
    ]
    export = load(tmp_path / "data_model_export.json")
    assert {dataset["participant_id"] for dataset in export if "participant_id" in dataset} == {"b"}
    datasets_by_status = {}
    for folder in (tmp_path / "participants").iterdir():
        status = load(folder / "validation_result.json")["datalink"]["status"]
        datasets_by_status[status] = sorted(file.stem for file in folder.glob("*.json"))
    assert datasets_by_status == {
        "ok": ["assessment_results", "data_model_export", "validation_result"],
        "interrupted": ["validation_result"],
        "missing": ["validation_result"],
    }


def test_results_of_an_unknown_phase_are_carried_on_but_not_ranked_or_published(chain, tmp_path):
    earlier = tmp_path / "earlier"
    earlier.mkdir()
    shutil.copy(chain / "2/fly/fly.json", earlier)
    out = tmp_path / "out"
    run(out, [B], assess_dir=earlier)
    assert ranks(out, "fly") == [("b", "1"), ("a", ""), ("c", "")]
    assert ranks(out, "overall") == [("b", "1")]
    assert "phase unknown" in (out / "report/report.html").read_text()
    assert load(out / "fly/fly.json") == load(chain / "3/fly/fly.json")
    for file in ("for_publication/leaderboard.tsv", "data_model_export.json"):
        words = re.findall(r"\w+", (out / file).read_text())
        assert {"a", "c"}.isdisjoint(words)

    run(tmp_path / "alone", [], assess_dir=earlier)
    run(tmp_path / "again", [], assess_dir=tmp_path / "alone")
    assert ranks(tmp_path / "again", "fly") == [("a", "1"), ("c", "2")]


def test_every_document_fits_its_published_schema(tmp_path):
    score = replace(sent("a", "fly", "1"), result=diagnosed(0.3, 0.4))
    metrics = {"prauc": 0.3, "spearman": 0.4}
    analysis = Analysis(["a"], views={"official": {"a": metrics}}, consensus=metrics)
    run(tmp_path, [score, *baselines("fly")], entry_folders=True, analyses={"fly": analysis})
    files = list(tmp_path.rglob("*.json"))
    assert len({file.name for file in files}) == 12
    for file in files:
        schema = "aggregations" if file.stem == "fly" else file.stem.lower().replace("-", "_")
        read_json(file, schema)


def test_a_challenge_of_another_phase_does_not_count_overall(chain, tmp_path):
    final = Score("z", "yeast", result(0.1, 0.1, fingerprint=FINAL))
    summary = run(tmp_path, [final], assess_dir=chain / "3/worm", phase="final")
    assert ranks(tmp_path, "overall") == [("z", "1")]
    assert ranks(tmp_path, "worm") == [("a", "1")]
    assert "worm was scored in the leaderboard phase" in summary


def test_names_that_differ_only_in_case_are_pointed_out(week, tmp_path):
    summary = run(tmp_path, [sent("Ann", "fly", "4")], assess_dir=week)
    assert "'Ann', 'ann' differ only in letter case" in summary


def test_the_summary_starts_with_the_winner_and_names_ties(tmp_path):
    results = {"a": result(0.2, 0.3), "b": result(0.3, 0.2), "winner": result(0.5, 0.5)}
    summary = run(tmp_path, [Score(name, "fly", each) for name, each in results.items()])
    assert summary.splitlines()[1] == "winner"
    assert re.findall(r"; ((?:joint )?rank \d)", summary) == ["rank 1", "joint rank 2", "joint rank 2"]


def test_the_summary_of_many_entries_is_bounded(tmp_path):
    scored = Result({"prauc": 0.1, "spearman": 0.1}, warnings=["odd " * 999])
    scores = [Score(f"one name that is too long {number}", "fly", scored) for number in range(12)]
    refused = [Verdict(f"bad {number}", "corrupted", ["fly"], DATE, ["cut gzip"]) for number in range(48)]
    summary = run(tmp_path, scores, refused)
    assert "12 scored, 48 refused" in summary
    assert "and 38 more" in summary
    assert len(summary.splitlines()) < 45
    assert max(map(len, summary.splitlines())) < 510
    assert "cuts names to 22 characters" in summary
