"""A few lines about this run's entries, for the end of its log.

A *board* is the leaderboard of one challenge, or the overall one, and a `Standing` is one of its rows. A row
is *new* if this run scored it.
"""

import textwrap
from collections.abc import Collection, Iterator

from epic_bench.errors import some_of
from epic_bench.leaderboard.board import OVERALL, Board, Standing
from epic_bench.report.placing import describe_row
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.report.text import escaped, number, sentence
from epic_bench.report.verdicts import rivals_of
from epic_bench.report.winner import winner_sentence
from epic_bench.scoring.result import RANKING_METRICS

# These keep the summary to about one screen, however many entries the run has.
_MOST_ENTRIES_IN_DETAIL = 3
_MOST_ITEMS_IN_A_SECTION = 10
_LONGEST_ITEM = 500


def summarise(run: Run, withdrawn: Collection[str] = ()) -> str:
    """The summary of a run of the workflow, as lines of text.

    It names the `withdrawn` participants, since no output file does.
    """
    done = f"{len(run.scored)} scored, {len(run.refused)} refused" if run.entries else "ranked again"
    lines = [f"EPIC Bench, {run.phase} phase: {done}"]
    if 0 < len(run.scored) <= _MOST_ENTRIES_IN_DETAIL:
        lines += _each_entry(run)
    elif not _is_lone_refusal(run):
        lines += _best_entries(run)
    if run.analyses:
        lines.append(winner_sentence(run.views[OVERALL]))
    lines += _section("Resubmitted", list(_resubmissions(run)))
    kept = [f"{escaped(entry.name)}: {', '.join(entry.kept)}" for entry in run.scored if entry.kept]
    lines += _section("Earlier scores kept", kept)
    if withdrawn:
        lines.append(f"Withdrawn: {', '.join(map(escaped, withdrawn))}")
    warnings = [f"{escaped(name)}: {warning}" for name, found in run.warnings.items() for warning in found]
    lines += _section("Warnings", warnings)
    lines += _refusals(run)
    lines += _section("Notes", run.notes)
    return "\n".join(lines)


def describe_late(run: Run) -> Iterator[str]:
    """The lines of `compare --against`: each entry's place, and how it stands to each published entry."""
    for board in run.boards_with_headline:
        for standing in board.ranked:
            if not standing.is_new:
                continue
            yield f"{_name(standing)}, {board.challenge}: {describe_row(standing, board)}"
            if standing.rank_range and not board.parts:
                yield from _against_rivals(standing, board)
    yield from run.notes


def _against_rivals(standing: Standing, board: Board) -> Iterator[str]:
    """For each ranking metric, lines that name the rivals who are really better, within noise, and worse."""
    for metric in RANKING_METRICS:
        rivals = rivals_of(standing, board, metric)
        names_by_verdict = {
            "really worse than": rivals.better,
            "within noise of": rivals.within_noise,
            "really better than": rivals.worse,
        }
        for verdict, names in names_by_verdict.items():
            if names:
                yield f"  {metric} is {verdict} {some_of([escaped(name) for name in names])}"


def _name(standing: Standing) -> str:
    """A row's name as it is shown, marked if the entry is late."""
    name = escaped(standing.name)
    return f"{name} (late)" if standing.is_late else name


def _each_entry(run: Run) -> list[str]:
    """Lines for each entry that this run scored, the best first: its name, and then each of its new rows."""
    first_rows: dict[str, Standing] = {}
    for board in (run.overall, *run.boards):
        for standing in board.ranked:
            if standing.is_new:
                first_rows.setdefault(standing.name, standing)
    lines = []
    for name, first_row in first_rows.items():
        lines.append(_name(first_row))
        for board in run.boards_with_headline:
            row = board.row_of(name)
            if row is not None and row.is_new:
                lines.append(f"  {board.challenge}: {describe_row(row, board)}")
    return lines


def _best_entries(run: Run) -> list[str]:
    """A section with the best rows of the overall board, or if that is not shown, of each challenge's board.

    It has only the entries that this run scored, or everyone if the run scored none.
    """
    title = "Best of this run" if run.scored else "Standings"
    boards = [run.headline] if run.headline else run.boards
    lines = []
    for board in boards:
        rows = [row for row in board.ranked if row.is_new or not run.scored]
        items = [f"{_name(row)}: {describe_row(row, board)}" for row in rows]
        lines += _section(f"{title}, {board.challenge}", items)
    return lines


def _resubmissions(run: Run) -> Iterator[str]:
    """A line for each entry and challenge whose scores this run has changed, with the earlier scores."""
    for entry in run.scored:
        for board in run.boards:
            earlier = entry.replaced.get(board.challenge)
            standing = board.row_of(entry.name)
            if earlier is None or standing is None or earlier == standing.result.metrics:
                continue
            changes = [
                f"{metric} {number(standing.result.metrics[metric])} (was {number(earlier[metric])})"
                for metric in RANKING_METRICS
            ]
            yield f"{escaped(entry.name)}, {board.challenge}: {', '.join(changes)}"


def _is_lone_refusal(run: Run) -> bool:
    """Whether the run had exactly one entry, and that entry was not scored."""
    return len(run.entries) == 1 and not run.scored


def _refusals(run: Run) -> list[str]:
    """The lines on the entries that were refused in whole or in part.

    The reasons for a run's only entry are given in full, since OpenEBench shows the sender only the log.
    """
    if _is_lone_refusal(run):
        (entry,) = run.refused
        lines = [f"{escaped(entry.name)} was {entry.fate}:"]
        for reason in entry.reasons:
            lines += [f"  {sentence(line)}" for line in reason.splitlines()]
        if entry.kept:
            lines.append(f"Its earlier scores stand on {', '.join(entry.kept)}.")
        return lines
    fallen = [entry for entry in run.entries if entry.reasons or entry.status != "ok"]
    return _section("Refused", [_refusal(entry) for entry in fallen])


def _refusal(entry: EntryOutcome) -> str:
    """One line on an entry that was refused in whole or in part, with the reasons."""
    if entry.status == "ok":
        fate = "in part"
    elif entry.kept:
        fate = f"{entry.fate}, earlier scores stand"
    else:
        fate = entry.fate
    return f"{escaped(entry.name)} ({fate}): {'; '.join(entry.reasons)}"


def _section(title: str, items: list[str]) -> list[str]:
    """The title, a shortened line for each of the first items, and a count of the rest. No items give []."""
    if not items:
        return []
    lines = [f"{title}:"]
    for item in items[:_MOST_ITEMS_IN_A_SECTION]:
        lines.append(f"  {textwrap.shorten(sentence(item), _LONGEST_ITEM)}")
    left_out = len(items) - _MOST_ITEMS_IN_A_SECTION
    if left_out > 0:
        lines.append(f"  and {left_out} more in the report")
    return lines
