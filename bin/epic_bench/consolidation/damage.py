"""What can be wrong with a stored result although its fields have the right types."""

from collections.abc import Iterator, Sequence

import numpy as np

from epic_bench.scoring.intervals import REPLICATES
from epic_bench.scoring.result import RANKING_METRICS, Result

# A result counts its loci by how far the predicted summit is from the true one, from -99 to 99 bases.
_SUMMIT_OFFSETS = 199
# A correlation of 1 may have been rounded to slightly more.
_LARGEST_SCORE = 1 + 1e-6


def damage_in(result: Result) -> Iterator[str]:
    """Each fault of a stored result, as a phrase to follow the participant's name, such as `lacks ...`."""
    has_ranking_metrics = all(metric in result.metrics for metric in RANKING_METRICS)
    if result.fingerprint is None or not has_ranking_metrics:
        yield f"lacks {', '.join(RANKING_METRICS)} or its fingerprint"

    summits = result.summits
    if summits is not None:
        offsets = summits.offsets
        if len(offsets) != _SUMMIT_OFFSETS or min(offsets) < 0 or sum(offsets) != summits.loci:
            yield (
                f"should have {_SUMMIT_OFFSETS} counts of summit offsets that add up to its "
                f"{summits.loci} loci"
            )

    for metric in RANKING_METRICS:
        yield from _list_damage(f"replicates of {metric}", result.replicates.get(metric, []), REPLICATES)
    yield from _list_damage("values of recall", result.recall, len(result.precision))
    yield from _list_damage("values of precision", result.precision, len(result.recall))
    if not _are_scores(_single_scores(result)):
        yield "has a score that is not a number from -1 to 1"


def _are_scores(values: Sequence[float]) -> bool:
    """Whether every value lies from -1 to 1. Any NaN makes this false."""
    return bool(np.all(np.abs(values) <= _LARGEST_SCORE))


def _list_damage(what: str, values: Sequence[float], length: int) -> Iterator[str]:
    """One fault, which calls the values `what`, unless there are `length` of them, all from -1 to 1."""
    if len(values) != length or not _are_scores(values):
        yield f"should have {length} {what}, all numbers from -1 to 1"


def _single_scores(result: Result) -> list[float]:
    """Every figure of the result that must lie from -1 to 1, but for its replicates and its curve.

    These are its metrics and those of its groups, profiles and summits. A missing summit share, or an
    interval without two ends, is given as NaN, so that the caller's range check fails.
    """
    scores = list(result.metrics.values())
    for group in result.groups:
        scores += group.metrics.values()
        if group.found is not None:
            scores.append(group.found)
        if group.interval is not None:
            has_two_ends = len(group.interval) == 2
            scores += group.interval if has_two_ends else [np.nan]
    for profiles in result.profiles.values():
        figures = (profiles.jsd, profiles.profile_r, profiles.log_count_r)
        scores += [figure for figure in figures if figure is not None]
    summits = result.summits
    if summits is not None and summits.loci:
        shares = (summits.exact, summits.within_5, summits.chance_exact, summits.chance_within_5)
        scores += [np.nan if share is None else share for share in shares]
    return scores
