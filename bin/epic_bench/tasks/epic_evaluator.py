"""This benchmark as a GAME Evaluator, for those who run GAME's modules without Nextflow."""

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
    """A mount hides the folder's name. Each of EPIC's assemblies has a test length of its own."""
    if challenge_id and challenge_id in challenge_ids(folder):
        folder /= challenge_id
    unnamed = Challenge.at(folder)
    by_length = {settings.real_test_length: name for name, settings in EPIC_ASSEMBLIES.items()}
    challenge_id = challenge_id or unnamed.stored_settings.get("id") or by_length.get(unnamed.template.length)
    if not challenge_id and "species" not in unnamed.stored_settings:
        log.warning(
            "The species is taken to be %r. Name it with --challenge or in challenge.json.", unnamed.id
        )
    return Challenge(check_id(str(challenge_id)), folder) if challenge_id else unnamed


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
    """Writes the submission and its record, then adds the scores to the summary, which it gives."""
    has_truth = challenge.counts_file("test").exists()
    scorer = Scorer(challenge, challenge, phase, noise_threshold, diagnose=False) if has_truth else None
    submission = output_dir / f"{challenge.id}.txt.gz"
    ask = partial(PredictorSource, url, challenge, settings)
    record = write_prediction(ask, challenge, submission, ScoreMap(**level_map), will_be_scored=has_truth)
    predictor = record["predictor"]
    metrics: dict[str, float] = {}
    warnings = ["The challenge has no truth, so the submission is written but its scores are NaN."]
    if scorer:
        result = scorer.score(submission_levels(submission, challenge.template))
        metrics, warnings = result.metrics, result.warnings
    for warning in warnings:
        log.warning("%s", warning)
    asked = {
        f"{key}_requested".replace("scale", "scale_prediction"): value
        for key, value in predictor["task"].items()
    }
    task = {"name": asked.pop("name_requested"), **asked, **predictor["actual"]}
    rows = [
        SummaryRow(f"EPIC {challenge.id} ({phase})", metric, metrics.get(metric), [task])
        for metric in METRICS
    ]
    return append_summary(output_dir, versioned_name("epic_evaluator"), predictor["name"], rows)
