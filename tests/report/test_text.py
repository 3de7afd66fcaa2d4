import itertools

import pytest

from consolidation.made_up import result
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.report.summary import summarise
from epic_bench.report.text import cell, column_decimals, number


def test_cells_are_distinct_single_lines_that_no_spreadsheet_runs():
    pieces = ["=", "'", "\\", "t", "\t", " ", "x20", "\n", "-", "\u202e", "baseline:"]
    names = ["".join(parts) for length in (1, 2, 3) for parts in itertools.product(pieces, repeat=length)]
    cells = [cell(name) for name in names]
    assert len(set(cells)) == len(set(names))
    assert all(each.isprintable() and each == each.strip() for each in cells)
    assert not any(each.startswith(("=", "+", "-", "@", "baseline:")) for each in cells)


@pytest.mark.parametrize("name", ["007", "Zoë 模型", "a-b=c", "$(x)"])
def test_ordinary_names_are_left_alone(name):
    assert cell(name) == name


def test_scores_near_chance_keep_three_digits():
    assert [number(value) for value in (0.28314, 0.0002634, 0, -0.5)] == [
        "0.2831",
        "0.000263",
        "0.0000",
        "-0.5000",
    ]


def test_scores_that_earn_different_ranks_look_different():
    results = {"good": result(0.30000021, 0.4), "almost": result(0.30000012, 0.4)}
    board = challenge_board("fly", results, {}, new=results)
    assert column_decimals(board) == {"prauc": 7, "spearman": 4, "rocauc": 4, "pearson": 4}
    entries = [EntryOutcome(name, "ok") for name in results]
    summary = summarise(Run("final", entries, [board], overall_board([board]), []))
    assert "prauc 0.3000002 [" in summary
    assert "prauc 0.3000001 [" in summary
