"""Scoring several entries on one challenge, and the `Comparison` that holds their results.

A map turns an entry's raw scores into a submission's five decimals.
"""

import logging
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from epic_bench.errors import InputError, option
from epic_bench.evaluation.analysis import Analysis, analyse
from epic_bench.evaluation.baselines import check_baselines_can_learn, score_baselines
from epic_bench.evaluation.entries import open_entry, raw_scores_beside
from epic_bench.evaluation.examples import window_around
from epic_bench.evaluation.origins import (
    ComparisonOrigin,
    EntryOrigin,
    comparison_origin,
    entry_origin,
    prediction_record,
)
from epic_bench.evaluation.own_units import in_own_units
from epic_bench.evaluation.profiles import SCALES
from epic_bench.evaluation.scorer import Scorer
from epic_bench.mapping.maps import ScoreMap, Submission
from epic_bench.opening.predictions import open_predictions
from epic_bench.scoring.intervals import Difference, difference
from epic_bench.scoring.result import RANKING_METRICS, Example, Profiles, Result
from epic_bench.storage.streams import checksum
from epic_bench.wording.score_table import score_table

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each entry's `Result` by its name. It prints as a short table.

    Attributes:
        results: The result of each entry.
        maps: The record of the map to five decimals, for each entry that was mapped.
        baselines: The baselines' results, if they were asked for.
        examples: Each entry's worst errors, if a report was asked for.
        challenge_id: The challenge that the entries were scored on.
        analysis: What `analyse` found, if it was asked for.
        provenance: The version, the settings and the checksums. None without `provenance` or `report`.

    Example:
        >>> comparison = compare({"mine": "model.npz"}, "held/toyFly")
        >>> comparison.results["mine"].metrics["prauc"]
    """

    results: dict[str, Result]
    maps: dict[str, dict[str, Any]]
    baselines: dict[str, Result] = field(default_factory=dict)
    examples: dict[str, list[Example]] = field(default_factory=dict)
    challenge_id: str = ""
    analysis: Analysis | None = None
    provenance: ComparisonOrigin | None = None

    @property
    def named_baselines(self) -> dict[str, Result]:
        """The baselines under names such as `baseline:hexamer`."""
        return {f"baseline:{name}": result for name, result in self.baselines.items()}

    @property
    def everyone(self) -> list[tuple[str, Result]]:
        """The name and the result of each entry, and then of each baseline."""
        return [*self.results.items(), *self.named_baselines.items()]

    def differences(self) -> Iterator[tuple[str, str, str, Difference]]:
        """Yields two names, a ranking metric, and the first's score minus the second's, for each pair.

        The first is an entry, and the second a later entry or a baseline. The interval is paired.
        """
        for place, (first, first_result) in enumerate(self.results.items()):
            for second, second_result in self.everyone[place + 1 :]:
                for metric in RANKING_METRICS:
                    yield first, second, metric, difference(first_result, second_result, metric)

    def __repr__(self) -> str:
        return "\n".join(score_table(self.everyone))


@dataclass(frozen=True)
class EntryReading:
    """The user's settings for reading all entries.

    Attributes:
        score_map: The map from raw scores to five decimals.
        scale: How raw scores relate to predicted read rates (log, linear or log1p), or None if unknown.
        sparse: Whether tracks may have gaps.
    """

    score_map: ScoreMap = field(default_factory=ScoreMap)
    scale: str | None = None
    sparse: bool = False

    def __post_init__(self) -> None:
        if self.scale is not None and self.scale not in SCALES:
            raise InputError(f"The scale is log, linear or log1p, not {self.scale!r}.")


def _scale_of_files(name: str, files: Sequence[Path], stated_scale: str) -> str:
    """The scale of an entry's raw scores.

    If the entry is one file for which `predict` recorded a scale, the recorded scale is used, with a warning
    if it differs from `stated_scale`. Otherwise `stated_scale` is used.
    """
    recorded_scale = prediction_record(files[0]).get("scale") if len(files) == 1 else None
    if recorded_scale not in SCALES or recorded_scale == stated_scale:
        return stated_scale
    log.warning(
        "%s is read on the scale %s, as `predict` recorded, not %s.", name, recorded_scale, stated_scale
    )
    return str(recorded_scale)


def _profile_metrics(
    name: str, entry: Any, submission: Submission, scorer: Scorer, stated_scale: str | None
) -> dict[str, Profiles]:
    """The jsd, profile_r and log_count_r of an entry that has been scored, as `Scorer.profiles` gives them.

    They need raw scores on a known scale. A scale that the predictions carry comes before `stated_scale`, and
    with neither the dict is empty. For a submission, the raw scores that `predict` left beside it are used.
    If there are none, the dict is empty and a warning is logged.
    """
    predictions = submission.predictions
    if predictions.scale:
        return scorer.profiles(predictions.read(), predictions.scale)
    if not stated_scale:
        return {}
    if not submission.is_unchanged and predictions.are_raw:
        return scorer.profiles(predictions.read(), _scale_of_files(name, predictions.files, stated_scale))
    raw_file = raw_scores_beside(entry, scorer.truth.public)
    if raw_file:
        with open_predictions(raw_file, scorer.truth.public) as raw:
            return scorer.profiles(raw.read(), _scale_of_files(name, [raw_file], stated_scale))
    message = "%s is a submission, which has no rates for `%s`. Name the file of raw scores."
    log.warning(message, name, option("scale"))
    return {}


def _score_with_examples(submission: Submission, scorer: Scorer) -> tuple[Result, list[Example]]:
    """The submission's result, and examples of its worst errors, whose loci show its raw scores."""
    result, examples = submission.read(scorer.score_with_examples)
    shown = [(window_around(scorer.context, each.contig, each.position), each.locus) for each in examples]
    loci = in_own_units(submission, shown)
    return result, [replace(example, locus=locus) for example, locus in zip(examples, loci, strict=True)]


