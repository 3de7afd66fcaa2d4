"""`scores.tex`: a paper's table of methods or entries by species, which needs only the package booktabs.

LaTeX neither wraps nor breaks a table, and whatever passes the page's edge is lost from the PDF. So the table
is cut into panels of a few species and methods, which fit the narrow page of the class `article`. They stand
one below the other, and go on in a further `table` when a page is full.

A board is one challenge's methods, and a method's runs are entries that were trained with different seeds.
With `of_methods` the user named methods. Without it, every method on a board is a single entry.
"""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.methods import Method, MethodBoard
from epic_bench.report.tex_text import tex_text
from epic_bench.scoring.intervals import interval
from epic_bench.scoring.result import RANKING_METRICS
from epic_bench.storage.outputs import write_text
from epic_bench.wording.score_table import PARTS

T = TypeVar("T")

# A score is rounded to show so many significant digits of its interval's width. More would be noise.
_WIDTH_DIGITS = 2
# The significant digits of a score that has no interval.
_LONE_DIGITS = 3
_MOST_DECIMALS = 7
# What fits the text of the class `article`, which is 345 by 550 points.
_MOST_COLUMNS = 3
_MOST_ROWS = 40
_MOST_SCORES_IN_A_COLUMN = 18
# A name with more characters gets a row of its own.
_LONGEST_NAME_BESIDE_SCORES = 21


class _Score(NamedTuple):
    """A table's cell. The ends of its interval are NaN if it has none."""

    value: float
    low: float = math.nan
    high: float = math.nan


# A row's method: its kind (own, published or baseline) and its name.
_RowKey = tuple[str, str]
_Column = dict[_RowKey, _Score]


def _decimals(size: float, digits: int) -> int:
    """How many decimals show `digits` significant digits of `size`, from 1 to `_MOST_DECIMALS`."""
    if size == 0:
        return digits
    leading_zeros = -math.floor(math.log10(size)) - 1
    return min(max(leading_zeros + digits, 1), _MOST_DECIMALS)


def _score_cells(score: _Score | None) -> tuple[str, str]:
    """A score and its interval as two LaTeX cells, rounded to the digits that the interval supports.

    A missing score is a dash, and a missing interval an empty cell.
    """
    if score is None:
        return "--", ""
    if score.high > score.low:
        style = f"z.{_decimals(score.high - score.low, _WIDTH_DIGITS)}f"
    else:
        style = f"z.{_decimals(abs(score.value), _LONE_DIGITS)}f"
    if math.isnan(score.low):
        return f"${score.value:{style}}$", ""
    return f"${score.value:{style}}$", rf"{{\scriptsize $[{score.low:{style}}, {score.high:{style}}]$}}"


def _score(method: Method, metric: str, of_methods: bool) -> _Score:
    """A method's mean score, with its 95% interval if it has one.

    With `of_methods` the interval is Student's t over seeds and blocks of the genome. Otherwise it is the
    bootstrap's percentile interval, which the report's page shows for entries too.
    """
    if method.why_no_interval:
        return _Score(method.mean(metric))
    if of_methods:
        mean = method.estimate(metric)
        return _Score(mean.value, mean.low, mean.high)
    low, high = interval(method.mean_replicates(metric).tolist())
    return _Score(method.mean(metric), low, high)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _spanning_row(text: str, column_count: int) -> str:
    return _row([rf"\multicolumn{{{column_count}}}{{l}}{{{text}}}"])


