"""Verdicts and scores as OEB's datasets."""

from epic_bench.consolidation.records import Score, Verdict
from epic_bench.oeb import datasets
from epic_bench.oeb.datasets import Dataset, Naming
from epic_bench.scoring.intervals import standard_error
from epic_bench.scoring.result import Result


def participant_dataset(naming: Naming, verdict: Verdict) -> Dataset:
    return datasets.participant(
        naming, verdict.participant_id, verdict.challenges, verdict.status, verdict.date
    )


def assessment_datasets(naming: Naming, scores: list[Score]) -> list[Dataset]:
    """Baselines are left out: OEB would take them for participants."""
    return [
        dataset
        for score in scores
        if not score.is_baseline
        for dataset in datasets.assessments(
            naming, score.participant_id, score.challenge, score.result.metrics, standard_errors(score.result)
        )
    ]


def standard_errors(result: Result) -> dict[str, float]:
    return {metric: standard_error(values) for metric, values in result.replicates.items()}