def score_entries(
    entries: Mapping[str, Any],
    scorer: Scorer,
    reading: EntryReading,
    *,
    baselines: bool,
    examples: bool,
    provenance: bool,
) -> Comparison:
    """Scores the entries, given by name, one after another.

    `baselines`, `examples` and `provenance` say whether to fill the `Comparison` fields of those names.
    """
    challenge = scorer.truth.public
    if baselines:
        check_baselines_can_learn(challenge)
    comparison = Comparison({}, {}, challenge_id=challenge.id)
    origins: dict[str, EntryOrigin] = {}
    for name, entry in entries.items():
        with (
            open_entry(name, entry, challenge, reading.score_map, sparse=reading.sparse) as submission,
            ThreadPoolExecutor(1) as background,
        ):
            # The checksum is taken while the entry is scored, so that its bytes come off the disk once.
            files = submission.predictions.files if provenance else []
            pending_sha256 = background.submit(copy_context().run, checksum, *files)
            if examples:
                result, comparison.examples[name] = _score_with_examples(submission, scorer)
            else:
                result = submission.read(scorer.score)
            figures = _profile_metrics(name, entry, submission, scorer, reading.scale)
            comparison.results[name] = replace(result, profiles=figures)
            if not submission.is_unchanged:
                comparison.maps[name] = submission.record
            if provenance:
                origins[name] = entry_origin(submission, pending_sha256)
    if baselines:
        comparison.baselines.update(score_baselines(challenge, scorer))
    if provenance:
        return replace(comparison, provenance=comparison_origin(scorer, origins))
    return comparison


def analyse_entries(
    entries: Mapping[str, Any],
    scorer: Scorer,
    reading: EntryReading,
    mapped: Container[str],
    ranking: list[str],
) -> Analysis:
    """Runs `--analyse` on entries that have been scored, which reads each entry again.

    `mapped` has the names of the entries that the map was applied to, and `ranking` all names, best first.
    """

    def read_entry(name: str, use_levels: Callable[..., Any]) -> Any:
        """Opens the named entry, and returns what `use_levels` makes of its values, in integer chunks."""
        # An unmapped entry gets the empty map, or the warning that the map is not used would be repeated.
        score_map = reading.score_map if name in mapped else ScoreMap()
        challenge = scorer.truth.public
        with open_entry(name, entries[name], challenge, score_map, sparse=reading.sparse) as submission:
            return submission.read(use_levels)

    return analyse(scorer, read_entry, ranking)
