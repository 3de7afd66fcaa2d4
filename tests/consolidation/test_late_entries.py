"""A published folder, and the entries of `compare --against` among its results."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from consolidation.made_up import run, table
from epic_bench import api
from epic_bench.cli import main
from epic_bench.consolidation.records import Score
from epic_bench.errors import InputError
from places import TEST_DATA
from workflow.launching import rows

FLY = TEST_DATA / "toyFly"
ENTRIES = TEST_DATA / "entries"
LATE_NAME = "noisy-net"
LATE_FILE = ENTRIES / "noisy-net/toyFly.txt.gz"
SETTINGS = {"phase": "final", "noise_threshold": 1}
TABLES = ("leaderboard", "differences", "breakdown", "summits")


@dataclass
class Closed:
    """In `folder`, `all` ranked three entries. `deposit` lacks the late one, and has left its outdir."""

    folder: Path
    late_scores: list[Score]

    @property
    def deposit(self):
        return self.folder / "deposit"

    def with_all_files(self, name="leaderboard"):
        """A table of the run that had all three entries' files."""
        return table(self.folder / "all", name)


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("closed")
    entries = {name: ENTRIES / name for name in ("promoter-net", "motif-scan", LATE_NAME)}
    scores = []
    for challenge, compared in api.compare_all(entries, TEST_DATA, baselines=True, **SETTINGS).items():
        for name, result in compared.results.items():
            scores.append(
                Score(name, challenge, result, source={"sha256": "0" * 64}, path=f"/uploads/{name}")
            )
        for name, result in compared.baselines.items():
            scores.append(Score(name, challenge, result, is_baseline=True))
    official_scores = [score for score in scores if score.participant_id != LATE_NAME]
    late_scores = [score for score in scores if score.participant_id == LATE_NAME]
    run(folder / "all", scores, phase="final")
    run(folder / "final", official_scores, phase="final")
    shutil.move(folder / "final/for_publication", folder / "deposit")
    (folder / "empty").mkdir()
    return Closed(folder, late_scores)


def cli(*arguments):
    """Runs the command line in this process."""
    return CliRunner().invoke(main, [str(each) for each in arguments])


def test_the_deposit_has_checksums_a_readme_and_no_path(closed):
    command = ["sha256sum", "-c", "SHA256SUMS"]
    checked = subprocess.run(command, cwd=closed.deposit, capture_output=True, check=True)
    files = [file for file in closed.deposit.rglob("*") if file.is_file()]
    assert len(checked.stdout.splitlines()) == len(files) - 1
    readme = (closed.deposit / "README.md").read_text()
    assert "| `toyFly` | 2 | 1 |" in readme
    assert "positives in each of the 100 blocks" in readme
    for path in ("/uploads", str(closed.folder), str(TEST_DATA)):
        assert [file for file in files if path.encode() in file.read_bytes()] == []


def test_the_deposit_is_an_assess_dir(closed, tmp_path):
    run(tmp_path, closed.late_scores, assess_dir=closed.deposit, phase="final")
    for name in TABLES:
        assert table(tmp_path, name) == closed.with_all_files(name)


def test_a_late_entry_is_placed_as_in_a_run_with_all_the_files(closed, tmp_path, monkeypatch):
    shutil.copytree(ENTRIES / LATE_NAME, tmp_path / LATE_NAME)
    monkeypatch.chdir(tmp_path)
    done = cli(
        "compare", LATE_NAME, "--challenge", TEST_DATA, "--against", closed.deposit, "--report", "report"
    )
    assert done.exit_code == 0, done.output

    placed = table(tmp_path)
    expected = closed.with_all_files()
    late_marks = [row.pop("late") for row in placed]
    assert late_marks == ["yes" if row["participant_id"] == LATE_NAME else "no" for row in expected]
    assert placed == expected
    assert table(tmp_path, "differences") == closed.with_all_files("differences")
    for row in expected:
        if row["participant_id"] == LATE_NAME:
            assert f"noisy-net (late), {row['challenge']}: " in done.output
            assert f"rank {row['rank']} of 3" in done.output
    assert "prauc is really worse than promoter-net" in done.output
    assert ">late</span>" in (tmp_path / "report/report.html").read_text()


