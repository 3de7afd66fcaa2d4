"""Verdicts and scores as OEB's datasets."""

from epic_bench.consolidation.records import Score, Verdict
from epic_bench.oeb.datasets import Dataset, Measurement, Naming
from epic_bench.oeb.names import slug
from epic_bench.scoring.intervals import standard_error
from epic_bench.scoring.result import Result


def participant_dataset(naming: Naming, verdict: Verdict) -> Dataset:
    scope = verdict.challenges if naming.event_label and len(verdict.challenges) == 1 else ()
    return {
        "_id": naming.dataset_id(*scope, slug(verdict.participant_id), "P"),
        "type": "participant",
        "community_id": naming.community_id,
        "challenge_id": verdict.challenges,
        "participant_id": verdict.participant_id,
        "datalink": {"attrs": ["archive"], "status": verdict.status, "validation_date": verdict.date},
    }


def assessment_datasets(naming: Naming, scores: list[Score]) -> list[Dataset]:
    """Baselines are left out: OEB would take them for participants."""
    return [
        {
            "_id": naming.dataset_id(score.challenge, metric, slug(score.participant_id), "A"),
            "type": "assessment",
            "community_id": naming.community_id,
            "challenge_id": score.challenge,
            "participant_id": score.participant_id,
            "metrics": {"metric_id": metric, "value": value} | ({} if stderr is None else {"stderr": stderr}),
        }
        for score in scores
        if not score.is_baseline
        for metric, (value, stderr) in measurements(score.result).items()
    ]


def measurements(result: Result) -> dict[str, Measurement]:
    errors = {metric: standard_error(values) for metric, values in result.replicates.items()}
    return {metric: Measurement(float(value), errors.get(metric)) for metric, value in result.metrics.items()}
