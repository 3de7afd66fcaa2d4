"""The sentence that says whether the winner and the top three depend on the rules.

A *view* is one set of ranking rules. Ties and losses are worded differently: an entry that comes to share its
rank with another entry has not lost that rank.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import permutations

from epic_bench.report.text import listed

Ranks = Mapping[str, int]
"""Each entry's rank under one view, by its name."""

_PODIUM = 3


def winner_sentence(views: Mapping[str, Ranks]) -> str:
    """A sentence on what becomes of the `official` view's winner and top three under the other views.

    The top three are left out if there are fewer than three entries.
    """
    sentence = _about_the_winner(views)
    if len(views["official"]) >= _PODIUM:
        sentence += f"; the top three {_about_the_top_three(views)}"
    return f"{sentence}."


def _names_up_to_rank(last_rank: int, ranks: Ranks) -> list[str]:
    """The names of the entries at `last_rank` or better, in alphabetical order."""
    return sorted(name for name, rank in ranks.items() if rank <= last_rank)


def _outcome_clauses(views_by_outcome: Mapping[str, list[str]]) -> str:
    """Joins each outcome to its views, as in "loses to b under x and y, and ties with c under z"."""
    clauses = [f"{outcome} under {listed(views, most=None)}" for outcome, views in views_by_outcome.items()]
    return ", and ".join(clauses)


def _about_the_winner(views: Mapping[str, Ranks]) -> str:
    """The sentence's first half: who ties with the winner or wins instead, and under which views.

    Joint winners *split* under a view in which only some of them stay first.
    """
    winners = _names_up_to_rank(1, views["official"])
    is_alone = len(winners) == 1
    losses: dict[str, list[str]] = defaultdict(list)
    ties: dict[str, list[str]] = defaultdict(list)
    for view, ranks in views.items():
        firsts = _names_up_to_rank(1, ranks)
        newcomers = [name for name in firsts if name not in winners]
        if newcomers == firsts:
            losses[f"{'loses' if is_alone else 'lose'} to {listed(firsts)}"].append(view)
        elif not set(winners) <= set(firsts):
            losses[f"split, leaving {listed(firsts)} first,"].append(view)
        elif newcomers:
            ties[f"{'ties' if is_alone else 'tie'} with {listed(newcomers)}"].append(view)

    subject = f"The {'winner' if is_alone else 'joint winners'} ({listed(winners)})"
    if losses:
        return f"{subject} {_outcome_clauses(losses | ties)}"
    holds = f"{subject} {'holds' if is_alone else 'hold'} under all {len(views)} views"
    return f"{holds}, but {_outcome_clauses(ties)}" if ties else holds


def _about_the_top_three(views: Mapping[str, Ranks]) -> str:
    """The words that follow "the top three", such as "hold, in order".

    Only the gravest kind of change is told: an entry drops out, or else the order changes, or else a tie
    arises or is broken.
    """
    official = views["official"]
    top_three = _names_up_to_rank(_PODIUM, official)
    losses: dict[str, list[str]] = defaultdict(list)
    reordering_views = []
    tying_views = []
    for view, ranks in views.items():
        top_three_here = _names_up_to_rank(_PODIUM, ranks)
        dropped = [name for name in top_three if name not in top_three_here]
        if dropped:
            newcomers = [name for name in top_three_here if name not in top_three]
            replaced_by = f" and gain {listed(newcomers)}" if newcomers else ""
            losses[f"lose {listed(dropped)}{replaced_by}"].append(view)
        elif _is_overtaken(top_three, official, ranks):
            reordering_views.append(view)
        elif any(ranks[name] != official.get(name) for name in top_three_here):
            tying_views.append(view)

    if losses:
        return _outcome_clauses(losses)
    if reordering_views:
        return _outcome_clauses({"hold, but not their order": reordering_views})
    if tying_views:
        return _outcome_clauses({"hold, in order but for ties": tying_views})
    return "hold, in order"


def _is_overtaken(names: list[str], before: Ranks, after: Ranks) -> bool:
    """Whether one of the named entries was above another `before`, and is below it `after`."""
    return any(
        before[upper] < before[lower] and after[upper] > after[lower]
        for upper, lower in permutations(names, 2)
    )
