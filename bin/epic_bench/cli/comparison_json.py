"""A comparison as the document that `compare --json` prints."""

from dataclasses import asdict
from typing import Any

from epic_bench.api.comparison_tables import Comparisons, ComparisonTables
from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.methods import MethodBoard
from epic_bench.report.method_tables import method_difference_rows, method_rows
from epic_bench.report.tables import leaderboard_rows
from epic_bench.scoring.intervals import interval
from epic_bench.scoring.result import METRICS, Group, Result

Document = dict[str, Any]


def _group_document(group: Group) -> Document:
    """A group's fields, with its `chance`, its `enrichment` and the list `undefined`.

    EPIC's scorer gives 0 for an undefined metric, and so does `metrics`. `undefined` names those metrics.
    """
    undefined = [metric for metric in METRICS if metric not in group.defined]
    return asdict(group) | {"undefined": undefined, "chance": group.chance, "enrichment": group.enrichment}


def _result_document(result: Result, mapping: Document | None) -> Document:
    """One entry's or baseline's result. `mapping` records its map to five decimals, or is None if none."""
    return {
        "metrics": result.metrics,
        "intervals": {metric: interval(values) for metric, values in result.replicates.items()},
        "groups": [_group_document(group) for group in result.groups],
        "summits": asdict(result.summits) if result.summits else None,
        "profiles": {name: asdict(figures) for name, figures in result.profiles.items()},
        "warnings": result.warnings,
        "mapping": mapping,
    }


def _methods_document(board: MethodBoard) -> Document:
    """The rows of `methods.tsv` and `method_differences.tsv` for one challenge's methods.

    Each difference also gets `is_real`: whether its interval excludes 0, or None if it has no interval.
    """
    differences = method_difference_rows([board])
    for row in differences:
        row["is_real"] = None if row["low"] is None else not row["low"] <= 0 <= row["high"]
    return {"methods": method_rows([board]), "method_differences": differences}


def document_of(comparison: ComparisonTables) -> Document:
    """One challenge's document: entries, baselines, differences and provenance.

    With `--method` it also has the methods and their differences, and with `--against` the leaderboard.
    """
    document: Document = {
        "entries": {
            name: _result_document(result, comparison.maps.get(name))
            for name, result in comparison.results.items()
        },
        "baselines": {name: _result_document(result, None) for name, result in comparison.baselines.items()},
        "differences": [
            {"first": first, "second": second, "metric": metric, **asdict(gap), "is_real": gap.is_real}
            for first, second, metric, gap in comparison.differences()
        ],
        "provenance": asdict(comparison.provenance) if comparison.provenance else None,
    }
    if comparison.runs_by_method:
        document["runs_by_method"] = comparison.runs_by_method
        document |= _methods_document(comparison.method_board)
    if comparison.placed:
        shown_challenges = (comparison.challenge_id, OVERALL)
        rows = leaderboard_rows(comparison.placed)
        document["leaderboard"] = [row for row in rows if row["challenge"] in shown_challenges]
    return document


def document_of_all(comparisons: Comparisons) -> Document:
    """Each challenge's document by its id. With methods on several challenges, `overall` has their means."""
    document = {challenge: document_of(comparison) for challenge, comparison in comparisons.items()}
    if comparisons.runs_by_method and len(comparisons) > 1:
        document[OVERALL] = _methods_document(comparisons.method_boards[0])
    return document
