"""Refusing scores that cannot be compared, because they were made on other data or with other settings.

A result's *fingerprint* records its phase and noise threshold, and digests of its truth, mask and bootstrap
weights.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from epic_bench.consolidation.history import History
from epic_bench.errors import InputError
from epic_bench.scoring.result import Fingerprint

REMEDY = (
    "Use the same reference data and settings as for assess_dir, or score every entry and baseline again: "
    "give that folder as --rescore, and no assess_dir."
)


def differences(first: Fingerprint, second: Fingerprint) -> str:
    """The parts in which two fingerprints differ, such as `phase (final against leaderboard)`."""
    parts = []
    for part, value in vars(first).items():
        other_value = getattr(second, part)
        if value != other_value:
            parts.append(f"{part} ({value!s:.16} against {other_value!s:.16})")
    return ", ".join(parts)


def require_one_fingerprint(challenge: str, history: History) -> None:
    """Refuses a challenge whose results have different fingerprints, and names two results that differ."""
    holders = defaultdict(list)
    for name, result in history.participants.items():
        if result.fingerprint:
            holders[result.fingerprint].append(repr(name))
    for name, result in history.baselines.items():
        if result.fingerprint:
            holders[result.fingerprint].append(f"baseline {name!r}")
    if len(holders) > 1:
        first, second = list(holders)[:2]
        raise InputError(
            f"On {challenge}, the scores of {holders[first][0]} and {holders[second][0]} cannot be compared: "
            f"their fingerprints differ in {differences(first, second)}. {REMEDY}"
        )


def require_current_truths(
    histories: Mapping[str, History], truths: Iterable[Mapping[str, Fingerprint]]
) -> None:
    """Refuses to carry on scores that were made on other reference data than this run has.

    `truths` are the fingerprints of this run's reference data, as mappings by challenge. Each is compared
    only with stored scores of the same phase and noise threshold.
    """
    stale = {}
    for by_challenge in truths:
        for challenge, current in by_challenge.items():
            stored = histories.get(challenge, History()).fingerprint
            if stored is None or stored == current:
                continue
            if stored.phase == current.phase and stored.noise_threshold == current.noise_threshold:
                stale[challenge] = differences(stored, current)
    if stale:
        ids = sorted(stale)
        found = "; ".join(f"{challenge} differs in {stale[challenge]}" for challenge in ids)
        raise InputError(
            f"The earlier scores were made on other reference data than this run has: {found}. If the data "
            f'was corrected, score it again: give the last outdir as --rescore, with --challenges_ids "'
            f'{" ".join(ids)}". Otherwise give the reference folders of the earlier runs.'
        )
