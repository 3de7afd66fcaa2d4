"""Comparing entries, on one challenge or on a folder of them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from epic_bench.api.by_challenge import (
    Rows,
    SpeciesEntries,
    SpeciesScores,
    challenges_in,
    check_species_entries,
    for_each_with_scores,
    named_species_entries,
    scores_for,
    subfolder_for,
    without_practice,
)
from epic_bench.api.comparison_plan import ComparisonChoices, ComparisonPlan
from epic_bench.api.comparison_tables import Comparisons, ComparisonTables
from epic_bench.api.report_folder import ReportDraft, drafting_report, writing_report
from epic_bench.challenge.folder import Challenge, holds_challenges
from epic_bench.errors import InputError, option, some_of
from epic_bench.evaluation.entries import check_has_challenge, watch_entries
from epic_bench.evaluation.entry_names import Entries, named_entries
from epic_bench.scoring.result import METRICS
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.wording.score_table import entry_row


def _draft_for(
    report: PathLike | None, subfolders: Sequence[str] = ()
) -> AbstractContextManager[ReportDraft | None]:
    """A draft of the report, or None if none was asked for."""
    return nullcontext() if report is None else drafting_report(as_path(report), subfolders)


@watching_inputs()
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
    sparse: bool = False,
    regions: PathLike | None = None,
    baselines: bool = False,
    report: PathLike | None = None,
    scale: str | None = None,
    analyse: bool = False,
    against: PathLike | None = None,
    methods: Mapping[str, str] | None = None,
    provenance: bool = False,
) -> ComparisonTables:
    """Scores entries on one challenge, with intervals, diagnostics and paired differences.

    Args:
        entries: One entry, a list of them, or a dict of them by name. Each is a submission, or scores in any
            form that `convert` takes, which are mapped as `convert` maps them. An entry may also be a
            `Model`, an `Ensemble`, or a dict of those by challenge id.
        challenge: The challenge's folder.
        gold: The folder with the challenge's truth, if that is not in `challenge`.
        phase: `leaderboard`, the default, scores the first half, `final` the second, and `whole` both.
        noise_threshold: Positions with 0 < count <= this are left out. By default 0.
        rank_power, divide, zero_n, round_only: The map to five decimals, as for `convert`.
        sparse: A track has gaps on purpose, as predictions on peaks alone do.
        regions: A BED, GFF or GTF file whose classes are scored apart. By default the challenge's own.
        baselines: Whether to train and score chance, the dinucleotide and the hexamer too.
        report: A folder for `report.html`, its tables and its plots. The report reveals the truth.
        scale: `log`, `linear` or `log1p`, if raw scores are rates. That adds the metrics of papers on
            such models: jsd, profile_r and log_count_r.
        analyse: Whether the report also ranks the entries under other rules, and says which sites they share.
        against: A published folder of results, or a table of scores, among which the entries are ranked as
            latecomers. The folder's phase and threshold become the defaults. A table needs `phase`.
        methods: A shell pattern for each method's name, as in `{"wide": "wide-*"}`. The entries whose
            names match it are that method's runs, trained with different seeds.
        provenance: Whether to take checksums of the truth, the entries and their weights, as a report does.

    Example:
        comparison = api.compare({"mine": "model.npz"}, "held/toyFly", baselines=True)
        print(comparison)
        comparison.breakdown.query("by == 'resolution'")
    """
    choices = ComparisonChoices(
        phase=phase,
        noise_threshold=noise_threshold,
        rank_power=rank_power,
        divide=divide,
        zero_n=zero_n,
        round_only=round_only,
        sparse=sparse,
        scale=scale,
        regions=regions,
        baselines=baselines,
        report=report,
        analyse=analyse,
        against=against,
        methods=methods,
        provenance=provenance,
    )
    if holds_challenges(as_path(challenge)):
        raise InputError(f"{challenge} is a folder of challenges. Name one of them, or use `compare_all`.")
    public = Challenge.at(challenge)
    named = named_entries(entries, public)
    plan = ComparisonPlan(choices, choices.read_published([public.id]), [public.id], named)
    for name, entry in named.items():
        check_has_challenge(name, entry, public)
    watch_entries(named.values(), public)

    with _draft_for(report) as draft:
        comparison = plan.compare(named, public, Challenge.at(gold or challenge))
        comparison = replace(comparison, placed=plan.place({public.id: comparison}))
        if draft:
            from epic_bench.api.comparison_report import write_challenge_report

            with writing_report(draft.folder):
                write_challenge_report(draft.path, comparison, plan.phase)
                draft.publish()
    return comparison


def _check_entries_cover_challenges(
    entries: Mapping[str, SpeciesScores], challenges: list[Challenge]
) -> None:
    """Raises if an entry has no scores for one of the challenges.

    A method's overall score is a mean over the challenges, so all its runs and their rivals need the same
    ones.
    """
    for challenge in challenges:
        found = scores_for(challenge, entries)
        lacking = [name for name in entries if name not in found]
        if lacking:
            raise InputError(
                f"There are no scores for {challenge.id} in {some_of(lacking)}. To compare methods, every "
                f"run needs every challenge. Add them, or name the other challenges in `{option('only')}`."
            )


def _compare_each(
    plan: ComparisonPlan,
    entries: Mapping[str, SpeciesScores],
    challenges: list[Challenge],
    gold: PathLike | None,
    draft: ReportDraft | None,
) -> Comparisons:
    """Compares the entries on each challenge. With a `draft`, each gets a report in its own subfolder.

    With published results, each comparison's `placed` has the ranks over all these challenges.
    """

    def work(challenge: Challenge, found: dict[str, Any]) -> tuple[ComparisonTables, Rows]:
        """The comparison of the entries that were `found` for a challenge, and a row for every entry."""
        secret = Challenge.at(subfolder_for(challenge, gold) or challenge.folder)
        comparison = plan.compare(found, challenge, secret)
        if draft:
            from epic_bench.api.comparison_report import write_challenge_report

            placed_here = replace(comparison, placed=plan.place_on_its_challenge(comparison))
            with writing_report(draft.folder):
                write_challenge_report(draft.path / challenge.id, placed_here, plan.phase)
        rows = [entry_row(name, result) for name, result in comparison.everyone]
        rows += [[name, "no scores"] for name in entries if name not in found]
        return comparison, rows

    compared = for_each_with_scores(challenges, entries, ["entry", *METRICS], work)
    placed = plan.place(compared)
    comparisons = Comparisons()
    comparisons.rows = compared.rows
    for challenge_id, comparison in compared.items():
        comparisons[challenge_id] = replace(comparison, placed=placed)
    return comparisons


@watching_inputs()
def compare_all(
    entries: SpeciesEntries,
    challenges: PathLike,
    *,
    only: Sequence[str] = (),
    gold: PathLike | None = None,
    report: PathLike | None = None,
    against: PathLike | None = None,
    methods: Mapping[str, str] | None = None,
    **choices: Any,
) -> Comparisons:
    """`compare` for each challenge in a folder. If some fail, it does the others and then raises.

    Args:
        entries: One entry, a list of them, or a dict of them by name, each as `convert_all` takes its
            scores. An entry may also be a `Model` or an `Ensemble`, or a dict of those by challenge id.
        challenges: The folder that holds the challenges.
        only: The ids of the challenges to take. By default all.
        gold: The folder with a subfolder for each challenge's truth, if that is not in `challenges`.
        report: A folder that gets each challenge's report under its id, and a page for all challenges.
            If a challenge fails, an earlier report there stays as it is.
        against: As for `compare`. The entries get an overall rank too, on the page for all challenges.
        methods: As for `compare`. Every entry must then have every challenge.
        choices: The other arguments of `compare`, except `regions`: each challenge's own regions are used.

    Example:
        >>> print(compare_all({"new": "new_scores", "old": "old_scores"}, "held", baselines=True))
    """
    chosen = ComparisonChoices(report=report, against=against, methods=methods, **choices)
    if chosen.regions:
        raise InputError(
            f"`{option('regions')}` is for one challenge. Put a regions.bed in each one's folder."
        )
    taken = challenges_in(challenges, only)
    named = named_species_entries(entries, challenges)
    check_species_entries(named, taken[0].id)
    published = chosen.read_published([challenge.id for challenge in taken])
    if published and not only:
        taken = [challenge for challenge in taken if challenge.id in published.histories] or taken
    ids = [challenge.id for challenge in taken]
    plan = ComparisonPlan(chosen, published, ids, named)
    compared = without_practice(taken, lambda challenge: scores_for(challenge, named))
    if plan.runs_by_method:
        _check_entries_cover_challenges(named, compared)

    with _draft_for(report, [challenge.id for challenge in compared]) as draft:
        try:
            comparisons = _compare_each(plan, named, taken, gold, draft)
        except InputError:
            # Publish the finished challenges' reports, unless they would replace an earlier report.
            if draft and not draft.is_empty and not draft.earlier_files():
                with writing_report(draft.folder):
                    draft.publish()
            raise
        if draft:
            from epic_bench.api.comparison_report import write_overall_report

            with writing_report(draft.folder):
                write_overall_report(draft.path, comparisons, plan.phase)
                draft.publish()
    return comparisons
