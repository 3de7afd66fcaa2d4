"""Several entries side by side."""

import logging
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from epic_bench.errors import InputError, option
from epic_bench.evaluation.analysis import Analysis, analyse
from epic_bench.evaluation.baselines import score_baselines
from epic_bench.evaluation.entries import Entries, named_entries, open_entry, raw_scores_beside
from epic_bench.evaluation.scorer import Scorer
from epic_bench.mapping.maps import ScoreMap
from epic_bench.opening.predictions import open_predictions
from epic_bench.scoring.intervals import Difference, difference
from epic_bench.scoring.result import RANKING_METRICS, Example, Result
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
        with open_entry(name, entry, public, score_map) as submission:
            if examples:
                result, comparison.examples[name] = submission.read(scorer.score_with_examples)
            else:
                result = submission.read(scorer.score)
            predictions = submission.predictions
            if not submission.is_unchanged:
                comparison.maps[name] = submission.record
            if rates := predictions.scale or (name in comparison.maps and predictions.are_raw and scale):
                result = replace(result, profiles=scorer.profiles(predictions.read(), rates))
            elif scale and (file := raw_scores_beside(entry, public)):
                with open_predictions(file, public) as raw:
                    result = replace(result, profiles=scorer.profiles(raw.read(), scale))
            elif scale:
                message = "%s is a submission, which has no rates for `%s`. Name the file of raw scores."
                log.warning(message, name, option("scale"))
        comparison.results[name] = result
    if baselines:
        comparison.baselines.update(score_baselines(public, scorer))
    return comparison


def analyse_entries(
    entries: Entries, scorer: Scorer, score_map: ScoreMap, mapped: Container[str], ranking: list[str]
) -> Analysis:
    """Reads each entry again. The `mapped` took the map, and `ranking` has all from the best down."""
    named = named_entries(entries, public := scorer.truth.public)

    def read(name: str, use: Callable[..., Any]) -> Any:
        with open_entry(name, named[name], public, score_map if name in mapped else ScoreMap()) as entry:
            return entry.read(use)

    return analyse(scorer, read, ranking)
