"""Comparing entries, and looking at where they err."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from epic_bench.api.report_folder import outdated_files
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import read_truth
from epic_bench.errors import InputError, option
from epic_bench.evaluation.comparison import Comparison, analyse_entries, score_entries
from epic_bench.evaluation.entries import Entries, is_stream, named_entries, open_entry
from epic_bench.evaluation.locus import named_window
from epic_bench.evaluation.scorer import Scorer
from epic_bench.leaderboard.robustness import places
from epic_bench.mapping.maps import ScoreMap
from epic_bench.opening.predictions import Scores
from epic_bench.scoring.intervals import Difference, difference, interval
from epic_bench.scoring.result import METRICS, RANKING_METRICS
from epic_bench.storage.streams import PathLike, as_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from epic_bench.consolidation.late_entries import Published
    from epic_bench.report.run import Run

_FIGURE_ENDINGS = (".svg", ".png", ".pdf")


@dataclass(frozen=True, repr=False)
class ComparisonTables(Comparison):
    """A `Comparison` with its tables as pandas DataFrames. With `against`, `placed` has all the ranks."""

    placed: "Run | None" = None

    def differences(self) -> Iterator[tuple[str, str, str, Difference]]:
        """As a `Comparison` gives them, and then each entry's against the published ones with intervals."""
        yield from super().differences()
        boards = self.placed.boards if self.placed else []
        published = [s for b in boards if b.challenge == self.challenge_id for s in b.ranked if not s.is_new]
        for (name, result), other, metric in product(self.results.items(), published, RANKING_METRICS):
            if other.result.replicates:
                yield name, other.name, metric, difference(result, other.result, metric)

    @property
    def leaderboard(self) -> "DataFrame":
        """With `against`, the ranks among the published entries, with the columns of `leaderboard.tsv`."""
        from pandas import DataFrame

        from epic_bench.report.tables import leaderboard_columns, leaderboard_rows

        if not self.placed:
            raise InputError("There is no leaderboard. Give `against` to be ranked among published entries.")
        return DataFrame(leaderboard_rows(self.placed), columns=leaderboard_columns(self.placed))

    @property
    def scores(self) -> "DataFrame":
        """A row for each entry and baseline: the four metrics, and the 95% intervals of two."""
        from pandas import DataFrame, Index

        rows = [
            {metric: float(result.metrics.get(metric, "nan")) for metric in METRICS}
            | {
                f"{metric}_{end}": bound
                for metric, values in result.replicates.items()
                for end, bound in zip(("low", "high"), interval(values), strict=True)
            }
            for _, result in self.everyone
        ]
        return DataFrame(rows, Index([name for name, _ in self.everyone], name="participant_id"))

    @property
    def pairs(self) -> "DataFrame":
        """The paired `differences()`, with their 95% intervals."""
        from pandas import DataFrame

        rows = [(*pair, gap.value, gap.low, gap.high, gap.is_real) for *pair, gap in self.differences()]
        return DataFrame(rows, columns=["first", "second", "metric", "value", "low", "high", "is_real"])

    @property
    def breakdown(self) -> "DataFrame":
        """The scores of each group, with the columns of `breakdown.tsv`."""
        from pandas import DataFrame

        from epic_bench.report.tables import breakdown_rows

        return DataFrame(breakdown_rows(self.challenge_id, self.results, self.baselines))

    @property
    def summits(self) -> "DataFrame":
        """The shares of summits hit, with the columns of `summits.tsv`."""
        from pandas import DataFrame

        from epic_bench.report.tables import summit_rows

        return DataFrame(summit_rows(self.challenge_id, self.results, self.baselines))

    @property
    def profiles(self) -> "DataFrame":
        """The papers' figures, with the columns of `profiles.tsv`."""
        from pandas import DataFrame

        from epic_bench.report.tables import profile_rows

        return DataFrame(profile_rows(self.challenge_id, self.results))


