"""The tab-separated tables. They hold nothing that depends on when or in what order entries came."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, starmap
from pathlib import Path
from typing import Any

from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.board import Board, Standing
from epic_bench.leaderboard.robustness import ranked_views
from epic_bench.oeb.classes import CLASSIFIERS
from epic_bench.report.run import Run
from epic_bench.report.text import BASELINE_PREFIX, cell, escaped, sentence
from epic_bench.scoring.result import METRICS, RANKING_METRICS, Result
from epic_bench.storage.streams import replacing

Row = dict[str, Any]

_KINDS = ("participant", "baseline")
_WHO = ("challenge", "participant_id", "kind")
_LEADERBOARD = (
    *_WHO,
    *("rank", "rank_low", "rank_high", *METRICS),
    *(f"{metric}_{detail}" for metric in RANKING_METRICS for detail in ("low", "high", "rank")),
    *("rank_product", "challenges_entered", "versus_leader", "clears_bar", *CLASSIFIERS),
    "challenges_skipped",
    *(f"{metric}_may_be_best" for metric in RANKING_METRICS),
)
_BREAKDOWN = (
    *_WHO,
    *("by", "group", "positions", "positives", *METRICS),
    *("chance", "enrichment", "prauc_low", "prauc_high", "no_interval", "found"),
)
_SUMMITS = ("loci", "exact", "within_5", "chance_exact", "chance_within_5")
_PROFILES = (*_WHO[:2], "windows", "jsd", "profile_r", "log_count_r")
_DIFFERENCES = (*_WHO, "other_id", "other_kind", "metric", "difference", "low", "high")
_ENTRIES = ("participant_id", "status", "reasons", "warnings", "earlier_scores_kept")
_EXAMPLE = ("contig", "position", "strand", "reads", "score", "rank", "distance")


def breakdown_rows(
    challenge_id: str, results: Mapping[str, Result], baselines: Mapping[str, Result]
) -> list[Row]:
    """The rows of `breakdown.tsv`, with names as they were given and None for an empty cell."""
    return [
        who
        | {"by": group.by, "group": group.name, "positions": group.positions, "positives": group.positives}
        | _floats(group.metrics)
        | {"chance": group.chance, "enrichment": group.enrichment}
        | dict(zip(("prauc_low", "prauc_high"), group.interval or (None, None), strict=True))
        | {"no_interval": group.no_interval or None, "found": group.found}
        for who, result in _everyone(challenge_id, results, baselines)
        for group in result.groups
    ]


def summit_rows(
    challenge_id: str, results: Mapping[str, Result], baselines: Mapping[str, Result]
) -> list[Row]:
    """The rows of `summits.tsv`, likewise. A result whose summits were not computed has only None."""
    return [
        who | {column: result.summits and getattr(result.summits, column) for column in _SUMMITS}
        for who, result in _everyone(challenge_id, results, baselines)
    ]


def profile_rows(challenge_id: str, results: Mapping[str, Result], *_: object) -> list[Row]:
    """The rows of `profiles.tsv`, likewise. An entry whose scale is unknown has only None."""
    return [
        {"challenge": challenge_id, "participant_id": name}
        | {column: getattr(result.profiles.get("entry"), column, None) for column in _PROFILES[2:]}
        for name, result in results.items()
    ]


def leaderboard_columns(run: Run) -> tuple[str, ...]:
    return (*_LEADERBOARD, "late") if run.is_late else _LEADERBOARD


def leaderboard_rows(run: Run) -> Iterator[Row]:
    for board in (run.overall, *run.boards):
        for standing in board.standings:
            late = {"late": "yes" if standing.is_new else "no"} if run.is_late else {}
            yield _standing_row(board, standing) | late


def write_tables(folder: Path, run: Run) -> None:
    _write(folder / "leaderboard.tsv", leaderboard_columns(run), leaderboard_rows(run))
    results = [
        (b.challenge, *({s.name: s.result for s in b.standings if s.kind == kind} for kind in _KINDS))
        for b in run.boards
    ]
    _write(folder / "breakdown.tsv", _BREAKDOWN, chain(*starmap(breakdown_rows, results)))
    _write(folder / "summits.tsv", (*_WHO, *_SUMMITS), chain(*starmap(summit_rows, results)))
    _write(folder / "profiles.tsv", _PROFILES, chain(*starmap(profile_rows, results)))
    _write(folder / "differences.tsv", _DIFFERENCES, _difference_rows(run))
    if not run.is_public:
        _write(folder / "entries.tsv", _ENTRIES, _entry_rows(run))
    if run.examples:
        _write(folder / "examples.tsv", (*_WHO[:2], "error", *_EXAMPLE), _example_rows(run))
    if run.analyses:
        write_analysis(folder, run.analyses)


def write_analysis(folder: Path, analyses: Mapping[str, Analysis]) -> None:
    """`analyses` are by challenge."""
    ranks = (
        {"challenge": challenge, "view": view, "participant_id": name, "rank": place}
        | (analyses[challenge].views[view][name] if challenge in analyses else {})
        for challenge, views in ranked_views(analyses).items()
        for view, places in views.items()
        for name, place in places.items()
    )
    _write(
        folder / "robustness.tsv", ("challenge", "view", "participant_id", *RANKING_METRICS, "rank"), ranks
    )
    pairs = ({"challenge": challenge} | row for challenge, each in analyses.items() for row in each.pairs)
    _write(folder / "similarity.tsv", ("challenge", "a", "b", "shared_calls", "spearman"), pairs)
    groups = ({"challenge": challenge} | row for challenge, each in analyses.items() for row in each.groups)
    _write(folder / "consensus.tsv", ("challenge", "by", "group", "positives", "none", "some", "all"), groups)


def _write(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with replacing(path) as unfinished, unfinished.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n")
        table.writeheader()
        table.writerows(map(_cells, rows))


def _cells(row: Row) -> Row:
    """Users' text, in a form that no spreadsheet runs."""
    row |= {key: cell(row[key]) for key in ("a", "b", "group", "contig", "reasons", "warnings") if key in row}
    for key, kind in (("participant_id", "kind"), ("other_id", "other_kind")):
        if key in row:
            row[key] = escaped(row[key]) if row.get(kind) == "baseline" else cell(row[key])
    return row


