"""The ledger, and what each team is told."""

from dataclasses import replace

import pytest

from consolidation.made_up import AWKWARD_NAMES, DATE, FINAL, baselines, ranks, run, sent, table
from epic_bench.consolidation.history import History
from epic_bench.consolidation.ledger import identical_entries
from epic_bench.consolidation.records import Refusal, Verdict
from epic_bench.consolidation.stored import LedgerLine
from epic_bench.oeb.names import folder_names, slug
from epic_bench.scoring.result import Result

CUT_SHORT = Refusal("worm", "corrupted", ["worm.txt.gz is cut short."], "7" * 64)


@pytest.fixture(scope="module")
def second_week(week, tmp_path_factory):
    """`Team Bob` improves on fly and breaks its worm. `copy` sends `ann`'s values, packed otherwise."""
    folder = tmp_path_factory.mktemp("second")
    copy = replace(sent("copy", "fly", "1"), source={"sha256": "9" * 64})
    scores = [sent("Team Bob", "fly", "6", prauc=0.6), copy, *baselines("fly")]
    verdicts = [
        Verdict("Team Bob", "ok", ["fly"], DATE, refusals=[CUT_SHORT]),
        Verdict("copy", "ok", ["fly"], DATE, skipped={"worm": "It has no worm.txt.gz."}),
    ]
    summary = run(folder, scores, verdicts, assess_dir=week, entry_folders=True)
    (folder / "summary").write_text(summary)
    return folder


def message(folder, name):
    return (folder / "participants" / slug(name) / "message.txt").read_text()


def test_the_ledger_has_every_file_of_the_season(second_week):
    rows = table(second_week, "submissions")
    assert list(rows[0]) == [
        "run",
        "date",
        "participant_id",
        "challenge",
        "sha256",
        "status",
        "phase",
        "prauc",
        "spearman",
        "standing",
        "same_as",
    ]
    assert {(row.pop("date"), row.pop("phase")) for row in rows} == {(DATE, "leaderboard")}
    assert [list(row.values()) for row in rows] == [
        ["1", "Careless Cy", "fly", "", "corrupted", "", "", "no", ""],
        ["1", "Team Bob", "fly", "2" * 64, "ok", "0.3", "0.4", "no", ""],
        ["1", "Team Bob", "worm", "3" * 64, "ok", "0.5", "0.4", "yes", ""],
        ["1", "ann", "fly", "1" * 64, "ok", "0.5", "0.4", "yes", "copy"],
        ["2", "Team Bob", "fly", "6" * 64, "ok", "0.6", "0.4", "yes", ""],
        ["2", "Team Bob", "worm", "7" * 64, "corrupted", "", "", "no", ""],
        ["2", "copy", "fly", "9" * 64, "ok", "0.5", "0.4", "yes", "ann"],
    ]


def test_the_summary_has_the_earlier_score_the_fallen_file_and_the_copy(second_week):
    summary = (second_week / "summary").read_text()
    assert "Team Bob, fly: prauc 0.6000 (was 0.3000)" in summary
    assert "Team Bob (in part): worm: worm.txt.gz is cut short." in summary
    assert "'ann' and 'copy' have identical predictions on fly" in summary
    assert "Warnings" not in summary


def test_only_the_organiser_is_told_of_a_copy(second_week):
    assert "identical" in (second_week / "report/report.html").read_text()
    for page in (
        "for_publication/index.html",
        "participants/copy/report.html",
        "participants/copy/message.txt",
    ):
        text = (second_week / page).read_text()
        assert "identical" not in text
        assert "same as" not in text


def test_a_file_of_an_earlier_release_is_matched_by_its_bytes():
    def line(name, sha256, values_sha256=""):
        return LedgerLine(1, "", name, "ok", "leaderboard", sha256, values_sha256)

    ledger = [
        line("old", "bytes"),
        line("same bytes", "bytes", "values"),
        line("same values", "other bytes", "values"),
        line("unknown", ""),
        line("also unknown", ""),
    ]
    history = History(participants={each.participant_id: Result({}) for each in ledger}, ledger=ledger)
    assert identical_entries(history) == {
        "old": ("same bytes", "same values"),
        "same bytes": ("old", "same values"),
        "same values": ("old", "same bytes"),
    }


