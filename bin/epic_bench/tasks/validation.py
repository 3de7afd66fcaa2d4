"""What the workflow's tasks do with a submitted file, from checking it to scoring it."""

import hashlib
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import Challenge
from epic_bench.consolidation.records import Score
from epic_bench.errors import InputError
from epic_bench.evaluation.scorer import Judge
from epic_bench.formats.findings import Findings
from epic_bench.submission.unpacking import AbsentError, find_vector
from epic_bench.submission.validation import submission_levels, validate
from epic_bench.tasks.handover import Check


def check_entry(sent: Path, challenge: Challenge, is_only_challenge: bool, vector: Path) -> Check:
    """A bad entry is a result, not a failure. `vector` exists afterwards only if it is sound."""
    template = challenge.template
    try:
        name = find_vector(sent, challenge.id, is_only_challenge, vector)
        validation = validate(vector, template, name)
        check = Check(challenge.id, validation.errors, validation.refusals, source={"file": name})
    except InputError as fault:
        check = Check(challenge.id, [str(fault)], is_absent=isinstance(fault, AbsentError))
    if check.errors:
        vector.unlink(missing_ok=True)
    return check


def score_entry(
    participant_id: str, vector: Path, challenge: Challenge, judge: Judge, source: dict[str, Any]
) -> Score:
    # Validation has reported the file's oddities already.
    result = judge.assess(submission_levels(vector, challenge.template, Findings(challenge.template.locate)))
    with vector.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Score(participant_id, challenge.id, result, source=source | {"sha256": digest})
