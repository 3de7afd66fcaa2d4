"""The tab-separated tables. They hold nothing that depends on when or in what order entries came.

A *board* is the leaderboard of one challenge, or the overall one, and a `Standing` is one of its entries. A
*row* is always a table's.
"""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.board import Board, Standing
from epic_bench.leaderboard.robustness import ranked_views
from epic_bench.oeb.classes import CLASSIFIERS
from epic_bench.report.run import Run
from epic_bench.report.text import BASELINE_PREFIX, cell, escaped, sentence
from epic_bench.scoring.result import METRICS, RANKING_METRICS, Result
from epic_bench.storage.outputs import replacing

Row = dict[str, Any]
"""A table's cells by column. A cell that is None or absent is written empty."""

_WHO = ("challenge", "participant_id", "kind")
_LEADERBOARD_COLUMNS = (
    *_WHO,
    "rank",
    "rank_low",
    "rank_high",
    *METRICS,
    "prauc_low",
    "prauc_high",
    "prauc_rank",
    "spearman_low",
    "spearman_high",
    "spearman_rank",
    "rank_product",
    "challenges_entered",
    "versus_leader",
    "clears_bar",
    *CLASSIFIERS,
    "challenges_skipped",
    "prauc_may_be_best",
    "spearman_may_be_best",
)
_BREAKDOWN_COLUMNS = (
    *_WHO,
    "by",
    "group",
    "positions",
    "positives",
    *METRICS,
    "chance",
    "enrichment",
    "prauc_low",
    "prauc_high",
    "no_interval",
    "found",
)
_SUMMIT_FIGURES = ("loci", "exact", "within_5", "chance_exact", "chance_within_5")
PROFILE_COLUMNS = (
    "challenge",
    "participant_id",
    "windows",
    "jsd",
    "profile_r",
    "log_count_r",
    "kind",
    "truth",
)
_DIFFERENCE_COLUMNS = (*_WHO, "other_id", "other_kind", "metric", "difference", "low", "high")
_ENTRY_COLUMNS = ("participant_id", "status", "reasons", "warnings", "earlier_scores_kept")
_EXAMPLE_FIELDS = ("contig", "position", "strand", "reads", "score", "rank", "distance")
_EXAMPLE_COLUMNS = ("challenge", "participant_id", "error", *_EXAMPLE_FIELDS)
_ROBUSTNESS_COLUMNS = ("challenge", "view", "participant_id", *RANKING_METRICS, "rank")
_SIMILARITY_COLUMNS = ("challenge", "a", "b", "shared_calls", "spearman")
_CONSENSUS_COLUMNS = ("challenge", "by", "group", "positives", "none", "some", "all")

# The columns that hold users' text, which must be escaped.
_TEXT_COLUMNS = ("a", "b", "group", "contig", "reasons", "warnings", "same_as")
# Each column of names, with the column that says whether the name is a participant's or a baseline's.
_NAME_AND_KIND_COLUMNS = (("participant_id", "kind"), ("other_id", "other_kind"))


def write_tables(folder: Path, run: Run) -> None:
    """Writes a report's tables into the folder.

    The leaderboard, breakdown, summits and differences are always written. `entries.tsv` is left out of a
    public report, and the profiles, examples and analysis are written only if the run has them.
    """
    breakdown = []
    summits = []
    profiles = []
    for board in run.boards:
        results = {row.name: row.result for row in board.standings if not row.is_baseline}
        baselines = {row.name: row.result for row in board.baselines}
        breakdown += breakdown_rows(board.challenge, results, baselines)
        summits += summit_rows(board.challenge, results, baselines)
        profiles += profile_rows(board.challenge, results)

    write_table(folder / "leaderboard.tsv", leaderboard_columns(run), leaderboard_rows(run))
    write_table(folder / "breakdown.tsv", _BREAKDOWN_COLUMNS, breakdown)
    write_table(folder / "summits.tsv", (*_WHO, *_SUMMIT_FIGURES), summits)
    write_table(folder / "differences.tsv", _DIFFERENCE_COLUMNS, _difference_rows(run))
    if any(row["jsd"] is not None for row in profiles):
        write_table(folder / "profiles.tsv", PROFILE_COLUMNS, profiles)
    if not run.is_public:
        write_table(folder / "entries.tsv", _ENTRY_COLUMNS, _entry_rows(run))
    if run.examples:
        write_table(folder / "examples.tsv", _EXAMPLE_COLUMNS, _example_rows(run))
    if run.analyses:
        write_analysis(folder, run.analyses)


