"""The tasks of OEB's first step."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import Challenge
from epic_bench.consolidation.admission import check_early
from epic_bench.consolidation.datasets import participant_dataset
from epic_bench.errors import InputError, one_line
from epic_bench.formats.documents import write_json
from epic_bench.formats.streams import writing
from epic_bench.oeb.datasets import Naming
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.submission.unpacking import AbsentError, choose_file, find_vector, is_model
from epic_bench.submission.validation import Validation, validate
from epic_bench.tasks import handover
from epic_bench.tasks.handover import Check, staged_challenge
from epic_bench.tasks.packing import pack
from epic_bench.tasks.participants import read_participants
from epic_bench.tasks.rescoring import standing_entries
from epic_bench.tasks.running import refusing_the_run
from epic_bench.tasks.sources import MODEL, with_source


@refusing_the_run()
def participants() -> None:
    (table,) = Path("table").iterdir()
    Path("entries.json").write_text(json.dumps(read_participants(table)))


@refusing_the_run()
def standing(challenges: list[str], are_chosen: bool, withdraw: list[str]) -> None:
    entries = standing_entries(Path("earlier"), challenges, are_chosen, withdraw)
    Path("entries.json").write_text(json.dumps(entries))


def _find(challenge: Challenge, only_challenge: bool, others: list[str], target: Path) -> tuple[str, str]:
    """The file's name for people, and its path within a folder that was sent.

    Of a folder, the workflow lists the files and stages those whose paths hold the challenge's id.
    """
    if not (listing := Path("listing.json")).exists():
        staged, length = list(Path("sent").iterdir()), challenge.template.length
        sent = staged[0] if len(staged) == 1 else Path("sent")
        return find_vector(sent, challenge.id, only_challenge, target, others=others, length=length), ""
    listed = json.loads(listing.read_bytes())
    name = choose_file(challenge.id, listed["staged"] + listed["others"], "The input folder", others)
    (file,) = Path(f"member{listed['staged'].index(name) + 1}").iterdir()
    target.symlink_to(file.resolve())
    return one_line(name, 200), name


def check(
    challenge_id: str, only_challenge: bool, challenges: list[str], sent: Path | None, sha256: str | None
) -> None:
    """A bad entry is a result, not a failure. It leaves a sound `vector`, packed, or a model to be probed.

    `sent` is where the input lies outside the task. A standing file must have the checksum `sha256`.
    """
    challenge, chosen, vector = staged_challenge(challenge_id), Path("chosen"), Path("vector")
    template, found = challenge.template, Validation()
    try:
        name, member = _find(challenge, only_challenge, challenges, chosen)
        source = {"file": name, "sha256": handover.checksum(chosen)}
        if sha256 and source["sha256"] != sha256:
            raise InputError(f"Its SHA-256 was {sha256[:12]}..., and is now {source['sha256'][:12]}...")
        if is_model(name):
            chosen.rename(MODEL)
        else:
            with writing("The work folder's copy"), vector.open("wb") as file:
                found = validate(chosen, template, name, partial(pack, file))
        path = str(sent / member) if sent else None
        checked = Check(challenge_id, found.errors, found.refusals, source=source, path=path)
    except InputError as fault:
        changed = f"{sent} has changed since it was scored. " if sha256 else ""
        checked = Check(challenge_id, [f"{changed}{fault}"], is_absent=isinstance(fault, AbsentError))
    chosen.unlink(missing_ok=True)
    if checked.errors:
        vector.unlink(missing_ok=True)
    handover.write(Path("check.json"), checked)


def probe(url: str, challenge_id: str, settings: PredictionSettings) -> None:
    challenge = staged_challenge(challenge_id)
    name = with_source(url, challenge, settings, lambda source: source.name)
    found = {"positions": challenge.template.length, "predictor_name": name}
    handover.write(Path("check.json"), Check(challenge_id, source=found))


def verdict(participant: str, challenges: list[str], may_skip: bool, **names: Any) -> None:
    checks, failures = handover.read_checks(), handover.read_failures(participant)
    decided = handover.decide(participant, challenges, checks, failures, may_skip)
    handover.write(Path("verdict.json"), decided)
    dataset = participant_dataset(Naming(**names), decided)
    write_json(Path("validation_result.json"), dataset)


@refusing_the_run()
def history(phase: str, noise_threshold: float, baselines: bool, withdraw: list[str]) -> None:
    check_early(Path("assess_dir"), handover.read_verdicts(), phase, noise_threshold, baselines, withdraw)
    Path("passed").touch()
