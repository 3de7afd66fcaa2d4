"""Refusing a run that cannot join the earlier results, before hours are spent on scoring it.

A *standing file* is the file behind a participant's current scores on a challenge. A result's *fingerprint*
records the phase, noise threshold and truth with which it was scored.
"""

from collections.abc import Collection, Sequence

from epic_bench.consolidation.fingerprints import REMEDY
from epic_bench.consolidation.records import SeasonSettings, Verdict
from epic_bench.consolidation.season import Season
from epic_bench.errors import InputError


def require_fit(
    season: Season, verdicts: Sequence[Verdict], settings: SeasonSettings, rescored: Collection[str] = ()
) -> None:
    """Refuses a run that withdraws one of its own entries, or would mix scores of different settings.

    `rescored` are the challenges on which every standing file is scored anew.
    """
    for verdict in verdicts:
        if verdict.participant_id in season.withdrawn:
            raise InputError(
                f"--withdraw names {verdict.participant_id!r}, who also enters this run. Do one or the other."
            )
    for challenge, history in season.histories.items():
        entering = {verdict.participant_id for verdict in verdicts if challenge in verdict.accepted}
        fingerprint = history.fingerprint
        if challenge in rescored or not entering or fingerprint is None or settings.agree_with(fingerprint):
            continue
        # Other settings are allowed only if the run replaces every earlier result on the challenge.
        staying = [repr(name) for name in history.known_results if name not in entering]
        if not settings.baselines:
            staying += [f"the baseline {name!r}" for name in history.baselines]
        if staying:
            raise InputError(
                f"On {challenge}, assess_dir has {staying[0]} with phase {fingerprint.phase} and "
                f"noise_threshold {fingerprint.noise_threshold:g}, but this run has {settings.phase} and "
                f"{settings.noise_threshold:g}. {REMEDY}"
            )
