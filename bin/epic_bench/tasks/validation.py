"""The tasks of OEB's first step."""

import json
from pathlib import Path
from typing import Any

from epic_bench.consolidation.datasets import participant_dataset
from epic_bench.consolidation.history import check_early
from epic_bench.errors import InputError
from epic_bench.formats.documents import write_json
from epic_bench.oeb.datasets import Naming
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.submission.unpacking import AbsentError, find_vector
from epic_bench.submission.validation import validate
from epic_bench.tasks import handover
from epic_bench.tasks.handover import Check
from epic_bench.tasks.participants import read_participants
from epic_bench.tasks.staging import PREDICTOR_EXIT, staged_challenge, with_predictor_log


def participants() -> None:
    (table,) = Path("table").iterdir()
    Path("entries.json").write_text(json.dumps(read_participants(table)))


def check(challenge_id: str, only_challenge: bool) -> None:
    """A bad entry is a result, not a failure. `vector` exists afterwards only if it is sound."""
    template, vector = staged_challenge(challenge_id).template, Path("vector")
    staged = list(Path("sent").iterdir())
    try:
        name = find_vector(
            staged[0] if len(staged) == 1 else Path("sent"), challenge_id, only_challenge, vector
        )
        validation = validate(vector, template, name)
        checked = Check(challenge_id, validation.errors, validation.refusals, source={"file": name})
    except InputError as fault:
        checked = Check(challenge_id, [str(fault)], is_absent=isinstance(fault, AbsentError))
    if checked.errors:
        vector.unlink(missing_ok=True)
    handover.write(Path("check.json"), checked)


def probe(url: str, challenge_id: str, settings: PredictionSettings) -> None:
    from epic_bench.prediction.shards import open_session

    challenge = staged_challenge(challenge_id)
    source: dict[str, Any] = {"positions": challenge.template.length}
    with with_predictor_log():
        source["predictor_name"] = open_session(url, challenge, settings, PREDICTOR_EXIT).client.name
    handover.write(Path("check.json"), Check(challenge_id, source=source))


def verdict(participant: str, challenges: list[str], may_skip: bool, **names: Any) -> None:
    checks, failures = handover.read_checks(), handover.read_failures(participant)
    decided = handover.decide(participant, challenges, checks, failures, may_skip)
    handover.write(Path("verdict.json"), decided)
    dataset = participant_dataset(Naming(**names), decided)
    write_json(Path("validation_result.json"), dataset, "validation_result")


def history(phase: str, noise_threshold: float) -> None:
    check_early(Path("assess_dir"), handover.read_verdicts(), phase, noise_threshold)
