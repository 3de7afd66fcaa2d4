"""A published folder, and late entries among its results or a table's."""

import contextlib
import json
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from consolidation.made_up import run, table
from epic_bench import api
from epic_bench.cli import main
from epic_bench.consolidation.records import Score
from epic_bench.errors import InputError
from places import TEST_DATA
from workflow.launching import rows

FLY, ENTRIES = TEST_DATA / "toyFly", TEST_DATA / "entries"
LATE = {"noisy-net": ENTRIES / "noisy-net/toyFly.txt.gz"}
SETTINGS = {"phase": "final", "noise_threshold": 1}


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    """`all` ranked three entries. `deposit` has two of them, and was moved away from its outdir."""
    folder = tmp_path_factory.mktemp("season")
    names = ("promoter-net", "motif-scan", "noisy-net")
    compared = api.compare_all(
        {name: ENTRIES / name for name in names}, TEST_DATA, baselines=True, **SETTINGS
    )
    scores = [
        Score(name, challenge, result, is_baseline, {"sha256": "0" * 64}, f"/uploads/{name}")
        for challenge, each in compared.items()
        for is_baseline, results in ((False, each.results), (True, each.baselines))
        for name, result in results.items()
    ]
    run(folder / "all", scores, phase="final")
    run(folder / "closed", [score for score in scores if score.participant_id not in LATE], phase="final")
    shutil.move(folder / "closed/for_publication", folder / "deposit")
    (folder / "empty").mkdir()
    return folder, [score for score in scores if score.participant_id in LATE]


def test_the_deposit_has_checksums_a_readme_and_no_path(season):
    deposit = season[0] / "deposit"
    checked = subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=deposit, capture_output=True, check=True)
    files = [file for file in deposit.rglob("*") if file.is_file()]
    assert len(checked.stdout.splitlines()) == len(files) - 1
    assert "| `toyFly` | 2 | 1 |" in (deposit / "README.md").read_text()
    for path in ("/uploads", str(season[0]), str(TEST_DATA)):
        assert [file for file in files if path.encode() in file.read_bytes()] == []


def test_the_deposit_is_an_assess_dir(season, tmp_path):
    folder, late = season
    run(tmp_path, late, assess_dir=folder / "deposit", phase="final")
    for name in ("leaderboard", "differences", "breakdown", "summits"):
        assert table(tmp_path, name) == table(folder / "all", name)


def test_a_late_entry_is_placed_as_in_a_run_with_all_the_files(season, tmp_path):
    folder, _ = season
    shutil.copytree(ENTRIES / "noisy-net", tmp_path / "noisy-net")
    with contextlib.chdir(tmp_path):
        options = ["--challenge", TEST_DATA, "--against", folder / "deposit", "--report", "report"]
        printed = CliRunner().invoke(main, ["compare", "noisy-net", *map(str, options)])
    assert printed.exit_code == 0, printed.output
    placed, expected = table(tmp_path), table(folder / "all")
    assert [row.pop("late") == "yes" for row in placed] == [row["participant_id"] in LATE for row in expected]
    assert (placed, table(tmp_path, "differences")) == (expected, table(folder / "all", "differences"))
    for row in (row for row in expected if row["participant_id"] in LATE):
        assert f"noisy-net (late), {row['challenge']}: " in printed.output
        assert f"rank {row['rank']} of 3" in printed.output
    assert "prauc is really worse than promoter-net" in printed.output
    assert '"tag new">late<' in (tmp_path / "report/report.html").read_text()


