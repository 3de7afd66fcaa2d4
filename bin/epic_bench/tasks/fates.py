"""An entry's verdict, from the outcomes of its tasks."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from epic_bench.consolidation.records import Verdict
from epic_bench.errors import InputError
from epic_bench.report.text import escaped
from epic_bench.tasks.task import Outcome

_LOST = "A task crashed, or was killed three times for its memory or time. Nextflow's log names it."


def decide(participant: str, challenges: list[str], outcomes: list[Outcome], may_skip: bool) -> Verdict:
    """With `may_skip`, an entry takes part in the challenges that it has a file for."""
    skipped = {str(o.challenge_id): o.errors[0] for o in outcomes if o.status == "absent" and may_skip}
    if len(skipped) == len(challenges):
        skipped = {}
    entered = [challenge for challenge in challenges if challenge not in skipped]
    date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    checks = [outcome for outcome in outcomes if outcome.challenge_id not in skipped]
    # A model's file is not valid until it has been probed.
    done = [outcome.challenge_id for outcome in checks if not outcome.is_model]
    return judged(Verdict(participant, "ok", entered, date, skipped=skipped), checks, done)


def judged(verdict: Verdict, outcomes: list[Outcome], done: Collection[str | None]) -> Verdict:
    """The verdict after these outcomes. A challenge that is not `done` has lost a task without a reason."""
    reasons = sorted({reason for outcome in outcomes for reason in outcome.placed(outcome.errors)})
    reasons = reasons or [f"{name}: {_LOST}" for name in verdict.challenges if name not in done]
    if verdict.status != "ok" or not reasons:
        return verdict
    is_corrupted = any(outcome.status in ("absent", "corrupted") for outcome in outcomes)
    return replace(verdict, status="corrupted" if is_corrupted else "interrupted", reasons=reasons)


def listed(verdicts: list[Verdict], notes: list[str], goal: str) -> str:
    """For a run that has no report."""
    words = {"ok": f"was {goal}.", "corrupted": "was refused:", "interrupted": f"was not {goal}:"}
    lines = []
    for verdict in verdicts:
        details = [*verdict.reasons, *(f"Warning: {warning}" for warning in verdict.all_warnings())]
        lines.append("\n  ".join([f"{escaped(verdict.participant_id)} {words[verdict.status]}", *details]))
    return "\n".join([*lines, *(f"Warning: {note}" for note in notes)])


def require_all(verdicts: list[Verdict]) -> None:
    if failed := [verdict for verdict in verdicts if verdict.status != "ok"]:
        raise InputError(
            f"{listed(failed, [], 'scored')}\nThe standing files are ranked all together or not at all. "
            "Restore those above and repeat the command with -resume, name the folder that has them now in "
            "--uploads, or leave their participants out with --withdraw."
        )
