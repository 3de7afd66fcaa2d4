"""The words of `leaderboard.tsv` for how an entry stands to the leader and to the dinucleotide bar."""

from collections.abc import Collection

import numpy as np

from epic_bench.leaderboard.ranks import Ranks
from epic_bench.scoring.intervals import PERCENTILES, difference
from epic_bench.scoring.result import RANKING_METRICS, Result

_NO_VERDICT = ""
_LEADER_VERDICTS_CLOSEST_FIRST = ("indistinguishable", "trade-off", "behind")
# An entry might have failed a challenge that has no bar, so only "no" is worse than no verdict.
_BAR_VERDICTS_WORST_FIRST = ("no", _NO_VERDICT, "within noise", "by value", "yes")


def versus_leaders(result: Result, leaders: Collection[Result]) -> str:
    """A result's most favourable verdict against any of a challenge's `leaders`, or "" if there are none.

    Against one leader, the verdict is "trade-off" if the result is really better on a ranking metric,
    "behind" if it is really worse on one and better on none, and otherwise "indistinguishable". A difference
    is real if its paired 95% interval excludes zero.
    """
    verdicts = set()
    for leader in leaders:
        gaps = [difference(result, leader, metric) for metric in RANKING_METRICS]
        if any(gap.low > 0 for gap in gaps):
            verdicts.add("trade-off")
        elif any(gap.is_real for gap in gaps):
            verdicts.add("behind")
        else:
            verdicts.add("indistinguishable")
    return min(verdicts, key=_LEADER_VERDICTS_CLOSEST_FIRST.index, default=_NO_VERDICT)


def versus_overall_leader(ranks: Ranks, leader_ranks: Ranks) -> str:
    """An entry's verdict against the overall leader.

    Each array has the observed overall rank, and then the rank in every bootstrap replicate. The verdict is
    "leader" at rank 1, "" with no replicates, "behind" if the entry ranks below the leader in at least 97.5%
    of the replicates, and otherwise "indistinguishable".
    """
    if ranks[0] == 1:
        return "leader"
    if len(ranks) == 1:
        return _NO_VERDICT
    _, upper_percentile = PERCENTILES
    share_below = np.mean(ranks[1:] > leader_ranks[1:])
    return "behind" if share_below >= upper_percentile / 100 else "indistinguishable"


def clears_bar(result: Result, bar: Result | None) -> str:
    """Whether a result is above the baseline `bar` on both ranking metrics, or "" if there is no bar.

    The verdict is "no" unless both scores are higher. If they are, it is "yes" if both paired 95% intervals
    exclude zero, "within noise" if not, and "by value" if either result has no bootstrap replicates.
    """
    if bar is None:
        return _NO_VERDICT
    if any(result.metrics[metric] <= bar.metrics[metric] for metric in RANKING_METRICS):
        return "no"
    if not result.replicates or not bar.replicates:
        return "by value"
    is_clear = all(difference(result, bar, metric).low > 0 for metric in RANKING_METRICS)
    return "yes" if is_clear else "within noise"


def worst_bar_verdict(verdicts: Collection[str]) -> str:
    """An entry's overall verdict on the bar, which is its worst on any challenge that it entered."""
    return min(verdicts, key=_BAR_VERDICTS_WORST_FIRST.index)