def test_python_and_json_have_the_rank_and_the_pairs(season, tmp_path):
    folder, _ = season
    compared = api.compare(LATE, FLY, against=folder / "deposit", report=tmp_path / "report")
    (mine,) = (r for r in table(folder / "all") if (r["challenge"], r["participant_id"]) == ("toyFly", *LATE))
    found = compared.leaderboard.query("challenge == 'toyFly' and late == 'yes'").iloc[0]
    assert [found[key] for key in ("rank", "rank_low", "rank_high")] == [
        int(mine[key]) for key in ("rank", "rank_low", "rank_high")
    ]
    assert set(compared.pairs["second"]) == {"promoter-net", "motif-scan"}
    assert {row["challenge"] for row in rows(tmp_path / "report/examples.tsv")} == {"toyFly"}
    options = [*LATE.values(), "--challenge", FLY, "--against", folder / "deposit", "--json"]
    printed = json.loads(CliRunner().invoke(main, ["compare", *map(str, options)]).stdout)
    assert [r["rank"] for r in printed["leaderboard"] if r["late"] == "yes"][-1] == int(mine["rank"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"phase": "leaderboard"}, r"differ in phase \(leaderboard against final\)"),
        ({"noise_threshold": 0}, r"differ in noise_threshold \(0.* against 1"),
        ({"entries": {"motif-scan": "absent.txt"}}, "'motif-scan' is among the published entries"),
        ({"against": "."}, "no results.* its subfolder"),
        ({"analyse": True, "report": "late"}, "published entries have none"),
        ({"against": "empty"}, "has no entry to be ranked among"),
        ({"against": "gone"}, "gone is missing"),
        ({"report": "deposit/late"}, "would change the published results"),
        ({"against": "deposit/leaderboard.tsv", "report": "deposit"}, "would change the published results"),
        ({"against": "deposit/leaderboard.tsv"}, "does not say which half"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_any_entry_is_read(season, monkeypatch, changes, message):
    monkeypatch.chdir(season[0])
    with pytest.raises(InputError, match=message):
        api.compare(**{"entries": {"mine": "absent.txt"}, "challenge": FLY, "against": "deposit"} | changes)


def test_another_truth_is_refused(season, tmp_path):
    held = api.holdout(FLY, tmp_path)
    with pytest.raises(InputError, match=r"differ in truth \("):
        api.compare({"mine": "absent.txt"}, held, against=season[0] / "deposit")


@pytest.mark.parametrize(
    "text",
    [
        "participant_id\tprauc\tspearman\nbest\t0.99\t0.9\nworst\t0.001\t-0.5\n",
        "Results;;;\r\nSpearman;Participant ID;PRAUC;Challenge\r\n"
        "0,9;best;0,99;toyfly\r\n\r\n-0,5;worst;1e-3;toyFly-Heart\r\n",
        "species,participant_id,prauc,spearman\ntoyFly,best,.99,.9\ntoyFly,baseline:hexamer,.9,.9\n"
        "toyFly,worst,0,0\n",
    ],
)
def test_a_table_gives_a_rank_without_a_range(tmp_path, text):
    (tmp_path / "scores.tsv").write_text(text)
    options = [*LATE.values(), "--challenge", FLY, "--against", tmp_path / "scores.tsv", "--phase", "final"]
    printed = CliRunner().invoke(main, ["compare", *map(str, options)]).output
    assert printed.endswith(
        "; rank 2 of 3\n  The published scores have no intervals, so the ranks have no ranges.\n"
    )


def test_our_own_leaderboard_is_such_a_table(season):
    found = api.compare(LATE, FLY, against=season[0] / "deposit/leaderboard.tsv", **SETTINGS).leaderboard
    expected = [row for row in table(season[0] / "all") if row["challenge"] == "toyFly" and row["rank"]]
    assert found.query("challenge == 'toyFly'")[["participant_id", "rank"]].to_numpy().tolist() == [
        [row["participant_id"], int(row["rank"])] for row in expected
    ]
    assert found["rank_low"].isna().all()


def test_a_challenge_that_was_not_entered_is_named(tmp_path):
    (scores := tmp_path / "scores.csv").write_text(
        "participant_id,prauc,spearman,challenge\na,0.2,0.5,toyFly\na,0.2,0.5,toyFly2\n"
    )
    options = [*LATE.values(), "--challenge", FLY, "--against", scores, "--phase", "final"]
    printed = CliRunner().invoke(main, ["compare", *map(str, options)]).output
    assert "rank 2 of 2, having entered 1 of 2 challenges (not toyFly2)" in printed


def test_a_tables_other_species_is_not_taken_for_this_one(tmp_path):
    (scores := tmp_path / "scores.csv").write_text("participant_id,prauc,spearman,challenge_id\na,0,0,moth\n")
    with pytest.raises(InputError, match="are for moth, not toyFly"):
        api.compare(LATE, FLY, against=scores, phase="final")


def test_nobody_comes_first_because_the_rivals_replicates_are_gone(season, tmp_path):
    run(tmp_path, season[1], phase="final")
    (tmp_path / "for_publication/toyFly/replicates.json").unlink()
    with pytest.raises(InputError, match=r"lists toyFly/replicates\.json, which it does not have"):
        api.compare({"late": LATE["noisy-net"]}, FLY, against=tmp_path / "for_publication")


def test_a_deposit_must_be_unpacked(season, tmp_path):
    archive = shutil.make_archive(tmp_path / "benchmark", "gztar", season[0] / "deposit")
    with pytest.raises(InputError, match="is an archive"):
        api.compare(LATE, FLY, against=archive)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,28.3,0.5,toyFly", "line 2: prauc is '28.3', but must be a number from -1 to 1"),
        ("a,0.2,nan,toyFly", "spearman is 'nan'"),
        ("a,0.2,0.5,toyFly\na,0.1,0.5,toyFly", "line 3: keep one row for 'a'"),
        ("a,0.2,0.5,toyFly\nTotal,0.2,0.5,toyFly", "line 3: 'Total' looks like a summary"),
        (
            "a,0.2,0.5,toyFly\nb,0.4,0.1,toyFly\nAVERAGE:,0.3,0.3,toyFly",
            "line 4: 'AVERAGE:' looks like a summary",
        ),
        ("a,0.2,0.5,toyFly\na,0.2,0.5,Mean", "line 3: 'Mean' looks like a summary"),
        ("a,0.2,0.5,", "needs a participant_id and, among several species, a challenge"),
        ("a,0.2,0.5,../up", "is no challenge's id"),
        ("a,0.2,0.5,toyFly\nb,0.2,0.5,toy_Fly", "has both toy_Fly and toyFly, with no team in common"),
        ("a,0.2,0.5,moth", "are for moth, not toyFly"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, rows, message):
    (tmp_path / "scores.csv").write_text(f"participant_id,prauc,spearman,challenge\n{rows}\n")
    with pytest.raises(InputError, match=message):
        api.compare(LATE, FLY, against=tmp_path / "scores.csv", phase="final")
