"""Entries' verdicts and scores as the JSON datasets of OpenEBench (OEB)."""

from collections.abc import Iterable

from epic_bench.consolidation.records import Score, Verdict
from epic_bench.oeb.datasets import Dataset, Measurement, Naming
from epic_bench.oeb.names import slug
from epic_bench.scoring.intervals import standard_error
from epic_bench.scoring.result import Result


def participant_dataset(naming: Naming, verdict: Verdict) -> Dataset:
    """The dataset that says who entered which challenges, and whether the entry was valid."""
    id_parts = [slug(verdict.participant_id), "P"]
    # By OEB's conventions, the id of an entry for a single challenge names that challenge.
    if naming.event_label and len(verdict.challenges) == 1:
        id_parts = [verdict.challenges[0], *id_parts]
    return {
        "_id": naming.dataset_id(*id_parts),
        "type": "participant",
        "community_id": naming.community_id,
        "challenge_id": verdict.challenges,
        "participant_id": verdict.participant_id,
        "datalink": {"attrs": ["archive"], "status": verdict.status, "validation_date": verdict.date},
    }


def assessment_datasets(naming: Naming, scores: Iterable[Score]) -> list[Dataset]:
    """An assessment dataset for each metric of each participant's score.

    Baselines are left out, since OEB would take them for entries.
    """
    datasets = []
    for score in scores:
        if not score.is_baseline:
            for metric, measurement in measurements(score.result).items():
                datasets.append(_assessment(naming, score, metric, measurement))
    return datasets


def _assessment(naming: Naming, score: Score, metric: str, measurement: Measurement) -> Dataset:
    """The dataset of one metric of one score."""
    figures = {"metric_id": metric, "value": measurement.value}
    if measurement.stderr is not None:
        figures["stderr"] = measurement.stderr
    return {
        "_id": naming.dataset_id(score.challenge, metric, slug(score.participant_id), "A"),
        "type": "assessment",
        "community_id": naming.community_id,
        "challenge_id": score.challenge,
        "participant_id": score.participant_id,
        "metrics": figures,
    }


def measurements(result: Result) -> dict[str, Measurement]:
    """Each metric's value, with its standard error if it has bootstrap replicates."""
    errors = {metric: standard_error(values) for metric, values in result.replicates.items()}
    return {metric: Measurement(float(value), errors.get(metric)) for metric, value in result.metrics.items()}
