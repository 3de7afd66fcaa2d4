"""Several entries side by side."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from epic_bench.errors import InputError, option
from epic_bench.evaluation.analysis import Analysis, analyse
from epic_bench.evaluation.baselines import score_baselines
from epic_bench.evaluation.entries import Entries, named_entries, open_entry, read_entry
from epic_bench.evaluation.scorer import Scorer
from epic_bench.scoring.intervals import Difference, difference
from epic_bench.scoring.result import RANKING_METRICS, Example, Result
from epic_bench.submission.levels import ScoreMap, Submission
from epic_bench.wording.score_table import score_table

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each entry's `Result` by its name. It prints as a short table.

    `maps` says how each entry that was no submission became one. `baselines` are there if they were asked
    for, and `examples` of each entry's errors if a report was. So is the `analysis`.
    """

    results: dict[str, Result]
    maps: dict[str, dict[str, Any]]
    baselines: dict[str, Result] = field(default_factory=dict)
    examples: dict[str, list[Example]] = field(default_factory=dict)
    challenge_id: str = ""
    analysis: Analysis | None = None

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


def score_entries(
    entries: Entries,
    scorer: Scorer,
    score_map: ScoreMap,
    *,
    baselines: bool,
    examples: bool,
    scale: str | None = None,
) -> Comparison:
    public = scorer.truth.public
    needs = [public.genome_file, public.template_file("train"), public.counts_file("train")] * baselines
    if missing := [file for file in needs if not file.exists()]:
        raise InputError(f"{missing[0]} is missing. The baselines learn from the genome and the train part.")
    comparison = Comparison({}, {}, challenge_id=public.id)
    for name, entry in named_entries(entries, public).items():
        with open_entry(name, entry, public, score_map) as predictions:
            if examples:
                scored, record = read_entry(name, predictions, score_map, scorer.score_with_examples)
                comparison.results[name], comparison.examples[name] = scored
            else:
                comparison.results[name], record = read_entry(name, predictions, score_map, scorer.score)
            if rates := predictions.scale or (record and predictions.are_raw and scale):
                profiles = scorer.profiles(predictions.read(), rates)
                comparison.results[name] = replace(comparison.results[name], profiles=profiles)
            elif scale:
                log.warning("%s is a submission, which has no rates for `%s`.", name, option("scale"))
        if record:
            comparison.maps[name] = record
    if baselines:
        comparison.baselines.update(score_baselines(public, scorer))
    return comparison


def analyse_entries(entries: Entries, scorer: Scorer, score_map: ScoreMap, ranking: list[str]) -> Analysis:
    """Reads each entry again. `ranking` has their names from the best down."""
    public = scorer.truth.public

    def read(name: str, entry: Any, use: Callable[..., Any]) -> Any:
        with open_entry(name, entry, public, score_map) as predictions:
            return Submission(predictions, score_map, is_final=predictions.is_text).read(use)

    named = named_entries(entries, public)
    return analyse(scorer, {name: partial(read, name, entry) for name, entry in named.items()}, ranking)
