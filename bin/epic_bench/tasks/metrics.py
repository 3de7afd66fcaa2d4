"""The tasks of OEB's second step."""

import hashlib
import json
import logging
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from epic_bench.consolidation.datasets import assessment_datasets
from epic_bench.consolidation.records import Score
from epic_bench.evaluation.baselines import score_baselines
from epic_bench.evaluation.scorer import Scorer
from epic_bench.formats.documents import write_json
from epic_bench.formats.findings import Findings
from epic_bench.formats.store import Store
from epic_bench.oeb.datasets import Naming
from epic_bench.prediction import gathering
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.shards import RAW_TYPE, open_session, predict_shard
from epic_bench.submission.validation import submission_levels
from epic_bench.tasks import handover
from epic_bench.tasks.staging import PREDICTOR_EXIT, staged_challenge, with_predictor_log


def predict(url: str, challenge_id: str, settings: PredictionSettings, shard: int, shards: int) -> None:
    challenge = staged_challenge(challenge_id)
    with with_predictor_log(), Path(f"shard{shard}.values").open("wb") as file:
        session = open_session(url, challenge, settings, PREDICTOR_EXIT)
        record = predict_shard(session, challenge, settings, Store(file, RAW_TYPE), shard, shards)
    Path(f"shard{shard}.json").write_text(json.dumps(record))


def gather(challenge_id: str, folder: Path, **level_map: Any) -> None:
    """Prints its warnings, for the run's log."""
    logging.basicConfig(format="%(message)s", stream=sys.stdout, force=True)
    with ExitStack() as stack:
        shards = []
        for file in Path("shards").glob("*.json"):
            values = stack.enter_context(file.with_suffix(".values").open("rb"))
            shards.append((json.loads(file.read_bytes()), Store(values, RAW_TYPE)))
        output = folder / f"{challenge_id}.txt.gz"
        gathering.gather(shards, staged_challenge(challenge_id), output, **level_map)


def score(participant: str, challenge_id: str, **judging: Any) -> None:
    challenge, origin = staged_challenge(challenge_id), json.loads(Path("origin.json").read_bytes())
    # Validation has reported the file's oddities already.
    levels = submission_levels("vector", challenge.template, Findings(challenge.template.locate))
    result = Scorer(challenge, challenge, **judging).score(levels)
    with Path("vector").open("rb") as file:
        source = origin.get("source", origin) | {"sha256": hashlib.file_digest(file, "sha256").hexdigest()}
    handover.write(Path("score.json"), Score(participant, challenge_id, result, source=source))


def baselines(challenge_id: str, **judging: Any) -> None:
    challenge = staged_challenge(challenge_id)
    for name, result in score_baselines(challenge, Scorer(challenge, challenge, **judging), Path()):
        handover.write(Path(f"{name}.score.json"), Score(name, challenge_id, result, is_baseline=True))


def assess(**names: Any) -> None:
    datasets = assessment_datasets(Naming(**names), handover.read_scores())
    write_json(Path("assessment_results.json"), datasets, "assessment_results")
