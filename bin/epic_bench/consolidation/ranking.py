"""Ranking a season after a run, with the entries' outcomes and the notes for the organiser.

A *board* is the leaderboard of one challenge, or the overall one. A *standing file* is the file behind a
participant's current scores. A result without a *fingerprint* came from another workflow, and its phase is
unknown.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from epic_bench.consolidation.history import History
from epic_bench.consolidation.ledger import identical_entries
from epic_bench.consolidation.records import ScoredRun, Verdict
from epic_bench.consolidation.season import Season
from epic_bench.leaderboard.board import Board
from epic_bench.leaderboard.season_boards import rank_season
from epic_bench.oeb.names import VIEWER_NAME_LENGTH, merged_by_viewer
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.scoring.result import Result

ResultsByEntry = Mapping[tuple[str, str], Result]
"""Results by participant and challenge."""


def ranked_run(season: Season, run: ScoredRun, earlier: ResultsByEntry) -> Run:
    """The season's boards, analyses and notes, with the outcome of each of the run's entries.

    `run` must already have been joined to `season`. `earlier` has the results from before that.
    """
    phase = run.settings.phase
    histories = season.histories
    contests = [history.as_contest(challenge) for challenge, history in histories.items() if history.names]
    boards, overall = rank_season(contests, phase, season.late, season.has_known_phase)
    boards = [_with_identical_entries(board, histories[board.challenge]) for board in boards]
    entries = [_outcome(verdict, histories, earlier) for verdict in run.verdicts]
    analyses = {
        challenge: history.analysis
        for challenge, history in histories.items()
        if history.analysis and history.is_of(phase)
    }
    notes = [*run.notes, *season.notes, *_notes(season, run)]
    return Run(phase, entries, boards, overall, notes, analyses=analyses)


def _with_identical_entries(board: Board, history: History) -> Board:
    """The board with each participant's row naming the others whose values are identical."""
    same_as = identical_entries(history)
    rows = [
        row if row.is_baseline else replace(row, same_as=same_as.get(row.name, ())) for row in board.standings
    ]
    return replace(board, standings=rows)


def _outcome(verdict: Verdict, histories: Mapping[str, History], earlier: ResultsByEntry) -> EntryOutcome:
    """The entry's status, reasons and warnings, and which of its `earlier` scores were kept or replaced.

    A replaced score is listed only if it has the new score's fingerprint, so that the two can be compared.
    """
    name = verdict.participant_id
    kept = []
    replaced = {}
    for challenge, history in histories.items():
        if (name, challenge) not in earlier or name not in history.participants:
            continue
        earlier_result = earlier[name, challenge]
        if name not in history.new:
            kept.append(challenge)
        elif earlier_result.fingerprint and earlier_result.fingerprint == history.fingerprint:
            replaced[challenge] = earlier_result.metrics
    reasons_by_file = [f"{each.challenge}: {reason}" for each in verdict.refusals for reason in each.reasons]
    reasons = verdict.reasons or reasons_by_file
    return EntryOutcome(name, verdict.status, reasons, verdict.warnings, kept, replaced)


def _notes(season: Season, run: ScoredRun) -> Iterator[str]:
    """The notes on identical entries, phases, names, a dropped analysis, foreign plots and gone files."""
    yield from _notes_on_identical_entries(season.histories)
    yield from _notes_on_phases(season, run.settings.phase)
    yield from _notes_on_names(season.histories)
    if season.has_lost_analysis:
        yield (
            "The official results have changed, so the stored analysis is dropped. "
            "To renew it, use --rescore with --analyse."
        )
    with_foreign_plots = [
        challenge for challenge, history in season.histories.items() if history.aggregations.foreign
    ]
    if with_foreign_plots:
        ids = ", ".join(with_foreign_plots)
        yield f"Plots of other metrics in assess_dir are carried on, but not ranked: {ids}."
    yield from _notes_on_gone_files(season.histories, run.found_files)


def _notes_on_identical_entries(histories: Mapping[str, History]) -> Iterator[str]:
    """A note for each group of participants whose standing values are identical on some challenges."""
    challenges_by_group: dict[tuple[str, ...], list[str]] = {}
    for challenge, history in histories.items():
        groups = {tuple(sorted([name, *others])) for name, others in identical_entries(history).items()}
        for group in sorted(groups):
            challenges_by_group.setdefault(group, []).append(challenge)
    for group, challenges in challenges_by_group.items():
        yield (
            f"{' and '.join(map(repr, group))} have identical predictions on {', '.join(challenges)}, and "
            "each takes a rank. If they are one team, withdraw all but one name."
        )


def _notes_on_phases(season: Season, phase: str) -> Iterator[str]:
    """A note for each challenge of another phase, and for each challenge with results of an unknown phase."""
    consequence = "They are ranked by value."
    if season.has_known_phase:
        consequence = "They have no rank until they enter again."
    for challenge, history in season.histories.items():
        fingerprint = history.fingerprint
        if fingerprint is not None and fingerprint.phase != phase:
            yield f"{challenge} was scored in the {fingerprint.phase} phase, so it does not count overall."
        unknown = sorted(history.participants.keys() - history.known_results.keys())
        if unknown:
            yield (
                f"On {challenge}, assess_dir has no replicates.json for {', '.join(map(repr, unknown))}, so "
                f"their phase is unknown. {consequence}"
            )


def _notes_on_names(histories: Mapping[str, History]) -> Iterator[str]:
    """Notes on names that differ only in letter case, or are equal once OpenEBench's viewer cuts them."""
    names = sorted({name for history in histories.values() for name in history.participants})
    spellings = Counter(name.casefold() for name in names)
    twins = [name for name in names if spellings[name.casefold()] > 1]
    if twins:
        yield (
            f"{', '.join(map(repr, twins))} differ only in letter case, and are ranked as different teams. "
            "If they are one, withdraw the name with the older scores."
        )
    merged = {name for history in histories.values() for name in merged_by_viewer(history.participants)}
    if merged:
        yield (
            f"OpenEBench's viewer cuts names to {VIEWER_NAME_LENGTH} characters, and will hide some of "
            f"these: {', '.join(map(repr, sorted(merged)))}."
        )


def _notes_on_gone_files(
    histories: Mapping[str, History], found_files: Mapping[tuple[str, str], str | None]
) -> Iterator[str]:
    """A note for each standing file that is None in `found_files`, unless this run has replaced it."""
    for (name, challenge), found in sorted(found_files.items()):
        history = histories.get(challenge, History())
        if found is None and name in history.files and name not in history.new:
            yield (
                f"The standing file of {name!r} on {challenge} has gone from {history.files[name].path}, and "
                "--rescore will need it. Restore it, or give the folder that has it now as --uploads."
            )
