"""Reports of invented results, with no consolidation around them."""

import numpy as np

from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.scoring.result import Example, Locus


def made_run(challenges, baselines=None, new=(), phase="leaderboard", notes=(), refused=()):
    """`challenges` has each one's results by name."""
    boards = [challenge_board(id_, results, baselines or {}, new) for id_, results in challenges.items()]
    entries = [*(EntryOutcome(name, "ok") for name in new), *refused]
    return Run(phase, entries, boards, overall_board(boards), list(notes))


def examples():
    """Bases 1,001 to 1,005 of chrI, counting from 1. The last is not scored."""
    reads = np.array([[0, 12, 0, 0, np.nan], [0, 0, 3, 0, np.nan]])
    locus = Locus("chrI", 1000, reads, np.array([[0.1, 0, 0, 0, np.nan], [0, 0, 0.2, 0.9, np.nan]]), 0.2)
    return [
        Example("missed", "chrI", 1001, "+", 12.0, 0.0, 4, 0, locus),
        Example("false call", "chrI", 1003, "-", 0.0, 0.9, 1, None, locus),
    ]
