"""`scores.tex`: a paper's table of methods or entries by species, which needs only the package booktabs."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.methods import Method, MethodBoard
from epic_bench.report.tex_text import tex_text
from epic_bench.scoring.intervals import interval
from epic_bench.scoring.result import RANKING_METRICS
from epic_bench.storage.streams import write_text
from epic_bench.wording.score_table import PARTS

# Of an interval's width. A further digit would be noise.
_WIDTH_DIGITS = 2
# Of a score that has no interval to say more.
_LONE_DIGITS = 3
_MOST_DECIMALS = 7
# More columns than this fit a page only in smaller type.
_MOST_ROOMY_COLUMNS = 3


class _Score(NamedTuple):
    """A table's cell. The ends of its interval are NaN if it has none."""

    value: float
    low: float = math.nan
    high: float = math.nan


# Which method a row is of: its kind and its name.
_RowKey = tuple[str, str]
_Column = dict[_RowKey, _Score]


def _decimals(size: float, digits: int) -> int:
    """The decimals that show so many significant digits of `size`."""
    if size == 0:
        return digits
    leading_zeros = -math.floor(math.log10(size)) - 1
    return min(max(leading_zeros + digits, 1), _MOST_DECIMALS)


def _score_cells(score: _Score | None) -> tuple[str, str]:
    """A score and its interval as LaTeX, both rounded to the digits that the interval supports."""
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
    """A method's mean and interval. A table of entries has the bootstrap's own, as the page does."""
    if method.why_no_interval:
        return _Score(method.mean(metric))
    if of_methods:
        mean = method.estimate(metric)
        return _Score(mean.value, mean.low, mean.high)
    low, high = interval(method.mean_replicates(metric).tolist())
    return _Score(method.mean(metric), low, high)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


class _ScoreTable:
    """The lines of the table. Each interval stands below its score, which keeps the columns narrow."""

    def __init__(self, boards: Sequence[MethodBoard], of_methods: bool) -> None:
        self._of_methods = of_methods
        # The mean over the species comes last, though it decides the order of the rows.
        self._boards = sorted(boards, key=lambda board: board.challenge == OVERALL)
        self._methods: dict[_RowKey, Method] = {}
        for kind in ("own", "published", "baseline"):
            for board in boards:
                for method in board.methods:
                    if method.kind == kind:
                        self._methods.setdefault((kind, method.name), method)
        self._first_headings = ["Method", "Runs"] if of_methods else ["Entry"]

    def _column(self, board: MethodBoard, metric: str) -> _Column:
        return {(each.kind, each.name): _score(each, metric, self._of_methods) for each in board.methods}

    def _body(self, columns: Sequence[_Column]) -> Iterator[str]:
        """Yields the two lines of each method."""
        for key, method in self._methods.items():
            first_cells = [tex_text(method.name)]
            if self._of_methods:
                first_cells.append(str(len(method.runs)))
            cells = [_score_cells(column.get(key)) for column in columns]
            yield _row([*first_cells, *(value for value, _ in cells)])
            intervals = [ends for _, ends in cells]
            if any(intervals):
                blanks = ["" for _ in first_cells]
                yield _row([*blanks, *intervals]) + "[2pt]"

    def _by_metric(self, board: MethodBoard) -> Iterator[str]:
        """Yields the heading and the body for a single species, with a column for each metric."""
        yield _row([*self._first_headings, *RANKING_METRICS])
        yield r"\midrule"
        yield from self._body([self._column(board, metric) for metric in RANKING_METRICS])

    def _by_species(self) -> Iterator[str]:
        """Yields the heading, with a column for each species, and then a block of rows for each metric."""
        species = ["Mean" if each.challenge == OVERALL else tex_text(each.challenge) for each in self._boards]
        headings = [*self._first_headings, *species]
        yield _row(headings)
        for metric in RANKING_METRICS:
            yield r"\midrule"
            yield _row([rf"\multicolumn{{{len(headings)}}}{{l}}{{\textit{{{metric}}}}}"])
            yield from self._body([self._column(board, metric) for board in self._boards])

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
        """Yields the whole `table` environment."""
        is_one_species = len(self._boards) == 1
        score_columns = len(RANKING_METRICS) if is_one_species else len(self._boards)
        centred_columns = len(self._first_headings) - 1 + score_columns
        yield r"% Written by EPIC Bench. Load the package booktabs, and \input this file."
        yield r"\begin{table}[htbp]"
        yield r"\centering"
        yield rf"\caption{{{self._caption(phase)}}}"
        yield r"\label{tab:epic-bench-scores}"
        yield r"\medskip"
        if score_columns > _MOST_ROOMY_COLUMNS:
            yield r"\scriptsize\setlength{\tabcolsep}{3pt}"
        yield rf"\begin{{tabular}}{{l{'c' * centred_columns}}}"
        yield r"\toprule"
        yield from self._by_metric(self._boards[0]) if is_one_species else self._by_species()
        yield r"\bottomrule"
        yield r"\end{tabular}"
        yield r"\end{table}"


def write_tex_table(folder: Path, boards: Sequence[MethodBoard], phase: str, *, of_methods: bool) -> None:
    """Writes `scores.tex`. Unless it is `of_methods`, every method on the boards is a single entry."""
    lines = _ScoreTable(boards, of_methods).lines(phase)
    write_text(folder / "scores.tex", "".join(f"{line}\n" for line in lines))
