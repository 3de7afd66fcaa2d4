"""What a comparison was asked for, checked before any scoring and then carried out on each challenge."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

from epic_bench.api.comparison_tables import ComparisonTables
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, option
from epic_bench.evaluation.comparison import Comparison, EntryReading, analyse_entries, score_entries
from epic_bench.evaluation.entries import is_stream
from epic_bench.evaluation.scorer import Scorer
from epic_bench.leaderboard.method_runs import runs_by_method
from epic_bench.leaderboard.robustness import places
from epic_bench.mapping.maps import ScoreMap
from epic_bench.scoring.result import Result
from epic_bench.storage.streams import PathLike, as_path

if TYPE_CHECKING:
    from epic_bench.consolidation.late_entries import Published
    from epic_bench.report.run import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ComparisonChoices:
    """The arguments of `compare` that hold for every challenge. Bad combinations are refused at once."""

    phase: str | None = None
    noise_threshold: float | None = None
    rank_power: float | None = None
    divide: bool = False
    zero_n: bool = False
    round_only: bool = False
    sparse: bool = False
    scale: str | None = None
    regions: PathLike | None = None
    baselines: bool = False
    report: PathLike | None = None
    analyse: bool = False
    against: PathLike | None = None
    methods: Mapping[str, str] | None = None
    provenance: bool = False

    def __post_init__(self) -> None:
        self.reading()  # It refuses a bad map or scale.
        analyse = option("analyse", True)
        if self.analyse and self.against is not None:
            raise InputError(f"`{analyse}` reads every ranked entry's file, and published entries have none.")
        if self.analyse and self.report is None:
            raise InputError(f"`{analyse}` writes beside a report, so it needs `{option('report')}`.")

    def reading(self) -> EntryReading:
        """How the entries are to be read and mapped."""
        score_map = ScoreMap(self.rank_power, self.divide, self.zero_n, self.round_only)
        return EntryReading(score_map, self.scale, self.sparse)

    def read_published(self, challenge_ids: list[str]) -> "Published | None":
        """The published results that `against` names, or None without `against`."""
        if self.against is None:
            return None
        from epic_bench.consolidation.late_entries import read_published

        return read_published(
            as_path(self.against), challenge_ids, self.phase, self.noise_threshold, self.report
        )


def _warn_of_copies(runs_of_methods: Mapping[str, Sequence[str]], results: Mapping[str, Result]) -> None:
    """Warns if two training runs of a method have equal metrics, since copies narrow its interval."""
    for method, runs in runs_of_methods.items():
        for first, second in combinations(runs, 2):
            if results[first].metrics == results[second].metrics:
                message = (
                    "%s and %s score exactly alike. If they are one run, the interval of %s is too narrow."
                )
                log.warning(message, first, second, method)
                break


class ComparisonPlan:
    """The final settings for comparing the named entries on the given challenges.

    Making a plan checks the entries' names against the published results and the methods' patterns, so that
    such errors come before any scoring.

    Attributes:
        phase: The half that is scored. Published results dictate it, and the noise threshold too.
        runs_by_method: For each method that the user named, the names of the entries that are its runs.
    """

    def __init__(
        self,
        choices: ComparisonChoices,
        published: "Published | None",
        challenge_ids: Collection[str],
        entry_names: Collection[str],
    ) -> None:
        self._choices = choices
        self._published = published
        self.phase = "leaderboard" if choices.phase is None else choices.phase
        self._noise_threshold = choices.noise_threshold or 0
        published_names: set[str] = set()
        if published:
            self.phase = published.phase
            self._noise_threshold = published.noise_threshold
            for challenge_id in challenge_ids:
                published.admit(challenge_id, entry_names)
                published_names.update(published.histories[challenge_id].participants)
        self.runs_by_method = runs_by_method(choices.methods or {}, entry_names, published_names)

    def compare(self, entries: Mapping[str, Any], public: Challenge, gold: Challenge) -> ComparisonTables:
        """Scores the entries, given by name, on one challenge, with any analysis. It writes no report."""
        choices = self._choices
        for name, entry in entries.items():
            if choices.analyse and is_stream(entry):
                raise InputError(
                    f"{name} can be read only once, and the analysis reads it again. Give a file."
                )
        regions = None if choices.regions is None else as_path(choices.regions)
        scorer = Scorer(public, gold, self.phase, self._noise_threshold, regions=regions)
        if self._published:
            self._published.require(public.id, scorer.fingerprint)

        has_report = choices.report is not None
        comparison = score_entries(
            entries,
            scorer,
            choices.reading(),
            baselines=choices.baselines,
            examples=has_report,
            provenance=has_report or choices.provenance,
        )
        _warn_of_copies(self.runs_by_method, comparison.results)
        if choices.analyse:
            ranking = list(places({name: result.metrics for name, result in comparison.results.items()}))
            analysis = analyse_entries(entries, scorer, choices.reading(), comparison.maps, ranking)
            comparison = replace(comparison, analysis=analysis)
        return ComparisonTables(**vars(comparison), runs_by_method=self.runs_by_method)

    def place(self, comparisons: Mapping[str, Comparison]) -> "Run | None":
        """Ranks the entries among the published ones, given the comparisons by challenge id.

        Returns None if there are no published results.
        """
        return self._published.place(comparisons) if self._published else None

    def place_on_its_challenge(self, comparison: Comparison) -> "Run | None":
        """Ranks the entries among the published ones, on this comparison's challenge alone.

        Returns None if there are no published results.
        """
        if not self._published:
            return None
        challenge_id = comparison.challenge_id
        return self._published.only(challenge_id).place({challenge_id: comparison})
