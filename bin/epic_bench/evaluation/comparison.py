"""A participant's own experiments: several entries side by side, and one under several rank powers."""

import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError
from epic_bench.evaluation.scorer import Judge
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
    entries: Mapping[str, Scores], challenge: Challenge, judge: Judge, rank_power: float | None
) -> Comparison:
    """Arrays are rounded as `convert` would round them, since rounding changes the scores."""
    comparison = Comparison({}, {})
    for name, scores in entries.items():
        if file := _submission(scores, challenge):
            if rank_power is not None:
                log.warning("%s is a submission, so it is scored as it is, without the rank power.", name)
            comparison.results[name] = judge.assess(submission_levels(file, challenge.template))
            continue
        with tempfile.TemporaryFile() as scratch, _naming(name):
            read = score_reader(scores, challenge, scratch)
            real_length = challenge.settings.real_test_length
            level_map = choose_map(
                read, challenge.template.length, rank_power=rank_power, real_length=real_length
            )
            comparison.results[name] = judge.assess(level_map.apply(read()))
            comparison.maps[name] = level_map.record
    return comparison


def sweep(scores: Scores, challenge: Challenge, judge: Judge, alphas: Sequence[float]) -> dict[float, Result]:
    with tempfile.TemporaryFile() as scratch:
        read = score_reader(scores, challenge, scratch)
        ascending = sorted_scores(read, challenge.template.length)
        maps = {
            alpha: rank_power_map(ascending, alpha, challenge.settings.real_test_length) for alpha in alphas
        }
        del ascending
        return {alpha: judge.assess(map(level_map.function, read())) for alpha, level_map in maps.items()}
