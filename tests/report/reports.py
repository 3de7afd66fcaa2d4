"""Runs of invented results, with no consolidation around them."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.scoring.result import RANKING_METRICS, Example, Locus

NOT_SCORED = np.nan
SHARED_CALLS = 0.37
SIMILARITY_OF_RANKS = -0.25


def made_run(challenges, baselines=None, new=(), phase="leaderboard", notes=(), refused=()):
    """The run of these challenges, each of which has its results by name. `new` are this run's entries."""
    boards = [challenge_board(id_, results, baselines or {}, new) for id_, results in challenges.items()]
    scored = [EntryOutcome(name, "ok") for name in new]
    return Run(phase, [*scored, *refused], boards, overall_board(boards), list(notes))


def with_changed_rows(run, name, **changes):
    """The run with these fields changed in every row of the named participant."""

    def changed(board):
        rows = [replace(row, **changes) if row.name == name else row for row in board.standings]
        return replace(board, standings=rows)

    return replace(run, boards=[changed(board) for board in run.boards], overall=changed(run.overall))


def made_analysis(results):
    """An analysis in which the results score alike on both halves, and all pairs are equally similar.

    Under the view `threshold_1`, the second result has the scores of the first, and so ties with it.
    """
    official = {}
    for name, result in results.items():
        official[name] = {metric: result.metrics[metric] for metric in RANKING_METRICS}
    first, second, *_ = results
    views = {
        "official": official,
        "threshold_1": official | {second: official[first]},
        "other_half": official,
    }
    pairs = [
        {"a": a, "b": b, "shared_calls": SHARED_CALLS, "spearman": SIMILARITY_OF_RANKS}
        for a, b in combinations(sorted(results), 2)
    ]
    groups = [{"by": "count", "group": "1", "positives": 200, "none": 0.5, "some": 0.3, "all": 0.2}]
    return Analysis(list(results)[:5], views, pairs, groups, consensus={"prauc": 0.35, "spearman": 0.45})


def examples():
    """A missed site and a false call in bases 1,001 to 1,005 of chrI, counting from 1."""
    plus_reads = [0, 12, 0, 0, NOT_SCORED]
    minus_reads = [0, 0, 3, 0, NOT_SCORED]
    plus_scores = [0.1, 0, 0, 0, NOT_SCORED]
    minus_scores = [0, 0, 0.2, 0.9, NOT_SCORED]
    reads = np.array([plus_reads, minus_reads])
    scores = np.array([plus_scores, minus_scores])
    locus = Locus("chrI", 1000, reads, scores, lowest_call=0.2)
    return [
        Example("missed", "chrI", 1001, "+", reads=12.0, score=0.0, rank=4, distance=0, locus=locus),
        Example("false call", "chrI", 1003, "-", reads=0.0, score=0.9, rank=1, distance=None, locus=locus),
    ]


def missed_by_one_base():
    """Base 1,101 has 40 reads and a log rate of -6.5, and the entry calls the base after it instead."""
    reads = np.zeros((2, 201))
    reads[0, 100] = 40
    scores = np.full((2, 201), -8.0)
    scores[0, 100] = -6.5
    scores[0, 101] = 2.0
    locus = Locus("chrI", 1000, reads, scores, lowest_call=-1.37, map_name="rank-power 0.3")
    return Example("missed", "chrI", 1100, "+", reads=40.0, score=0.0213, rank=900, distance=0, locus=locus)
