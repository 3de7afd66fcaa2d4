"""An entry's verdict, from the outcomes of its tasks.

With `may_fall_alone`, as for the entries of a CSV, each challenge's file stands or falls by itself, and a
challenge with no file is skipped. Otherwise an entry is accepted on all its challenges or on none.
"""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from epic_bench.consolidation.records import EntryStatus, Refusal, Verdict
from epic_bench.errors import InputError
from epic_bench.report.text import escaped
from epic_bench.tasks.task import Outcome

_LOST = "A task crashed, or was killed three times for its memory or time. Nextflow's log names it."
_FELL_WITH_OTHERS = "This entry is taken for all its challenges or for none, and it failed on another."


def first_verdict(
    participant: str, challenges: list[str], outcomes: list[Outcome], may_fall_alone: bool
) -> Verdict:
    """The verdict after validation. `outcomes` are those of this entry's checks and probes."""
    absences = {str(each.challenge_id): each for each in outcomes if each.status == "absent"}
    # An entry with no file at all is refused, with the reason why none was found.
    if not may_fall_alone or len(absences) == len(challenges):
        absences = {}
    skipped = {challenge: absence.errors[0] for challenge, absence in absences.items()}
    # Leaving a challenge out is a choice, unless the entry holds a file that may have been meant for it.
    warnings = [
        f"{challenge}: not entered. {skipped[challenge]}"
        for challenge in sorted(absences)
        if absences[challenge].has_stray_file
    ]
    entered = [challenge for challenge in challenges if challenge not in skipped]
    date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    verdict = Verdict(participant, "ok", entered, date, warnings=warnings, skipped=skipped)

    # A network's file is not valid until it has been probed.
    done = {each.challenge_id for each in outcomes if not each.is_model}
    return _verdict_after(verdict, outcomes, done, may_fall_alone)


def final_verdicts(
    verdicts: list[Verdict], outcomes: list[Outcome], predict_only: bool, may_fall_alone: bool
) -> list[Verdict]:
    """The verdicts after the `outcomes` of all tasks, with their warnings.

    A file that passed validation still falls if one of its later tasks failed.
    """
    last_steps = ("Check", "Gather") if predict_only else ("ScoreEntry",)
    final = []
    for verdict in verdicts:
        own = [each for each in outcomes if each.participant == verdict.participant_id]
        own = [each for each in own if each.challenge_id not in verdict.skipped]
        done = {each.challenge_id for each in own if each.step in last_steps and not each.is_model}
        judged = _verdict_after(verdict, own, done, may_fall_alone) if verdict.status == "ok" else verdict
        final.append(replace(judged, warnings=warnings_of(own) + verdict.warnings))
    return final


def warnings_of(outcomes: list[Outcome]) -> list[str]:
    """The outcomes' warnings, each once and after its challenge's id, in sorted order."""
    return sorted({warning for outcome in outcomes for warning in outcome.placed(outcome.warnings)})


def _verdict_after(
    verdict: Verdict, outcomes: list[Outcome], done: Collection[str | None], may_fall_alone: bool
) -> Verdict:
    """The verdict of a so far accepted entry, after more outcomes.

    The entry's file for a challenge falls if an outcome has errors, or if the challenge is not in `done`,
    which means that a task crashed. The entry stays "ok" only if no file falls, or if `may_fall_alone` and
    some file stands.
    """
    fallen = {}
    for challenge in verdict.challenges:
        refusal = _refusal_on(challenge, outcomes, challenge in done)
        if refusal:
            fallen[challenge] = refusal
    if not fallen:
        return verdict

    refusals = [*verdict.refusals, *fallen.values()]
    sound = [challenge for challenge in verdict.challenges if challenge not in fallen]
    if sound and may_fall_alone:
        return replace(verdict, challenges=sound, refusals=_sorted_by_challenge(refusals))

    is_corrupted = any(refusal.status == "corrupted" for refusal in refusals)
    verdict = replace(
        verdict,
        status="corrupted" if is_corrupted else "interrupted",
        reasons=_reasons_for(refusals, outcomes),
    )
    for challenge in sound:
        refusals.append(Refusal(challenge, verdict.status, [_FELL_WITH_OTHERS], _sha256(challenge, outcomes)))
    challenges = sorted(refusal.challenge for refusal in refusals)
    return replace(verdict, challenges=challenges, refusals=_sorted_by_challenge(refusals))


def _refusal_on(challenge: str, outcomes: list[Outcome], is_done: bool) -> Refusal | None:
    """Why the entry's file for this challenge fell, or None if it stands."""
    # An outcome with no challenge concerns the whole entry.
    failures = [each for each in outcomes if each.errors and each.challenge_id in (challenge, None)]
    if not failures and is_done:
        return None
    reasons = sorted({reason for failure in failures for reason in failure.errors}) or [_LOST]
    is_corrupted = any(failure.status in ("absent", "corrupted") for failure in failures)
    status: EntryStatus = "corrupted" if is_corrupted else "interrupted"
    return Refusal(challenge, status, reasons, _sha256(challenge, outcomes))


def _sha256(challenge: str, outcomes: list[Outcome]) -> str:
    """The checksum of the entry's file for the challenge, or "" if no check could read one."""
    for outcome in outcomes:
        if outcome.challenge_id == challenge and outcome.source:
            return str(outcome.source["sha256"])
    return ""


def _reasons_for(refusals: list[Refusal], outcomes: list[Outcome]) -> list[str]:
    """Why a whole entry fell: what concerns all of it, or else each file's reasons after its challenge."""
    general = [reason for each in outcomes if each.challenge_id is None for reason in each.errors]
    return general or _placed_reasons(refusals)


def _placed_reasons(refusals: list[Refusal]) -> list[str]:
    """The refusals' reasons, each after the id of its challenge, in sorted order."""
    return sorted(f"{refusal.challenge}: {reason}" for refusal in refusals for reason in refusal.reasons)


def _sorted_by_challenge(refusals: list[Refusal]) -> list[Refusal]:
    return sorted(refusals, key=lambda refusal: refusal.challenge)


def listed(verdicts: list[Verdict], notes: list[str], goal: str) -> str:
    """The verdicts and notes as text, for a run that has no report. The `goal` is "predicted" or "scored"."""
    lines = []
    for verdict in verdicts:
        lines.append(f"{escaped(verdict.participant_id)} {_fate_in_words(verdict, goal)}")
        reasons = verdict.reasons or _placed_reasons(verdict.refusals)
        lines += [f"  {reason}" for reason in reasons]
        lines += [f"  Warning: {warning}" for warning in verdict.warnings]
    lines += [f"Warning: {note}" for note in notes]
    return "\n".join(lines)


def _fate_in_words(verdict: Verdict, goal: str) -> str:
    """What follows an entry's name in a list. It ends with a colon where reasons follow."""
    if verdict.status == "corrupted":
        return "was refused:"
    if verdict.status != "ok":
        return f"was not {goal}:"
    if verdict.refusals:
        return f"was {goal} only on {', '.join(verdict.challenges)}:"
    return f"was {goal}."


def require_all(verdicts: list[Verdict]) -> None:
    """Stops a run that scores the standing files again, unless every one of them was accepted."""
    failed = [verdict for verdict in verdicts if verdict.status != "ok"]
    if failed:
        raise InputError(
            f"{listed(failed, [], 'scored')}\nThe standing files are ranked all together or not at all. "
            "Restore those above and repeat the command with -resume, name the folder that has them now in "
            "--uploads, or leave their participants out with --withdraw."
        )