def write_analysis(folder: Path, analyses: Mapping[str, Analysis]) -> None:
    """Writes the three tables of `--analyse` into the folder. `analyses` are by challenge."""
    pairs = []
    groups = []
    for challenge, analysis in analyses.items():
        pairs += [{"challenge": challenge, **row} for row in analysis.pairs]
        groups += [{"challenge": challenge, **row} for row in analysis.groups]
    write_table(folder / "robustness.tsv", _ROBUSTNESS_COLUMNS, _robustness_rows(analyses))
    write_table(folder / "similarity.tsv", _SIMILARITY_COLUMNS, pairs)
    write_table(folder / "consensus.tsv", _CONSENSUS_COLUMNS, groups)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Writes a tab-separated table atomically, with users' text escaped so that no spreadsheet runs it."""
    with replacing(path) as unfinished, unfinished.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n")
        table.writeheader()
        table.writerows(map(_with_safe_text, rows))


def _with_safe_text(row: Row) -> Row:
    """A copy of the row in which users' text is escaped, and cannot pass for a formula or a baseline."""
    safe = dict(row)
    for column in _TEXT_COLUMNS:
        if column in row:
            safe[column] = cell(row[column])
    for name_column, kind_column in _NAME_AND_KIND_COLUMNS:
        if name_column in row:
            name = row[name_column]
            is_baseline = row.get(kind_column) == "baseline"
            safe[name_column] = escaped(name) if is_baseline else cell(name)
    return safe


def yes_or_no(is_so: bool) -> str:
    return "yes" if is_so else "no"


def leaderboard_columns(run: Run) -> tuple[str, ...]:
    """The columns of `leaderboard.tsv`, which end in `late` only if the run has a late entry."""
    if run.is_late or run.has_late:
        return (*_LEADERBOARD_COLUMNS, "late")
    return _LEADERBOARD_COLUMNS


def leaderboard_rows(run: Run) -> Iterator[Row]:
    """The rows of `leaderboard.tsv`, the overall board's first. Names are not yet escaped."""
    has_late_column = "late" in leaderboard_columns(run)
    for board in (run.overall, *run.boards):
        for standing in board.standings:
            row = _standing_row(board, standing)
            if has_late_column:
                row["late"] = yes_or_no(standing.is_late)
            yield row


def _standing_row(board: Board, standing: Standing) -> Row:
    """One standing as a row of `leaderboard.tsv`."""
    rank_low, rank_high = standing.rank_range or (None, None)
    row = {
        **_who_cells(board.challenge, standing),
        **_metric_cells(standing.result.metrics),
        **standing.classes,
        "rank": standing.rank,
        "rank_product": standing.rank_product,
        "versus_leader": standing.versus_leader,
        "clears_bar": standing.clears_bar,
        "rank_low": rank_low,
        "rank_high": rank_high,
    }
    for metric, may_be_best in standing.may_be_best.items():
        row[f"{metric}_may_be_best"] = yes_or_no(may_be_best)
    if board.parts:
        row["challenges_entered"] = len(standing.factors)
        row["challenges_skipped"] = " ".join(board.skipped(standing))
    else:
        for metric, rank in standing.factors.items():
            row[f"{metric}_rank"] = rank
    for metric, (low, high) in standing.intervals.items():
        row[f"{metric}_low"] = low
        row[f"{metric}_high"] = high
    return row


def breakdown_rows(
    challenge_id: str, results: Mapping[str, Result], baselines: Mapping[str, Result]
) -> list[Row]:
    """The rows of `breakdown.tsv`, one for each result and group of positions. Names are not yet escaped."""
    rows = []
    for standing in _as_standings(results, baselines):
        for group in standing.result.groups:
            prauc_low, prauc_high = group.interval or (None, None)
            row = {
                **_who_cells(challenge_id, standing),
                "by": group.by,
                "group": group.name,
                "positions": group.positions,
                "positives": group.positives,
                **_metric_cells(group.metrics),
                "chance": group.chance,
                "enrichment": group.enrichment,
                "prauc_low": prauc_low,
                "prauc_high": prauc_high,
                "no_interval": group.no_interval or None,
                "found": group.found,
            }
            rows.append(row)
    return rows


