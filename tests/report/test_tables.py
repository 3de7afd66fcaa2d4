from dataclasses import replace

import pytest

from consolidation.made_up import diagnosed, result, table
from epic_bench.report.tables import breakdown_rows, summit_rows, write_tables
from epic_bench.scoring.result import METRICS
from report.reports import examples, made_run


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The tables of a run in which `=a` entered two challenges, beside the earlier `old` on one."""
    folder = tmp_path_factory.mktemp("tables")
    warned = diagnosed(0.3, 0.4, warnings=["Strands\tswapped."])
    challenges = {"fly": {"=a": warned, "old": result(0.1, 0.5)}, "worm": {"=a": warned}}
    run = made_run(challenges, {"chance": result(0.0003, 0)}, new=["=a"])
    entries = [replace(run.entries[0], warnings=["Too many decimals."])]
    write_tables(folder / "report", replace(run, entries=entries, examples={"=a": examples()}))
    return folder


def cells(folder, name):
    return [list(row.values()) for row in table(folder, name)]


def test_groups_have_their_chance_level_and_an_interval_or_a_reason(written):
    columns = ("chance", "enrichment", "prauc_low", "prauc_high", "no_interval")
    rows = {row["group"]: [row[column] for column in columns] for row in table(written, "breakdown")}
    assert rows["promoter"] == ["0.02", "30.0", "0.57", "0.63", ""]
    assert rows["'=<b>"] == ["0.0", "", "", "", "It has no positives."]


def test_undefined_metrics_are_as_in_epics_scorer():
    rows = {row["group"]: row for row in breakdown_rows("fly", {"a": diagnosed(0.3, 0.4)}, {})}
    assert [rows["chrI"][metric] for metric in METRICS] == [0, 0, None, 0]
    assert [rows["=<b>"][metric] for metric in METRICS] == [0, 0, None, 0]


def test_summits_that_were_not_computed_are_empty(written):
    columns = list(table(written, "summits")[0])
    assert columns[:6] == ["challenge", "participant_id", "kind", "loci", "exact", "within_5"]
    assert cells(written, "summits")[:3] == [
        ["fly", "'=a", "participant", "200", "0.4", "0.5", "0.01", "0.11"],
        ["fly", "old", "participant", "", "", "", "", ""],
        ["fly", "baseline:chance", "baseline", "", "", "", "", ""],
    ]


@pytest.mark.parametrize(("name", "rows"), [("breakdown", breakdown_rows), ("summits", summit_rows)])
def test_rows_for_python_have_the_files_columns_and_names_as_given(written, name, rows):
    given = rows("fly", {"=a": diagnosed(0.3, 0.4)}, {})
    assert {tuple(row) for row in given} == {tuple(table(written, name)[0])}
    assert {row["participant_id"] for row in given} == {"=a"}


def test_an_entry_has_the_warnings_of_its_validation_and_of_its_scoring(written):
    assert table(written, "entries")[0]["warnings"] == "Too many decimals. | fly, worm: Strands swapped."


def test_the_overall_rows_name_the_skipped_challenges(written):
    assert [row["challenges_skipped"] for row in table(written)[:2]] == ["", "worm"]


def test_a_difference_has_its_pair_and_its_interval(written):
    *pair, difference, low, high = cells(written, "differences")[1]
    assert pair == ["fly", "'=a", "participant", "old", "participant", "spearman"]
    assert [float(difference), float(low), float(high)] == pytest.approx([-0.1, -0.1, -0.1])


def test_an_example_counts_its_position_from_1(written):
    false_call = cells(written, "examples")[1]
    assert false_call == ["fly", "'=a", "false call", "chrI", "1004", "-", "0.0", "0.9", "1", ""]