def test_a_message_has_the_scores_ranks_reasons_and_history(second_week):
    text = message(second_week, "Team Bob")
    expected_in_order = [
        "results for Team Bob (leaderboard phase, run 2)",
        "Your entry was scored on fly, using the first half of the test positions.",
        "Your earlier scores on worm still stand.",
        "  - worm: worm.txt.gz is cut short.",
        "fly: rank 1 of 3\n  prauc 0.6000 [0.59",
        "was 0.3000",
        "clears the dinucleotide bar",
        "overall: rank 1 of 3",
        "Your files so far (3 accepted):",
        "run 1, 2026-01-01, fly: prauc 0.3000, spearman 0.4000 (leaderboard phase); replaced; SHA-256 2222",
        "run 2, 2026-01-01, worm: refused; SHA-256 7777",
    ]
    positions = [text.index(words) for words in expected_in_order]
    assert positions == sorted(positions)


def test_a_file_that_was_scored_again_in_a_hidden_phase_is_not_called_replaced(week, tmp_path):
    final = tmp_path / "final"
    second_half = sent("Team Bob", "worm", "3", prauc=0.7654, fingerprint=FINAL)
    run(final, [second_half], assess_dir=week, phase="final", rescored=["worm"])
    run(tmp_path / "next", [sent("Team Bob", "fly", "6")], assess_dir=final, entry_folders=True)
    text = message(tmp_path / "next", "Team Bob")
    assert "worm: prauc 0.5000, spearman 0.4000 (leaderboard phase); scored again later" in text
    assert "0.7654" not in text


def test_a_skipped_challenge_is_mentioned_and_is_no_warning(second_week):
    text = message(second_week, "copy")
    assert "Not entered:\n  - worm: It has no worm.txt.gz." in text
    assert "Warning" not in text


def test_a_refused_team_is_told_why_in_its_message_and_on_its_page(week):
    folder = week / "participants" / slug("Careless Cy")
    for name in ("message.txt", "report.html"):
        text = (folder / name).read_text()
        assert "Your entry was refused." in text
        assert "/uploads/cy.zip is cut short." in text


@pytest.mark.parametrize("phase", ["leaderboard", "final"])
def test_a_week_of_refusals_carries_the_season_on(week, tmp_path, phase):
    refused = Verdict("Team Bob", "corrupted", ["worm"], DATE, ["worm: cut short."], refusals=[CUT_SHORT])
    summary = run(tmp_path, [], [refused], assess_dir=week, withdrawn=["ann"], phase=phase)
    assert "0 scored, 1 refused" in summary
    assert "Team Bob was refused:\n  worm: cut short.\nIts earlier scores stand on fly, worm." in summary
    assert "Withdrawn: ann" in summary
    assert ranks(tmp_path, "fly") == [("Team Bob", "1")]
    assert "Team Bob" in (tmp_path / "for_publication/leaderboard.tsv").read_text()
    assert [row["reasons"] for row in table(tmp_path, "entries")] == ["worm: cut short."]
    assert "ann" not in {row["participant_id"] for row in table(tmp_path, "submissions")}
    assert "Your earlier scores on fly and worm still stand." in (tmp_path / "report/message.txt").read_text()
    assert not (tmp_path / "data_model_export.json").exists()


def test_a_lone_entry_that_is_refused_with_no_season_leaves_only_its_message(tmp_path):
    long_reason = "Its log ends in:\n" + "word " * 200 + "the cause."
    summary = run(tmp_path, [], [Verdict("ann", "interrupted", ["fly"], DATE, [long_reason])])
    assert "ann was not scored:\n  Its log ends in:\n  word word" in summary
    assert summary.endswith("the cause.")
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [tmp_path / "report/message.txt"]


def test_names_and_reasons_stay_text(tmp_path):
    markup = "<script>alert(1)</script>"
    verdicts = [Verdict(name, "corrupted", ["fly"], DATE, [f"{markup}\x1b[2J"]) for name in AWKWARD_NAMES]
    run(tmp_path, [], verdicts, entry_folders=True)
    for folder in folder_names(AWKWARD_NAMES).values():
        assert markup not in (tmp_path / "participants" / folder / "report.html").read_text()
        lines = (tmp_path / "participants" / folder / "message.txt").read_text().split("\n")
        assert all(line.isprintable() for line in lines)
    cells = [row["participant_id"] for row in table(tmp_path, "submissions")]
    assert len(set(cells)) == len(AWKWARD_NAMES)
    assert not any(cell.startswith("=") for cell in cells)