def _in_groups(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _pages(panels: Sequence[list[str]]) -> list[list[str]]:
    """The panels' lines, with as many whole panels on each page as fit there."""
    pages = [list(panels[0])]
    for panel in panels[1:]:
        # Each row of a table ends in two backslashes.
        row_count = sum(r"\\" in line for line in (*pages[-1], *panel))
        if row_count <= _MOST_ROWS:
            pages[-1] += [r"\par\medskip", *panel]
        else:
            pages.append(list(panel))
    return pages


class _ScoreTable:
    """The lines of the table. Each interval stands below its score, which keeps the columns narrow."""

    def __init__(self, boards: Sequence[MethodBoard], of_methods: bool) -> None:
        self._of_methods = of_methods
        # The mean over the species comes last, though it decides the order of the rows.
        self._boards = sorted(boards, key=lambda board: board.challenge == OVERALL)
        methods_by_key: dict[_RowKey, Method] = {}
        for kind in ("own", "published", "baseline"):
            for board in boards:
                for method in board.methods:
                    if method.kind == kind:
                        methods_by_key.setdefault((kind, method.name), method)
        self._methods = list(methods_by_key.values())
        self._first_headings = ["Method", "Runs"] if of_methods else ["Entry"]

    def _column(self, board: MethodBoard, metric: str) -> _Column:
        return {(each.kind, each.name): _score(each, metric, self._of_methods) for each in board.methods}

    def _body(self, methods: Sequence[Method], columns: Sequence[_Column]) -> Iterator[str]:
        """Yields the rows of each method: its scores, and below them their intervals."""
        for method in methods:
            name = tex_text(method.name)
            if len(method.name) > _LONGEST_NAME_BESIDE_SCORES:
                yield _spanning_row(name, len(self._first_headings) + len(columns))
                name = ""
            first_cells = [name, str(len(method.runs))] if self._of_methods else [name]
            cells = [_score_cells(column.get((method.kind, method.name))) for column in columns]
            yield _row([*first_cells, *(value for value, _ in cells)])
            intervals = [ends for _, ends in cells]
            if any(intervals):
                blanks = ["" for _ in first_cells]
                yield _row([*blanks, *intervals]) + "[2pt]"

    def _tabular(self, headings: Sequence[str], body: Sequence[str]) -> list[str]:
        """The lines of one panel, whose columns of scores have these headings."""
        all_headings = [*self._first_headings, *headings]
        alignments = "l" + "c" * (len(all_headings) - 1)
        top = [rf"\begin{{tabular}}{{{alignments}}}", r"\toprule", _row(all_headings)]
        return [*top, *body, r"\bottomrule", r"\end{tabular}"]

    def _panel_by_metric(self, methods: Sequence[Method], board: MethodBoard) -> list[str]:
        """The panel of a single species, with a column for each metric."""
        columns = [self._column(board, metric) for metric in RANKING_METRICS]
        return self._tabular(RANKING_METRICS, [r"\midrule", *self._body(methods, columns)])

    def _panel_by_species(self, methods: Sequence[Method], boards: Sequence[MethodBoard]) -> list[str]:
        """A panel with a column for each of these species, and a block of rows for each metric."""
        body = []
        for metric in RANKING_METRICS:
            body.append(r"\midrule")
            body.append(_spanning_row(rf"\textit{{{metric}}}", len(self._first_headings) + len(boards)))
            body += self._body(methods, [self._column(board, metric) for board in boards])
        species = ["Mean" if each.challenge == OVERALL else tex_text(each.challenge) for each in boards]
        return self._tabular(species, body)

    def _panels(self) -> list[list[str]]:
        """The lines of each panel. One species gets a column per metric, and several a column per species."""
        most_scores = _MOST_SCORES_IN_A_COLUMN
        if any(len(method.name) > _LONGEST_NAME_BESIDE_SCORES for method in self._methods):
            most_scores = most_scores * 2 // 3  # A score then takes up to three rows, and not two.
        if len(self._boards) == 1:
            groups = _in_groups(self._methods, most_scores)
            return [self._panel_by_metric(methods, self._boards[0]) for methods in groups]
        return [
            self._panel_by_species(methods, boards)
            for methods in _in_groups(self._methods, most_scores // len(RANKING_METRICS))
            for boards in _in_groups(self._boards, _MOST_COLUMNS)
        ]

    def _caption(self, phase: str) -> str:
        """What the table shows, for a reader of the paper."""
        scored = f"Scores on {PARTS[phase]}" + ("" if phase == "whole" else " of the test part")
        if len(self._boards) == 1:
            scored += f" of {tex_text(self._boards[0].challenge)}"
        if not self._of_methods:
            return rf"{scored}, with 95\% intervals over blocks of the genome. They leave out training."
        return (
            rf"{scored}: each method's mean over its runs, with a 95\% interval over training seeds and "
            "blocks of the genome. A single run is a fixed checkpoint, and two runs get no interval."
        )

    def lines(self, phase: str) -> Iterator[str]:
        """Yields a `table` environment for each page."""
        yield r"% Written by EPIC Bench. Load the package booktabs, and \input this file."
        for page_index, page in enumerate(_pages(self._panels())):
            yield r"\begin{table}[htbp]"
            yield r"\centering"
            if page_index == 0:
                yield rf"\caption{{{self._caption(phase)}}}"
                yield r"\label{tab:epic-bench-scores}"
            else:
                yield r"\caption{Scores, continued.}"
            yield r"\medskip"
            yield r"\small\setlength{\tabcolsep}{4pt}"
            yield from page
            yield r"\end{table}"


def write_tex_table(folder: Path, boards: Sequence[MethodBoard], phase: str, *, of_methods: bool) -> None:
    """Writes `scores.tex` into the folder. With `of_methods`, it has a column for the number of runs."""
    lines = _ScoreTable(boards, of_methods).lines(phase)
    write_text(folder / "scores.tex", "".join(f"{line}\n" for line in lines))
