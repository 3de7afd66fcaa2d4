"""`methods.tsv` and `method_differences.tsv`.

A method's runs are entries that were trained with different seeds. A board is one challenge's methods, on
which each other entry, published entry and baseline is a method of one run.
"""

from collections.abc import Sequence
from pathlib import Path

from epic_bench.leaderboard.methods import Method, MethodBoard, MethodEstimate
from epic_bench.report.tables import Row, write_table
from epic_bench.report.text import cell
from epic_bench.scoring.result import RANKING_METRICS

METHOD_COLUMNS = ("challenge", "method", "runs", "metric", "mean", "sd", "low", "high")
METHOD_DIFFERENCE_COLUMNS = ("challenge", "method", "other", "metric", "difference", "low", "high")


def _interval_cells(estimate: MethodEstimate) -> Row:
    """The cells `low`, `high` and `seed_share`, all None if the estimate has no interval.

    `seed_share` is the share of the variance that comes from the training seeds.
    """
    if not estimate.has_interval:
        return {"low": None, "high": None, "seed_share": None}
    return {"low": estimate.low, "high": estimate.high, "seed_share": estimate.seed_share}


def _name_as_given(method: Method) -> str:
    return method.name


def _name_for_a_spreadsheet(method: Method) -> str:
    """The method's name for a TSV file.

    An apostrophe goes before a name that a spreadsheet would run as a formula, or that looks like a
    baseline's. A real baseline's name is left as it is.
    """
    return method.name if method.kind == "baseline" else cell(method.name)


def method_rows(boards: Sequence[MethodBoard], *, for_spreadsheet: bool = False) -> list[Row]:
    """A row for each board, method and ranking metric: the `METHOD_COLUMNS` and `seed_share`.

    With `for_spreadsheet`, names are escaped for a TSV file.
    """
    name_of = _name_for_a_spreadsheet if for_spreadsheet else _name_as_given
    rows = []
    for board in boards:
        for method in board.methods:
            labels = {"challenge": board.challenge, "method": name_of(method), "runs": len(method.runs)}
            for metric in RANKING_METRICS:
                mean = method.estimate(metric)
                figures = {"metric": metric, "mean": mean.value, "sd": method.sd(metric)}
                rows.append(labels | figures | _interval_cells(mean))
    return rows


def method_difference_rows(boards: Sequence[MethodBoard], *, for_spreadsheet: bool = False) -> list[Row]:
    """A row for each board, pair and ranking metric: the `METHOD_DIFFERENCE_COLUMNS` and `seed_share`.

    With `for_spreadsheet`, names are escaped for a TSV file.
    """
    name_of = _name_for_a_spreadsheet if for_spreadsheet else _name_as_given
    rows = []
    for board in boards:
        for first, second, gaps in board.pairs:
            labels = {"challenge": board.challenge, "method": name_of(first), "other": name_of(second)}
            for metric, gap in gaps.items():
                rows.append(labels | {"metric": metric, "difference": gap.value} | _interval_cells(gap))
    return rows


def _write(path: Path, columns: Sequence[str], rows: list[Row]) -> None:
    """Writes these columns of the rows."""
    write_table(path, columns, [{column: row[column] for column in columns} for row in rows])


def write_method_tables(folder: Path, boards: Sequence[MethodBoard]) -> None:
    """Writes `methods.tsv` and `method_differences.tsv` into the folder."""
    means = method_rows(boards, for_spreadsheet=True)
    _write(folder / "methods.tsv", METHOD_COLUMNS, means)
    differences = method_difference_rows(boards, for_spreadsheet=True)
    _write(folder / "method_differences.tsv", METHOD_DIFFERENCE_COLUMNS, differences)
