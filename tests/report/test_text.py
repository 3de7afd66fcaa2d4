"""Names and numbers as tables, pages and the log show them."""

import itertools

import pytest

from consolidation.made_up import result
from epic_bench.report.summary import summarise
from epic_bench.report.text import cell, column_decimals, listed, number, own_score
from report.reports import made_run

RIGHT_TO_LEFT_OVERRIDE = "\u202e"
AWKWARD_PIECES = ["=", "'", "\\", "t", "\t", " ", "x20", "\n", "-", RIGHT_TO_LEFT_OVERRIDE, "baseline:"]


def test_cells_are_distinct_single_lines_that_no_spreadsheet_runs():
    names = set()
    for length in (1, 2, 3):
        names |= {"".join(pieces) for pieces in itertools.product(AWKWARD_PIECES, repeat=length)}
    cells = {cell(name) for name in names}
    assert len(cells) == len(names)
    for shown in cells:
        assert shown.isprintable()
        assert shown == shown.strip()
        assert not shown.startswith(("=", "+", "-", "@", "baseline:"))


@pytest.mark.parametrize("name", ["007", "Zoë 模型", "a-b=c", "$(x)"])
def test_ordinary_names_are_left_alone(name):
    assert cell(name) == name


@pytest.mark.parametrize(
    ("names", "expected"),
    [("a", "a"), ("ab", "a and b"), ("abc", "a, b and c"), ("abcdefg", "a, b, c, d, e and 2 more")],
)
def test_a_long_list_of_names_is_cut_short(names, expected):
    assert listed(list(names)) == expected


@pytest.mark.parametrize(
    ("score", "expected"), [(0.28314, "0.2831"), (0.0002634, "0.000263"), (0, "0.0000"), (-0.5, "-0.5000")]
)
def test_scores_near_chance_keep_three_digits(score, expected):
    assert number(score) == expected


@pytest.mark.parametrize(
    ("score", "expected"), [(-1.372149, "-1.3721"), (0.99999, "0.99999"), (float("-inf"), "not listed")]
)
def test_an_authors_score_has_five_digits(score, expected):
    assert own_score(score) == expected


def test_scores_that_earn_different_ranks_look_different():
    results = {"good": result(0.30000021, 0.4), "almost": result(0.30000012, 0.4)}
    run = made_run({"fly": results}, new=results)
    assert column_decimals(run.boards[0]) == {"prauc": 7, "spearman": 4, "rocauc": 4, "pearson": 4}
    summary = summarise(run)
    assert "prauc 0.3000002 [" in summary
    assert "prauc 0.3000001 [" in summary