def compare(
    entries: Entries,
    challenge: PathLike,
    *,
    gold: PathLike | None = None,
    phase: str | None = None,
    noise_threshold: float | None = None,
    rank_power: float | None = None,
    divide: bool = False,
    zero_n: bool = False,
    round_only: bool = False,
    regions: PathLike | None = None,
    baselines: bool = False,
    report: PathLike | None = None,
    scale: str | None = None,
    analyse: bool = False,
    against: "PathLike | Published | None" = None,
) -> ComparisonTables:
    """Scores, intervals, diagnosis and paired differences.

    Args:
        entries: One entry, a list of them, or a dict of them by name. Each is a submission, a `Model`, or
            scores in any form that `convert` takes, which are mapped as it would map them.
        challenge: The challenge's folder.
        gold: Its secret folder, if that lies apart.
        phase: `leaderboard`, the default, scores the first half, `final` the second, and `whole` both.
        noise_threshold: Positions with 0 < count <= this are left out. By default 0.
        rank_power, divide, zero_n, round_only: The map to five decimals, as for `convert`.
        regions: A BED, GFF or GTF file whose classes are scored apart. By default the challenge's own.
        baselines: Whether to train and score chance, the dinucleotide and the hexamer too.
        report: A folder for `report.html`, its tables and its plots. They show the truth.
        scale: `log` or `linear`, if raw scores are rates. That gives the papers' figures, in `profiles`.
        analyse: Whether the report also ranks the entries under other rules, and says which sites they share.
        against: A published folder of results, or a table of scores, to rank the entries among as late ones.
            The folder's phase and threshold become the defaults. A table needs `phase`.

    Example:
        comparison = api.compare({"mine": "model.npz"}, "held/toyFly", baselines=True)
        print(comparison)
        comparison.breakdown.query("by == 'resolution'")
    """
    public, secret = Challenge.at(challenge), Challenge.at(gold or challenge)
    score_map = ScoreMap(rank_power, divide, zero_n, round_only)
    if scale not in (None, "log", "linear"):
        raise InputError(f"The scale is log or linear, not {scale!r}.")
    if analyse and against is not None:
        raise InputError(
            f"`{option('analyse', True)}` reads every ranked entry's file, and published entries have none."
        )
    if analyse and report is None:
        raise InputError(
            f"`{option('analyse', True)}` writes beside a report, so it needs `{option('report')}`."
        )
    if analyse and (
        streams := [name for name, each in named_entries(entries, public).items() if is_stream(each)]
    ):
        raise InputError(f"{streams[0]} can be read only once, and the analysis reads it again. Give a file.")
    if against is not None:
        from epic_bench.consolidation.late_entries import Published, read_published

        if not isinstance(against, Published):
            against = read_published(as_path(against), [public.id], phase, noise_threshold, report)
        against.admit(public.id, entries := named_entries(entries, public))
        phase, noise_threshold = against.phase, against.noise_threshold
    outdated = [] if report is None else outdated_files(as_path(report))
    phase = "leaderboard" if phase is None else phase
    scorer = Scorer(
        public, secret, phase, noise_threshold or 0, regions=None if regions is None else as_path(regions)
    )
    if against is not None:
        against.require(public.id, scorer.fingerprint)
    found = score_entries(
        entries, scorer, score_map, baselines=baselines, examples=report is not None, scale=scale
    )
    if analyse:
        ranking = places({name: result.metrics for name, result in found.results.items()})
        found = replace(found, analysis=analyse_entries(entries, scorer, score_map, found.maps, [*ranking]))
    placed = against.place({public.id: found}) if against is not None else None
    if report is not None:
        from epic_bench.report.writing import comparison_run, write_report

        run = placed or comparison_run(public.id, phase, found.results, found.baselines)
        analyses = {public.id: found.analysis} if found.analysis else {}
        for file in outdated:
            file.unlink(missing_ok=True)
        write_report(as_path(report), replace(run, examples=found.examples, analyses=analyses))
    return ComparisonTables(**vars(found), placed=placed)


def draw_locus(
    scores: Scores,
    challenge: PathLike,
    locus: str,
    output: PathLike | None = None,
    *,
    gold: PathLike | None = None,
    phase: str = "leaderboard",
    rank_power: float | None = None,
) -> "Figure":
    """A matplotlib figure of a locus: the reads above and the entry's scores below, on both strands.

    Args:
        scores: An entry, as `compare` takes it.
        challenge: The challenge's folder.
        locus: `CONTIG:FIRST-LAST`, counting from 1, or `CONTIG:POSITION` for 100 bases on either side.
        output: An `.svg`, `.png` or `.pdf` file to save the figure in.
        gold, phase, rank_power: As for `compare`. Bases that the phase does not rank are left blank.

    Example:
        api.draw_locus("model.npz", "held/toyFly", "chr2:1,200-1,500", "locus.svg", phase="whole")
    """
    from epic_bench.report.canvas import save
    from epic_bench.report.loci import locus_figure

    if output is not None and Path(output).suffix.lower() not in _FIGURE_ENDINGS:
        raise InputError(f"{output}: a figure's name ends in one of {', '.join(_FIGURE_ENDINGS)}.")
    public = Challenge.at(challenge)
    window = named_window(read_truth(public, Challenge.at(gold or challenge), phase), locus)
    with open_entry("The entry", scores, public, ScoreMap(rank_power)) as submission:
        locus_scores = submission.read(window.picked)
    figure = locus_figure(locus_scores, f"{public.id} {locus}")
    if output is not None:
        save(figure, as_path(output))
    return figure
