"""What `compare` and `compare_all` return, with their tables as pandas DataFrames.

A method is a way to train a model, and its runs are entries that were trained with different seeds. A
`MethodBoard` is one challenge's methods, best first.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from epic_bench.api.by_challenge import ByChallenge
from epic_bench.errors import InputError
from epic_bench.evaluation.comparison import Comparison
from epic_bench.leaderboard.methods import MethodBoard, method_board, with_overall_board
from epic_bench.scoring.intervals import Difference, difference, interval
from epic_bench.scoring.result import METRICS, RANKING_METRICS, Result

if TYPE_CHECKING:
    from pandas import DataFrame

    from epic_bench.report.run import Run


def _data_frame(rows: Iterable[Any], columns: Sequence[str] = ()) -> "DataFrame":
    """The rows as a DataFrame. pandas is slow to import, so it is imported on first use."""
    from pandas import DataFrame

    return DataFrame(list(rows), columns=list(columns) or None)


def _methods_frame(boards: Sequence[MethodBoard]) -> "DataFrame":
    """The table of `methods.tsv`, with NaN where there is no interval."""
    from epic_bench.report.method_tables import METHOD_COLUMNS, method_rows

    return _data_frame(method_rows(boards), METHOD_COLUMNS).astype({"low": float, "high": float})


def _method_differences_frame(boards: Sequence[MethodBoard]) -> "DataFrame":
    """The table of `method_differences.tsv`, with NaN where there is no interval."""
    from epic_bench.report.method_tables import METHOD_DIFFERENCE_COLUMNS, method_difference_rows

    frame = _data_frame(method_difference_rows(boards), METHOD_DIFFERENCE_COLUMNS)
    return frame.astype({"low": float, "high": float})


def _led_by_methods(boards: Sequence[MethodBoard], table_of_runs: str) -> str:
    """The methods and their verdicts as text, followed by the table of the single runs."""
    from epic_bench.report.method_text import describe_methods

    return "\n".join([*describe_methods(boards), "\nEach run", table_of_runs])


@dataclass(frozen=True, repr=False)
class ComparisonTables(Comparison):
    """A `Comparison` with its tables as pandas DataFrames.

    Attributes:
        placed: The ranks of all entries, the published ones included. None without `against`.
        runs_by_method: The names of each method's runs. Empty without the argument `methods`.

    Example:
        >>> comparison = compare({"mine": "model.npz"}, "held/toyFly", baselines=True)
        >>> comparison.scores.prauc
    """

    placed: "Run | None" = None
    runs_by_method: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def _published_results(self) -> dict[str, Result]:
        """The results of the published entries that are ranked on this challenge. Empty without `against`."""
        results: dict[str, Result] = {}
        for board in self.placed.boards if self.placed else []:
            if board.challenge == self.challenge_id:
                results |= {each.name: each.result for each in board.ranked if not each.is_new}
        return results

    @cached_property
    def method_board(self) -> MethodBoard:
        """The methods on this challenge, with each other entry and baseline as a method of one run."""
        return method_board(
            self.challenge_id,
            self.runs_by_method,
            self.results,
            published=self._published_results,
            baselines=self.named_baselines,
        )

    def differences(self) -> Iterator[tuple[str, str, str, Difference]]:
        """Yields two names, a ranking metric, and the first's score minus the second's, for each pair.

        The first is a compared entry. The second is a later entry, a baseline, or a published entry that has
        bootstrap replicates.
        """
        yield from super().differences()
        published = {name: result for name, result in self._published_results.items() if result.replicates}
        for name, result in self.results.items():
            for other_name, other_result in published.items():
                for metric in RANKING_METRICS:
                    yield name, other_name, metric, difference(result, other_result, metric)

    @property
    def leaderboard(self) -> "DataFrame":
        """The ranks among the published entries, as in `leaderboard.tsv`. It raises without `against`."""
        from epic_bench.report.tables import leaderboard_columns, leaderboard_rows

        if not self.placed:
            raise InputError("There is no leaderboard. Give `against` to be ranked among published entries.")
        return _data_frame(leaderboard_rows(self.placed), leaderboard_columns(self.placed))

    @property
    def scores(self) -> "DataFrame":
        """A row for each entry and baseline: the four metrics, and 95% intervals of prauc and spearman."""
        rows = []
        for name, result in self.everyone:
            row: dict[str, Any] = {"participant_id": name}
            for metric in METRICS:
                row[metric] = float(result.metrics.get(metric, "nan"))
            for metric, replicates in result.replicates.items():
                row[f"{metric}_low"], row[f"{metric}_high"] = interval(replicates)
            rows.append(row)
        return _data_frame(rows).set_index("participant_id")

    @property
    def pairs(self) -> "DataFrame":
        """`differences()` as a table, with paired 95% intervals. It compares single entries, not methods."""
        rows = [
            (first, second, metric, gap.value, gap.low, gap.high, gap.is_real)
            for first, second, metric, gap in self.differences()
        ]
        return _data_frame(rows, ["first", "second", "metric", "value", "low", "high", "is_real"])

    @property
    def methods(self) -> "DataFrame":
        """Each method's mean, standard deviation and interval, with the columns of `methods.tsv`. An entry in
        no method, a published entry and a baseline are rows too, each as a method of one run.
        """
        return _methods_frame([self.method_board])

    @property
    def method_differences(self) -> "DataFrame":
        """The rows of `method_differences.tsv`. Of two methods of yours, `method` is the better."""
        return _method_differences_frame([self.method_board])

    @property
    def breakdown(self) -> "DataFrame":
        """The scores of each group of positions, such as a strand, with the columns of `breakdown.tsv`."""
        from epic_bench.report.tables import breakdown_rows

        return _data_frame(breakdown_rows(self.challenge_id, self.results, self.baselines))

    @property
    def summits(self) -> "DataFrame":
        """How often a locus's best-scored base is its base with most reads, as in `summits.tsv`."""
        from epic_bench.report.tables import summit_rows

        return _data_frame(summit_rows(self.challenge_id, self.results, self.baselines))

    @property
    def profiles(self) -> "DataFrame":
        """jsd, profile_r and log_count_r of the entries with a known scale, as in `profiles.tsv`."""
        from epic_bench.report.tables import PROFILE_COLUMNS, profile_rows

        return _data_frame(profile_rows(self.challenge_id, self.results), PROFILE_COLUMNS)

    def __repr__(self) -> str:
        table_of_runs = super().__repr__()
        return _led_by_methods([self.method_board], table_of_runs) if self.runs_by_method else table_of_runs


