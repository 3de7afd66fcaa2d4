"""Whether a run fits the earlier results, as far as that shows without a score."""

from collections.abc import Collection, Mapping
from pathlib import Path

from epic_bench.consolidation.history import REMEDY, History, merge
from epic_bench.consolidation.records import Verdict
from epic_bench.errors import InputError


def check_early(
    assess_dir: Path,
    verdicts: list[Verdict],
    phase: str,
    noise_threshold: float,
    has_baselines: bool,
    withdrawn: Collection[str] = (),
    analyse: bool = False,
) -> None:
    """The faults of `merge` that show without a score, since scores may take hours."""
    if both := [verdict.participant_id for verdict in verdicts if verdict.participant_id in withdrawn]:
        raise InputError(f"--withdraw names {both[0]!r}, who also enters this run. Do one or the other.")
    histories = merge(assess_dir, [], withdrawn)
    if analyse:
        require_every_file(histories, {v.participant_id: v.challenges for v in verdicts if v.status == "ok"})
    if not verdicts:
        phase_without_entry(phase, histories.values(), withdrawn)
    for challenge, history in histories.items():
        entering = {v.participant_id for v in verdicts if v.status == "ok" and challenge in v.challenges}
        made = history.fingerprint
        if not (entering and made) or (made.phase, made.noise_threshold) == (phase, noise_threshold):
            continue
        staying = [repr(n) for n, r in history.participants.items() if r.fingerprint and n not in entering]
        staying += [] if has_baselines else [f"the baseline {name!r}" for name in history.baselines]
        if staying:
            raise InputError(
                f"On {challenge}, assess_dir has {staying[0]} with phase {made.phase} and noise_threshold "
                f"{made.noise_threshold:g}, but this run has {phase} and {noise_threshold:g}. {REMEDY}"
            )


def require_every_file(histories: Mapping[str, History], entering: Mapping[str, Collection[str]]) -> None:
    """For an analysis. `entering` has the challenges on which this run reads each entry."""
    for challenge, history in histories.items():
        for name, result in history.participants.items():
            if result.fingerprint and challenge not in entering.get(name, ()):
                raise InputError(
                    f"--analyse reads every ranked entry's file, but this run has none for {name!r} on "
                    f"{challenge}. To analyse a whole season, give its last outdir as --rescore."
                )


def phase_without_entry(asked: str, histories: Collection[History], withdrawn: Collection[str]) -> str:
    """Nothing is scored, so the stored results say which phase it is. The default gives way to theirs."""
    if not (withdrawn or any(history.names for history in histories)):
        raise InputError(
            "There is no entry, and assess_dir has no results to rank again. Give --input, or the outdir of "
            "the last run as --assess_dir."
        )
    phases = sorted({history.fingerprint.phase for history in histories if history.fingerprint}) or [asked]
    if asked not in (*phases, "leaderboard"):
        raise InputError(
            f"assess_dir has scores of the {phases[0]} phase, and a run with no entry only ranks them again. "
            f"To score the standing files in the {asked} phase, give that folder as --rescore."
        )
    return asked if asked in phases else phases[0]