def _who(challenge: str, standing: Standing) -> Row:
    name = BASELINE_PREFIX * standing.is_baseline + standing.name
    return {"challenge": challenge, "participant_id": name, "kind": standing.kind}


def _everyone(
    challenge: str, results: Mapping[str, Result], baselines: Mapping[str, Result]
) -> Iterator[tuple[Row, Result]]:
    for is_baseline, named in ((False, results), (True, baselines)):
        for name, result in named.items():
            yield _who(challenge, Standing(name, result, is_baseline)), result


def _standing_row(board: Board, standing: Standing) -> Row:
    row = _who(board.challenge, standing) | _floats(standing.result.metrics) | standing.classes
    row |= {key: getattr(standing, key) for key in ("rank", "rank_product", "versus_leader", "clears_bar")}
    row["rank_low"], row["rank_high"] = standing.rank_range or (None, None)
    row |= {f"{metric}_may_be_best": "yes" if may else "no" for metric, may in standing.may_be_best.items()}
    if board.parts:
        row["challenges_entered"], row["challenges_skipped"] = (
            len(standing.factors),
            " ".join(board.skipped(standing)),
        )
    else:
        row |= {f"{metric}_rank": rank for metric, rank in standing.factors.items()}
    for metric, bounds in standing.intervals.items():
        row[f"{metric}_low"], row[f"{metric}_high"] = bounds
    return row


def _difference_rows(run: Run) -> Iterator[Row]:
    for board in run.boards:
        for first, second, gaps in board.pairs:
            other = {"other_id": _who(board.challenge, second)["participant_id"], "other_kind": second.kind}
            for metric, gap in gaps.items():
                numbers = dict(zip(("difference", "low", "high"), (gap.value, *gap.ends), strict=False))
                yield _who(board.challenge, first) | other | {"metric": metric} | numbers


def _entry_rows(run: Run) -> Iterator[Row]:
    for entry in run.entries:
        yield {
            "participant_id": entry.name,
            "status": entry.status,
            "reasons": sentence(" | ".join(entry.reasons)),
            "warnings": sentence(" | ".join(run.warnings.get(entry.name, []))),
            "earlier_scores_kept": " ".join(entry.kept),
        }


def _example_rows(run: Run) -> Iterator[Row]:
    for name, examples in run.examples.items():
        for example in examples:
            who = {
                "challenge": next(filter(run.examples_on, run.boards)).challenge,
                "participant_id": name,
                "error": example.kind,
            }
            cells = {column: getattr(example, column) for column in _EXAMPLE}
            yield who | cells | {"position": example.position + 1}


def _floats(metrics: Mapping[str, float]) -> Row:
    """A degenerate correlation is the integer 0 when fresh, and 0.0 once read back."""
    return {metric: float(metrics[metric]) if metric in metrics else None for metric in METRICS}
