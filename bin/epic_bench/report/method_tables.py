"""`methods.tsv` and `method_differences.tsv`."""

from collections.abc import Sequence
from pathlib import Path

from epic_bench.leaderboard.methods import Method, MethodBoard, MethodEstimate
from epic_bench.report.tables import Row, write_table
from epic_bench.report.text import cell
from epic_bench.scoring.result import RANKING_METRICS

METHOD_COLUMNS = ("challenge", "method", "runs", "metric", "mean", "sd", "low", "high")
METHOD_DIFFERENCE_COLUMNS = ("challenge", "method", "other", "metric", "difference", "low", "high")


def _interval_cells(uncertain: MethodEstimate) -> Row:
    """The ends of the interval and the seeds' share of its variance, which are None if it has none."""
    if not uncertain.has_interval:
        return {"low": None, "high": None, "seed_share": None}
    return {"low": uncertain.low, "high": uncertain.high, "seed_share": uncertain.seed_share}


def _name_as_given(method: Method) -> str:
    return method.name


def _name_for_a_spreadsheet(method: Method) -> str:
    """The name in a form that no spreadsheet runs, and that only a baseline's can pass for a baseline's."""
    return method.name if method.kind == "baseline" else cell(method.name)


def method_rows(boards: Sequence[MethodBoard], *, for_spreadsheet: bool = False) -> list[Row]:
    """The rows of `methods.tsv`, each with its `seed_share` too."""
    name_of = _name_for_a_spreadsheet if for_spreadsheet else _name_as_given
    rows = []
    for board in boards:
        for method in board.methods:
            who = {"challenge": board.challenge, "method": name_of(method), "runs": len(method.runs)}
            for metric in RANKING_METRICS:
                mean = method.estimate(metric)
                figures = {"metric": metric, "mean": mean.value, "sd": method.sd(metric)}
                rows.append(who | figures | _interval_cells(mean))
    return rows


def method_difference_rows(boards: Sequence[MethodBoard], *, for_spreadsheet: bool = False) -> list[Row]:
    """The rows of `method_differences.tsv`, each with its `seed_share` too."""
    name_of = _name_for_a_spreadsheet if for_spreadsheet else _name_as_given
    rows = []
    for board in boards:
        for first, second, gaps in board.pairs:
            who = {"challenge": board.challenge, "method": name_of(first), "other": name_of(second)}
            for metric, gap in gaps.items():
                rows.append(who | {"metric": metric, "difference": gap.value} | _interval_cells(gap))
    return rows


def _write(path: Path, columns: Sequence[str], rows: list[Row]) -> None:
    """Writes these columns of the rows."""
    write_table(path, columns, [{column: row[column] for column in columns} for row in rows])


def write_method_tables(folder: Path, boards: Sequence[MethodBoard]) -> None:
    """Writes both tables into the folder."""
    means = method_rows(boards, for_spreadsheet=True)
    _write(folder / "methods.tsv", METHOD_COLUMNS, means)
    differences = method_difference_rows(boards, for_spreadsheet=True)
    _write(folder / "method_differences.tsv", METHOD_DIFFERENCE_COLUMNS, differences)
