"""Whether a run fits the earlier results, as far as that shows without a score, since scores take hours."""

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
        made = history.fingerprint
        if challenge in rescored or not entering or made is None or settings.agree_with(made):
            continue
        staying = [repr(name) for name in history.known_results if name not in entering]
        if not settings.baselines:
            staying += [f"the baseline {name!r}" for name in history.baselines]
        if staying:
            raise InputError(
                f"On {challenge}, assess_dir has {staying[0]} with phase {made.phase} and noise_threshold "
                f"{made.noise_threshold:g}, but this run has {settings.phase} and "
                f"{settings.noise_threshold:g}. {REMEDY}"
            )
