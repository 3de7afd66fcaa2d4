"""An entry's verdict, from the outcomes of its tasks.

An entry has a file or a model for each of its challenges. With `is_partial_allowed`, as for the entries of a
CSV, each challenge is accepted or refused separately, and a challenge with no file is skipped. Otherwise an
entry is accepted on all its challenges or on none.

The status "corrupted" means that the entry is at fault, and "interrupted" that a task could not finish.
"""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from epic_bench.consolidation.records import EntryStatus, Refusal, Verdict
from epic_bench.errors import InputError
from epic_bench.report.text import escaped
from epic_bench.tasks.task import Outcome

_CRASH_REASON = "A task crashed, or was killed three times for its memory or time. Nextflow's log names it."
_ALL_OR_NONE_REASON = "This entry is taken for all its challenges or for none, and it failed on another."


def first_verdict(
    participant: str, challenges: list[str], outcomes: list[Outcome], is_partial_allowed: bool
) -> Verdict:
    """The entry's verdict after validation. `outcomes` are those of its `Check` and `Probe` tasks."""
    absences = {str(each.challenge_id): each for each in outcomes if each.status == "absent"}
    # An entry with no file at all is refused, with the reason why none was found.
    if not is_partial_allowed or len(absences) == len(challenges):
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

    # A `Check` that found an ONNX model (`is_model`) does not finish the challenge. The model's `Probe` does.
    done = {each.challenge_id for each in outcomes if not each.is_model}
    return _verdict_after(verdict, outcomes, done, is_partial_allowed)


def final_verdicts(
    verdicts: list[Verdict], outcomes: list[Outcome], predict_only: bool, is_partial_allowed: bool
) -> list[Verdict]:
    """The verdicts after the `outcomes` of all tasks, with those tasks' warnings added.

    A challenge that passed validation is still refused if a later task failed, or if its last task left no
    outcome. The last task is `ScoreEntry`, or with `predict_only` an upload's `Check` or a model's `Gather`.
    """
    last_steps = ("Check", "Gather") if predict_only else ("ScoreEntry",)
    final = []
    for verdict in verdicts:
        own = [each for each in outcomes if each.participant == verdict.participant_id]
        own = [each for each in own if each.challenge_id not in verdict.skipped]
        done = {each.challenge_id for each in own if each.step in last_steps and not each.is_model}
        judged = verdict
        if verdict.status == "ok":
            judged = _verdict_after(verdict, own, done, is_partial_allowed)
        final.append(replace(judged, warnings=warnings_of(own) + verdict.warnings))
    return final


def warnings_of(outcomes: list[Outcome]) -> list[str]:
    """The outcomes' distinct warnings, sorted. A warning about a challenge starts with the challenge's id."""
    return sorted(
        {warning for outcome in outcomes for warning in outcome.with_challenge_id(outcome.warnings)}
    )


def _verdict_after(
    verdict: Verdict, outcomes: list[Outcome], done: Collection[str | None], is_partial_allowed: bool
) -> Verdict:
    """The new verdict of an entry that was accepted so far, after more `outcomes`.

    A challenge is refused if an outcome for it has errors, or if it is not in `done`, which means that a task
    crashed. The entry stays "ok" if no challenge is refused, or if `is_partial_allowed` and some challenge is
    still accepted. Otherwise the entry is refused on all its challenges.
    """
    new_refusals = {}
    for challenge in verdict.challenges:
        refusal = _refusal_on(challenge, outcomes, challenge in done)
        if refusal:
            new_refusals[challenge] = refusal
    if not new_refusals:
        return verdict

    refusals = [*verdict.refusals, *new_refusals.values()]
    accepted = [challenge for challenge in verdict.challenges if challenge not in new_refusals]
    if accepted and is_partial_allowed:
        return replace(verdict, challenges=accepted, refusals=_sorted_by_challenge(refusals))

    is_corrupted = any(refusal.status == "corrupted" for refusal in refusals)
    verdict = replace(
        verdict,
        status="corrupted" if is_corrupted else "interrupted",
        reasons=_reasons_for(refusals, outcomes),
    )
    for challenge in accepted:
        refusals.append(
            Refusal(challenge, verdict.status, [_ALL_OR_NONE_REASON], _sha256(challenge, outcomes))
        )
    challenges = sorted(refusal.challenge for refusal in refusals)
    return replace(verdict, challenges=challenges, refusals=_sorted_by_challenge(refusals))


def _refusal_on(challenge: str, outcomes: list[Outcome], is_done: bool) -> Refusal | None:
    """The entry's refusal on this challenge, or None if its tasks there are done and had no errors.

    The status is "corrupted" if the file was absent or invalid, and otherwise "interrupted".
    """
    # An outcome with no challenge concerns the whole entry.
    failures = [each for each in outcomes if each.errors and each.challenge_id in (challenge, None)]
    if not failures and is_done:
        return None
    reasons = sorted({reason for failure in failures for reason in failure.errors}) or [_CRASH_REASON]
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
    """The reasons for refusing a whole entry.

    They are the errors that concern no single challenge or, if there are none, the reasons of `refusals`.
    """
    general = [reason for each in outcomes if each.challenge_id is None for reason in each.errors]
    return general or _reasons_with_challenge_ids(refusals)


def _reasons_with_challenge_ids(refusals: list[Refusal]) -> list[str]:
    """The refusals' reasons, each as "<challenge id>: <reason>", sorted."""
    return sorted(f"{refusal.challenge}: {reason}" for refusal in refusals for reason in refusal.reasons)


def _sorted_by_challenge(refusals: list[Refusal]) -> list[Refusal]:
    return sorted(refusals, key=lambda refusal: refusal.challenge)


def listed(verdicts: list[Verdict], notes: list[str], goal: str) -> str:
    """The verdicts and notes as lines of text, for a run that has no report.

    `goal` is the verb for an accepted entry: "predicted" or "scored".
    """
    lines = []
    for verdict in verdicts:
        lines.append(f"{escaped(verdict.participant_id)} {_fate_in_words(verdict, goal)}")
        reasons = verdict.reasons or _reasons_with_challenge_ids(verdict.refusals)
        lines += [f"  {reason}" for reason in reasons]
        lines += [f"  Warning: {warning}" for warning in verdict.warnings]
    lines += [f"Warning: {note}" for note in notes]
    return "\n".join(lines)


def _fate_in_words(verdict: Verdict, goal: str) -> str:
    """The words after an entry's name, such as "was scored." They end with a colon if reasons follow."""
    if verdict.status == "corrupted":
        return "was refused:"
    if verdict.status != "ok":
        return f"was not {goal}:"
    if verdict.refusals:
        return f"was {goal} only on {', '.join(verdict.challenges)}:"
    return f"was {goal}."


def require_all(verdicts: list[Verdict]) -> None:
    """Raises `InputError` unless every entry was accepted, as a run with --rescore requires.

    Such a run scores the *standing files* again, which are the files behind the earlier scores.
    """
    failed = [verdict for verdict in verdicts if verdict.status != "ok"]
    if failed:
        raise InputError(
            f"{listed(failed, [], 'scored')}\nThe standing files are ranked all together or not at all. "
            "Restore those above and repeat the command with -resume, name the folder that has them now in "
            "--uploads, or leave their participants out with --withdraw. A run's own copy that has changed "
            "must be deleted before --uploads can replace it."
        )
