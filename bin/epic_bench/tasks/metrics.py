"""The tasks of OEB's second step."""

import json
import pickle
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from epic_bench.consolidation.datasets import assessment_datasets
from epic_bench.consolidation.records import Score
from epic_bench.evaluation.baselines import score_baselines
from epic_bench.evaluation.scorer import Scorer
from epic_bench.formats.documents import write_json
from epic_bench.formats.store import Store
from epic_bench.oeb.datasets import Naming
from epic_bench.prediction import gathering
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.shards import predict_shard
from epic_bench.submission.levels import ScoreMap
from epic_bench.submission.validation import submission_levels
from epic_bench.tasks import handover
from epic_bench.tasks.handover import staged_challenge
from epic_bench.tasks.packing import unpacked
from epic_bench.tasks.sources import with_source

SCORER = Path("scorer.pickle")


def predict(url: str, challenge_id: str, settings: PredictionSettings, shard: int, shards: int) -> None:
    challenge = staged_challenge(challenge_id)

    def work(source: Any) -> dict[str, Any]:
        with Path(f"shard{shard}.values").open("wb") as file:
            return predict_shard(source, challenge, Store(file, source.probe.dtype), shard, shards)

    record = with_source(url, challenge, settings, work)
    Path(f"shard{shard}.json").write_text(json.dumps(record))


def gather(challenge_id: str, folder: Path, raw_output: bool, will_be_scored: bool, **level_map: Any) -> None:
    with ExitStack() as stack:
        shards = []
        for file in Path("shards").glob("*.json"):
            record, values = json.loads(file.read_bytes()), file.with_suffix(".values")
            shards.append((record, Store(stack.enter_context(values.open("rb")), record["dtype"])))
        output, raw = folder / f"{challenge_id}.txt.gz", folder / f"{challenge_id}.raw.npy"
        gathering.gather(
            shards,
            staged_challenge(challenge_id),
            output,
            ScoreMap(**level_map),
            raw if raw_output else None,
            will_be_scored=will_be_scored,
        )


def truth(challenge_id: str, **judging: Any) -> None:
    """Reads the gold standard for all entries of the run. Only its owner may read what this leaves."""
    challenge = staged_challenge(challenge_id)
    SCORER.touch(0o600)
    with SCORER.open("wb") as file:
        pickle.dump(Scorer(challenge, challenge, **judging), file, pickle.HIGHEST_PROTOCOL)


def _scorer(challenge_id: str, judging: dict[str, Any]) -> Scorer:
    """The task gets what `truth` left, or else the gold standard itself."""
    if not SCORER.exists():
        challenge = staged_challenge(challenge_id)
        return Scorer(challenge, challenge, **judging)
    with SCORER.open("rb") as file:
        scorer: Scorer = pickle.load(file)
    return scorer


def score(participant: str, challenge_id: str, **judging: Any) -> None:
    """The `origin` is the check of a file, which comes packed, or the record of a model's submission."""
    scorer, origin = _scorer(challenge_id, judging), json.loads(Path("origin.json").read_bytes())
    vector, template = Path("vector"), scorer.truth.template
    if source := origin.get("source"):
        result = scorer.score(unpacked(vector))
    else:
        source = origin | {"sha256": handover.checksum(vector)}
        result = scorer.score(submission_levels(vector, template))
    scored = Score(participant, challenge_id, result, source=source, path=origin.get("path"))
    handover.write(Path("score.json"), scored)


def baselines(challenge_id: str, **judging: Any) -> None:
    scorer = _scorer(challenge_id, judging)
    for name, result in score_baselines(staged_challenge(challenge_id), scorer, Path()):
        handover.write(Path(f"{name}.score.json"), Score(name, challenge_id, result, is_baseline=True))


def assess(**names: Any) -> None:
    datasets = assessment_datasets(Naming(**names), handover.read_scores())
    write_json(Path("assessment_results.json"), datasets)
