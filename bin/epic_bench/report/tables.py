"""The tab-separated tables. They hold nothing that depends on when or in what order entries came."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.oeb.classes import CLASSIFIERS
from epic_bench.report.run import Entry
from epic_bench.report.text import cell, name_cell, sentence
from epic_bench.scoring.result import METRICS, RANKING_METRICS

_WHO = ("challenge", "participant_id", "kind")
_LEADERBOARD = (
    *_WHO,
    *("rank", "rank_low", "rank_high", *METRICS),
    *(f"{metric}_{detail}" for metric in RANKING_METRICS for detail in ("low", "high", "rank")),
    *("rank_product", "challenges_entered", "versus_leader", "clears_bar", *CLASSIFIERS),
)
_BREAKDOWN = (*_WHO, "by", "group", "positions", "positives", *METRICS)
_ENTRIES = ("participant_id", "status", "reasons", "warnings", "earlier_scores_kept")


def _write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n")
        table.writeheader()
        table.writerows(rows)


def write_leaderboard(path: Path, boards: Sequence[Board], overall: Board) -> None:
    rows = [_row(overall, s) | {"challenges_entered": len(s.factors)} for s in overall.standings]
    rows += [
        _row(board, standing) | {f"{metric}_rank": rank for metric, rank in standing.factors.items()}
        for board in boards
        for standing in board.standings
    ]
    _write_table(path, _LEADERBOARD, rows)


def write_breakdown(path: Path, boards: Sequence[Board]) -> None:
    rows = (
        _who(board, standing)
        | {"by": group.by, "group": cell(group.name)}
        | {"positions": group.positions, "positives": group.positives}
        | _floats(group.metrics)
        for board in boards
        for standing in board.standings
        for group in standing.result.groups
    )
    _write_table(path, _BREAKDOWN, rows)


def write_entries(path: Path, entries: Sequence[Entry]) -> None:
    rows = (
        {
            "participant_id": cell(entry.name),
            "status": entry.status,
            "reasons": cell(sentence(" | ".join(entry.reasons))),
            "warnings": cell(sentence(" | ".join(entry.warnings))),
            "earlier_scores_kept": " ".join(entry.kept),
        }
        for entry in entries
    )
    _write_table(path, _ENTRIES, rows)


def _who(board: Board, standing: Standing) -> dict[str, object]:
    return dict(zip(_WHO, (board.challenge, name_cell(standing), standing.kind), strict=True))


def _row(board: Board, standing: Standing) -> dict[str, object]:
    row = _who(board, standing) | _floats(standing.result.metrics) | standing.classes
    row |= {key: getattr(standing, key) for key in ("rank", "rank_product", "versus_leader", "clears_bar")}
    row["rank_low"], row["rank_high"] = standing.rank_range or (None, None)
    for metric, bounds in standing.intervals.items():
        row[f"{metric}_low"], row[f"{metric}_high"] = bounds
    return row


def _floats(metrics: Mapping[str, float]) -> dict[str, float]:
    """A degenerate correlation is the integer 0 when fresh, and 0.0 once read back."""
    return {metric: float(value) for metric, value in metrics.items()}
