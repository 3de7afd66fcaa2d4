"""This benchmark as a GAME Evaluator, for users who run GAME's modules without Nextflow.

In the GAME protocol, an *Evaluator* sends DNA sequences over HTTP to a *Predictor*, which serves a model, and
scores the answers. A *submission* is a file with a score for each position of a challenge's test part.
"""

import logging
from functools import partial
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import EPIC_ASSEMBLIES, Challenge, challenge_ids, check_id
from epic_bench.evaluation.scorer import Scorer
from epic_bench.game.evaluator.summary import SummaryRow, append_summary
from epic_bench.game.naming import versioned_name
from epic_bench.mapping.maps import ScoreMap
from epic_bench.prediction.predictor import PredictorSource
from epic_bench.prediction.running import write_prediction
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.scoring.result import METRICS
from epic_bench.uploads.validation import submission_levels

log = logging.getLogger(__name__)


def mounted_challenge(folder: Path, challenge_id: str | None) -> Challenge:
    """The challenge in a folder that is mounted in a container, where the folder's name is not its id.

    The id is `challenge_id`, or else the id in `challenge.json`, or else the id of the EPIC assembly whose
    test part has exactly as many positions, or else the folder's name. If `folder` holds several challenges,
    `challenge_id` chooses the subfolder.
    """
    if challenge_id and challenge_id in challenge_ids(folder):
        folder /= challenge_id
    unnamed = Challenge.at(folder)
    challenge_id = challenge_id or unnamed.stored_settings.get("id") or _epic_id_by_length(unnamed)
    if challenge_id:
        return Challenge(check_id(str(challenge_id)), folder)
    if "species" not in unnamed.stored_settings:
        log.warning(
            "The species is taken to be %r. Name it with --challenge or in challenge.json.", unnamed.id
        )
    return unnamed


def _epic_id_by_length(challenge: Challenge) -> str | None:
    """The id of the EPIC assembly whose test part has as many positions as the challenge's, or None.

    A match is logged as a warning, since another challenge could have the same length.
    """
    for challenge_id, settings in EPIC_ASSEMBLIES.items():
        if settings.real_test_length == challenge.template.length:
            log.warning(
                "The challenge is taken to be %s, whose test has exactly this length. If it is another, name "
                "it with --challenge.",
                challenge_id,
            )
            return challenge_id
    return None


def evaluate(
    url: str,
    challenge: Challenge,
    output_dir: Path,
    settings: PredictionSettings,
    *,
    phase: str,
    noise_threshold: float,
    **level_map: Any,
) -> Path:
    """Writes the Predictor's submission, adds its scores to GAME's summary, and returns the summary's path.

    If the challenge has no test counts, the submission is still written and its metrics are NaN. `level_map`
    has the keyword arguments of `ScoreMap`, which maps raw values to scores from 0 to 1.
    """
    # The truth is read first, so that a fault in it shows before the Predictor has worked for hours.
    has_truth = challenge.counts_file("test").exists()
    scorer = Scorer(challenge, challenge, phase, noise_threshold, diagnose=False) if has_truth else None

    submission = output_dir / f"{challenge.id}.txt.gz"
    open_source = partial(PredictorSource, url, challenge, settings)
    score_map = ScoreMap(**level_map)
    record = write_prediction(open_source, challenge, submission, score_map, will_be_scored=has_truth)

    metrics: dict[str, float] = {}
    if scorer:
        result = scorer.score(submission_levels(submission, challenge.template))
        metrics = result.metrics
        for warning in result.warnings:
            log.warning("%s", warning)
    else:
        log.warning("The challenge has no truth, so the submission is written but its scores are NaN.")

    predictor = record["predictor"]
    description = f"EPIC {challenge.id} ({phase})"
    task = _task_in_summary(predictor)
    rows = [SummaryRow(description, metric, metrics.get(metric), [task]) for metric in METRICS]
    return append_summary(output_dir, versioned_name("epic_evaluator"), predictor["name"], rows)


def _task_in_summary(predictor: dict[str, Any]) -> dict[str, Any]:
    """The prediction task as GAME's summary lists it, from the Predictor's part of a prediction record.

    It has the task's name, each requested setting under a key that ends in `_requested`, and the settings
    that the Predictor says it used.
    """
    task = {"name": predictor["task"]["name"]}
    for key, value in predictor["task"].items():
        if key == "scale":
            task["scale_prediction_requested"] = value
        elif key != "name":
            task[f"{key}_requested"] = value
    return task | dict(predictor["actual"])
