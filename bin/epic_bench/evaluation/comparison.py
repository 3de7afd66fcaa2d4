"""A participant's own experiments: several entries side by side, and one under several rank powers."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import Challenge, PathLike
from epic_bench.errors import InputError
from epic_bench.evaluation.scorer import Scorer
from epic_bench.prediction.settings import ALPHAS
from epic_bench.scoring.intervals import Difference, difference
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.submission.levels import choose_map, rank_power_map, sorted_scores
from epic_bench.submission.scores import Scores, is_text_file, score_reader
from epic_bench.submission.validation import submission_levels

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Comparison:
    """`maps` says how each entry that was no submission became one."""

    results: dict[str, Result]
    maps: dict[str, dict[str, Any]]

    def differences(self) -> Iterator[tuple[str, str, str, Difference]]:
        """Two entries, a metric, and the first's score minus the second's."""
        for first, second in combinations(self.results, 2):
            for metric in RANKING_METRICS:
                yield first, second, metric, difference(self.results[first], self.results[second], metric)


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


def compare(
    entries: Mapping[str, Scores],
    challenge: PathLike,
    *,
    gold: PathLike | None = None,
    phase: str = "leaderboard",
    noise_threshold: float = 0,
    rank_power: float | None = None,
) -> Comparison:
    """Scores, intervals, diagnosis and paired differences. `gold` is the secret folder, if it lies apart.

    Arrays are rounded as `convert` would round them, since rounding changes the scores.
    """
    public, comparison = Challenge.at(challenge), Comparison({}, {})
    scorer = Scorer(public, Challenge.at(gold or challenge), phase, noise_threshold)
    for name, scores in entries.items():
        if file := _submission(scores, public):
            if rank_power is not None:
                log.warning("%s is a submission, so it is scored as it is, without the rank power.", name)
            comparison.results[name] = scorer.score(submission_levels(file, public.template))
            continue
        with _naming(name), score_reader(scores, public) as read:
            level_map = choose_map(read, public, rank_power=rank_power)
            comparison.results[name] = scorer.score(level_map.apply(read()))
            comparison.maps[name] = level_map.record
    return comparison


def sweep(
    scores: Scores,
    challenge: PathLike,
    alphas: Sequence[float] = ALPHAS,
    *,
    gold: PathLike | None = None,
    phase: str = "leaderboard",
    noise_threshold: float = 0,
) -> dict[float, Result]:
    """The result of `rank^-alpha` for each alpha, with ranks rescaled to the real test's length."""
    public = Challenge.at(challenge)
    scorer = Scorer(public, Challenge.at(gold or challenge), phase, noise_threshold)
    with score_reader(scores, public) as read:
        ascending = sorted_scores(read, public.template.length)
        maps = {alpha: rank_power_map(ascending, alpha, public.settings.real_test_length) for alpha in alphas}
        del ascending
        return {alpha: scorer.score(map(level_map.function, read())) for alpha, level_map in maps.items()}
