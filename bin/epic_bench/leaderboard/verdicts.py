"""The words of `leaderboard.tsv` for how an entry stands to the leader and to the dinucleotide bar."""

from collections.abc import Collection

import numpy as np

from epic_bench.leaderboard.ranks import Ranks
from epic_bench.scoring.intervals import PERCENTILES, difference
from epic_bench.scoring.result import RANKING_METRICS, Result

_NO_VERDICT = ""
_LEADER_VERDICTS_CLOSEST_FIRST = ("indistinguishable", "trade-off", "behind")
# A challenge with no bar may hide a "no", so only a "no" elsewhere outweighs it.
_BAR_VERDICTS_WORST_FIRST = ("no", _NO_VERDICT, "within noise", "by value", "yes")


def versus_leaders(result: Result, leaders: Collection[Result]) -> str:
    """How a result stands to the closest of a challenge's leaders, or no verdict if none is given.

    It is a "trade-off" if the result is really better on a ranking metric, "behind" if it is really worse
    on one and better on none, and otherwise "indistinguishable".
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
    """How an entry stands to the overall leader: "behind" if it ranks below it in 97.5% of the replicates.

    Each array has the observed overall rank, and then the rank in every replicate.
    """
    if ranks[0] == 1:
        return "leader"
    if len(ranks) == 1:
        return _NO_VERDICT
    _, upper_percentile = PERCENTILES
    share_below = np.mean(ranks[1:] > leader_ranks[1:])
    return "behind" if share_below >= upper_percentile / 100 else "indistinguishable"


def clears_bar(result: Result, bar: Result | None) -> str:
    """Whether a result is above the bar's on both ranking metrics, and whether that is beyond noise."""
    if bar is None:
        return _NO_VERDICT
    if any(result.metrics[metric] <= bar.metrics[metric] for metric in RANKING_METRICS):
        return "no"
    if not result.replicates or not bar.replicates:
        return "by value"
    is_clear = all(difference(result, bar, metric).low > 0 for metric in RANKING_METRICS)
    return "yes" if is_clear else "within noise"


def worst_bar_verdict(verdicts: Collection[str]) -> str:
    """The overall verdict on the bar, from an entry's verdicts on the challenges that it entered."""
    return min(verdicts, key=_BAR_VERDICTS_WORST_FIRST.index)