def test_python_and_json_have_the_rank_and_the_pairs(closed, tmp_path):
    compared = api.compare({LATE_NAME: LATE_FILE}, FLY, against=closed.deposit, report=tmp_path / "report")
    expected_rows = {(row["challenge"], row["participant_id"]): row for row in closed.with_all_files()}
    expected = expected_rows["toyFly", LATE_NAME]
    found = compared.leaderboard.query("challenge == 'toyFly' and late == 'yes'").iloc[0]
    for column in ("rank", "rank_low", "rank_high"):
        assert found[column] == int(expected[column])
    assert set(compared.pairs["second"]) == {"promoter-net", "motif-scan"}
    assert {row["challenge"] for row in rows(tmp_path / "report/examples.tsv")} == {"toyFly"}

    printed = json.loads(
        cli("compare", LATE_FILE, "--challenge", FLY, "--against", closed.deposit, "--json").stdout
    )
    late_rows = [row for row in printed["leaderboard"] if row["late"] == "yes"]
    assert late_rows[-1]["rank"] == int(expected["rank"])


def test_an_earlier_latecomer_stays_late_and_takes_no_rank_from_yours(closed, tmp_path):
    on_fly_only = [score for score in closed.late_scores if score.challenge == "toyFly"]
    run(tmp_path, on_fly_only, assess_dir=closed.deposit, phase="final", late_names=[LATE_NAME])

    def own_ranks(against):
        board = api.compare({"mine": LATE_FILE}, FLY, against=against, **SETTINGS).leaderboard
        on_fly = board.query("challenge == 'toyFly' and kind == 'participant'").set_index("participant_id")
        return on_fly[["rank", "late"]].T.to_dict()

    among_official = own_ranks(closed.deposit)
    # The latecomer has the same file, so alone among the official entries it has the same place.
    expected = among_official | {LATE_NAME: among_official["mine"]}
    assert own_ranks(tmp_path / "for_publication") == expected
    assert own_ranks(tmp_path / "for_publication/leaderboard.tsv") == expected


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
def test_what_cannot_be_compared_is_refused_before_any_entry_is_read(closed, monkeypatch, changes, message):
    monkeypatch.chdir(closed.folder)
    arguments = {"entries": {"mine": "absent.txt"}, "challenge": FLY, "against": "deposit"} | changes
    with pytest.raises(InputError, match=message):
        api.compare(**arguments)


def test_another_truth_is_refused(closed, tmp_path):
    held_out = api.holdout(FLY, tmp_path)
    with pytest.raises(InputError, match=r"differ in truth \("):
        api.compare({"mine": "absent.txt"}, held_out, against=closed.deposit)


def test_our_own_leaderboard_is_a_table_of_scores(closed):
    against = closed.deposit / "leaderboard.tsv"
    found = api.compare({LATE_NAME: LATE_FILE}, FLY, against=against, **SETTINGS).leaderboard
    found_ranks = found.query("challenge == 'toyFly'")[["participant_id", "rank"]].to_numpy().tolist()
    expected = [row for row in closed.with_all_files() if row["challenge"] == "toyFly" and row["rank"]]
    assert found_ranks == [[row["participant_id"], int(row["rank"])] for row in expected]
    assert found["rank_low"].isna().all()


@pytest.mark.parametrize(
    ("also_lost", "message"),
    [
        pytest.param([], r"lists toyFly/replicates\.json, which it does not have", id="alone"),
        pytest.param(
            ["season.json", "*/inventory.json"], r"lack toyFly/replicates\.json", id="with listings"
        ),
    ],
)
def test_nobody_comes_first_because_the_rivals_replicates_are_gone(closed, tmp_path, also_lost, message):
    run(tmp_path, closed.late_scores, phase="final")
    deposit = tmp_path / "for_publication"
    for pattern in ["toyFly/replicates.json", *also_lost]:
        for file in deposit.glob(pattern):
            file.unlink()
    with pytest.raises(InputError, match=message):
        api.compare({"late": LATE_FILE}, FLY, against=deposit)


def test_a_deposit_must_be_unpacked(closed, tmp_path):
    archive = shutil.make_archive(tmp_path / "benchmark", "gztar", closed.deposit)
    with pytest.raises(InputError, match="is an archive"):
        api.compare({LATE_NAME: LATE_FILE}, FLY, against=archive)
