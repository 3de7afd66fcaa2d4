from dataclasses import replace

import pytest

from consolidation.made_up import diagnosed, result, table
from epic_bench.report.tables import breakdown_rows, summit_rows, write_tables
from epic_bench.scoring.result import METRICS
from report.reports import examples, made_run


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, warned = tmp_path_factory.mktemp("tables"), diagnosed(0.3, 0.4, warnings=["Strands\tswapped."])
    challenges = {"fly": {"=a": warned, "old": result(0.1, 0.5)}, "worm": {"=a": warned}}
    run = made_run(challenges, {"chance": result(0.0003, 0)}, new=["=a"])
    entries = [replace(run.entries[0], warnings=["Too many decimals."])]
    write_tables(folder / "report", replace(run, entries=entries, examples={"=a": examples()}))
    return folder


def cells(folder, name):
    return [list(row.values()) for row in table(folder, name)]


def test_groups_have_their_chance_level_and_an_interval_or_a_reason(written):
    rows = {row["group"]: list(row.values())[-6:-1] for row in table(written, "breakdown")}
    assert rows["promoter"] == ["0.02", "30.0", "0.57", "0.63", ""]
    assert rows["'=<b>"] == ["0.0", "", "", "", "It has no positives."]


def test_undefined_metrics_are_as_in_epics_scorer():
    rows = {row["group"]: row for row in breakdown_rows("fly", {"a": diagnosed(0.3, 0.4)}, {})}
    assert [rows["chrI"][metric] for metric in METRICS] == [0, 0, None, 0]
    assert [rows["=<b>"][metric] for metric in METRICS] == [0, 0, None, 0]


def test_summits_that_were_not_computed_are_empty(written):
    assert list(table(written, "summits")[0])[:6] == [
        *("challenge", "participant_id", "kind"),
        *("loci", "exact", "within_5"),
    ]
    assert cells(written, "summits")[:3] == [
        ["fly", "'=a", "participant", "200", "0.4", "0.5", "0.01", "0.11"],
        ["fly", "old", "participant", "", "", "", "", ""],
        ["fly", "baseline:chance", "baseline", "", "", "", "", ""],
    ]


@pytest.mark.parametrize(("name", "rows"), [("breakdown", breakdown_rows), ("summits", summit_rows)])
def test_rows_for_python_have_the_files_columns_and_names_as_given(written, name, rows):
    given = rows("fly", {"=a": diagnosed(0.3, 0.4)}, {})
    assert {(tuple(row), row["participant_id"]) for row in given} == {(tuple(table(written, name)[0]), "=a")}


def test_an_entry_has_the_warnings_of_its_validation_and_of_its_scoring(written):
    assert table(written, "entries")[0]["warnings"] == "Too many decimals. | fly, worm: Strands swapped."


def test_skipped_challenges_differences_and_examples(written):
    assert [row["challenges_skipped"] for row in table(written)[:2]] == ["", "worm"]
    row = cells(written, "differences")[1]
    assert row[:6] == ["fly", "'=a", "participant", "old", "participant", "spearman"]
    assert list(map(float, row[6:])) == pytest.approx([-0.1] * 3)
    assert cells(written, "examples")[1] == [
        "fly",
        "'=a",
        "false call",
        "chrI",
        "1004",
        "-",
        "0.0",
        "0.9",
        "1",
        "",
    ]