class Comparisons(ByChallenge[ComparisonTables]):
    """What `compare_all` returns: a dict of each challenge's `ComparisonTables`, with tables over them all.

    Example:
        >>> compared = compare_all(["new_scores", "old_scores"], "held")
        >>> compared.scores.prauc.unstack("challenge")
    """

    @property
    def runs_by_method(self) -> Mapping[str, Sequence[str]]:
        """The names of each method's runs, the same on every challenge. Empty without `methods`."""
        return next(iter(self.values())).runs_by_method

    @property
    def placed(self) -> "Run | None":
        """The ranks of compared and published entries on all challenges. None without `against`."""
        return next(iter(self.values())).placed

    @property
    def method_boards(self) -> list[MethodBoard]:
        """Each challenge's `method_board`. With several challenges, a board of the means comes first."""
        return with_overall_board([comparison.method_board for comparison in self.values()])

    @property
    def scores(self) -> "DataFrame":
        """Each challenge's `scores`, indexed by `challenge` and `participant_id`."""
        from pandas import concat

        return concat({challenge: each.scores for challenge, each in self.items()}, names=["challenge"])

    @property
    def methods(self) -> "DataFrame":
        """Each challenge's `methods`. With several challenges, their means come first, as `overall`."""
        return _methods_frame(self.method_boards)

    @property
    def method_differences(self) -> "DataFrame":
        """Each challenge's `method_differences`. With several challenges, `overall` comes first."""
        return _method_differences_frame(self.method_boards)

    def __repr__(self) -> str:
        table_of_runs = super().__repr__()
        return _led_by_methods(self.method_boards, table_of_runs) if self.runs_by_method else table_of_runs