def summit_rows(
    challenge_id: str, results: Mapping[str, Result], baselines: Mapping[str, Result]
) -> list[Row]:
    """The rows of `summits.tsv`, one for each result. Figures that were not computed are None."""
    rows = []
    for standing in _as_standings(results, baselines):
        summits = standing.result.summits
        row = _who_cells(challenge_id, standing)
        for figure in _SUMMIT_FIGURES:
            row[figure] = getattr(summits, figure) if summits else None
        rows.append(row)
    return rows


def profile_rows(challenge_id: str, results: Mapping[str, Result]) -> list[Row]:
    """The rows of `profiles.tsv`: the entries' rows, and then those of the biological replicates.

    An entry has a row for each truth that its predicted rates were compared with: all reads, or one
    replicate's. A replicate has a row for each other replicate that it was compared with.
    """
    entry_rows = []
    replicate_rows = {}
    for name, result in results.items():
        for pairing, figures in result.profiles.items():
            # A pairing is such as "entry", "entry against r2" or "r1 against r2".
            rates, _, truth = pairing.partition(" against ")
            row = {
                "challenge": challenge_id,
                "participant_id": name,
                **asdict(figures),
                "kind": "participant",
                "truth": truth or "all",
            }
            if rates == "entry":
                entry_rows.append(row)
            else:
                # Every entry's result has the same figures for a pair of replicates, so keep one row.
                replicate_rows[pairing] = row | {"participant_id": rates, "kind": "replicate"}
    return [*entry_rows, *replicate_rows.values()]


def _difference_rows(run: Run) -> Iterator[Row]:
    """The rows of `differences.tsv`, one for each pair of a challenge's rows and each ranking metric."""
    for board in run.boards:
        for first, second, gaps in board.pairs:
            for metric, gap in gaps.items():
                low, high = gap.ends or (None, None)
                yield {
                    **_who_cells(board.challenge, first),
                    "other_id": _table_name(second),
                    "other_kind": second.kind,
                    "metric": metric,
                    "difference": gap.value,
                    "low": low,
                    "high": high,
                }


def _entry_rows(run: Run) -> Iterator[Row]:
    """The rows of `entries.tsv`, one for each entry of this run."""
    for entry in run.entries:
        warnings = run.warnings.get(entry.name, [])
        yield {
            "participant_id": entry.name,
            "status": entry.status,
            "reasons": sentence(" | ".join(entry.reasons)),
            "warnings": sentence(" | ".join(warnings)),
            "earlier_scores_kept": " ".join(entry.kept),
        }


def _example_rows(run: Run) -> Iterator[Row]:
    """The rows of `examples.tsv`, one for each missed site or false call. Positions count from 1."""
    for board in run.boards:
        for name, examples in run.examples_on(board).items():
            for example in examples:
                row: Row = {"challenge": board.challenge, "participant_id": name, "error": example.kind}
                for column in _EXAMPLE_FIELDS:
                    row[column] = getattr(example, column)
                row["position"] = example.position + 1
                yield row


def _robustness_rows(analyses: Mapping[str, Analysis]) -> Iterator[Row]:
    """The rows of `robustness.tsv`: each entry's rank under each view, which is a variant of the scoring.

    A challenge's rows also have the view's scores. The overall rows have only the rank.
    """
    for challenge, views in ranked_views(analyses).items():
        for view, places in views.items():
            for name, place in places.items():
                row: Row = {"challenge": challenge, "view": view, "participant_id": name, "rank": place}
                if challenge in analyses:
                    row |= analyses[challenge].views[view][name]
                yield row


def _as_standings(results: Mapping[str, Result], baselines: Mapping[str, Result]) -> list[Standing]:
    """The participants' results and then the baselines', each wrapped in a `Standing` with no rank."""
    participant_rows = [Standing(name, result) for name, result in results.items()]
    baseline_rows = [Standing(name, result, is_baseline=True) for name, result in baselines.items()]
    return participant_rows + baseline_rows


def _table_name(standing: Standing) -> str:
    """A row's name in the tables, such as `my-model` or `baseline:hexamer`."""
    return BASELINE_PREFIX + standing.name if standing.is_baseline else standing.name


def _who_cells(challenge: str, standing: Standing) -> Row:
    """The cells `challenge`, `participant_id` and `kind`, with which most rows start."""
    return {"challenge": challenge, "participant_id": _table_name(standing), "kind": standing.kind}


def _metric_cells(metrics: Mapping[str, float]) -> Row:
    """A cell for each of the four metrics, which is None where that is undefined."""
    # A degenerate correlation is the integer 0 when fresh and 0.0 once read back, and must be written alike.
    return {metric: float(metrics[metric]) if metric in metrics else None for metric in METRICS}
