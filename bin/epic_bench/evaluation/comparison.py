"""Several entries side by side."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError
from epic_bench.evaluation.baselines import score_baselines
from epic_bench.evaluation.score_table import score_table
from epic_bench.evaluation.scorer import Scorer
from epic_bench.scoring.intervals import Difference, difference
from epic_bench.scoring.result import RANKING_METRICS, Example, Result
from epic_bench.scoring.tally import Array
from epic_bench.submission.levels import choose_map
from epic_bench.submission.scores import Scores, is_text_file, score_reader
from epic_bench.submission.validation import submission_levels

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each entry's `Result` by its name. It prints as a short table.

    `maps` says how each entry that was no submission became one. `baselines` are there if they were asked
    for, and `examples` of each entry's errors if a report was.
    """

    results: dict[str, Result]
    maps: dict[str, dict[str, Any]]
    baselines: dict[str, Result] = field(default_factory=dict)
    examples: dict[str, list[Example]] = field(default_factory=dict)
    challenge_id: str = ""

    @property
    def everyone(self) -> list[tuple[str, Result]]:
        """The entries, and then the baselines under names such as `baseline:hexamer`."""
        return [*self.results.items(), *((f"baseline:{name}", each) for name, each in self.baselines.items())]

    def differences(self) -> Iterator[tuple[str, str, str, Difference]]:
        """An entry, a later one or a baseline, a metric, and the first's score minus the second's."""
        for number, (first, result) in enumerate(self.results.items(), 1):
            for second, other in self.everyone[number:]:
                for metric in RANKING_METRICS:
                    yield first, second, metric, difference(result, other, metric)

    def __repr__(self) -> str:
        return "\n".join(score_table(self.everyone))


def _submission(scores: Scores, challenge: Challenge) -> str | None:
    """The entry's text file, which may lie in a folder as the workflow takes it."""
    if isinstance(scores, str | os.PathLike) and (file := Path(scores, f"{challenge.id}.txt.gz")).is_file():
        return str(file)
    return str(scores) if is_text_file(scores) else None


@contextmanager
def _naming(entry: str) -> Iterator[None]:
    """An array's faults have no file name to tell the entries apart."""
    try:
        yield
    except InputError as fault:
        if str(fault).startswith(entry):
            raise
        raise InputError(f"{entry}: {fault}") from fault


@contextmanager
def entry_levels(
    name: str, scores: Scores, challenge: Challenge, rank_power: float | None
) -> Iterator[tuple[Iterable[Array], dict[str, Any] | None]]:
    """An entry's levels and, if it was no submission, how it became one."""
    if file := _submission(scores, challenge):
        if rank_power is not None:
            log.warning("%s is a submission, so it is scored as it is, without the rank power.", name)
        yield submission_levels(file, challenge.template), None
        return
    with _naming(name), score_reader(scores, challenge) as read:
        level_map = choose_map(read, challenge, rank_power=rank_power)
        yield level_map.apply(read()), level_map.record


def score_entries(
    entries: Mapping[str, Scores], scorer: Scorer, rank_power: float | None, baselines: bool, examples: bool
) -> Comparison:
    public = scorer.truth.public
    needs = [public.genome_file, public.template_file("train"), public.counts_file("train")] * baselines
    if missing := [file for file in needs if not file.exists()]:
        raise InputError(f"{missing[0]} is missing. The baselines learn from the genome and the train part.")
    comparison = Comparison({}, {}, challenge_id=public.id)
    for name, scores in entries.items():
        with entry_levels(name, scores, public, rank_power) as (levels, record):
            if examples:
                comparison.results[name], comparison.examples[name] = scorer.score_with_examples(levels)
            else:
                comparison.results[name] = scorer.score(levels)
        if record:
            comparison.maps[name] = record
    if baselines:
        comparison.baselines.update(score_baselines(public, scorer))
    return comparison
