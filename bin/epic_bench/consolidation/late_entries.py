"""Placing the entries of `compare --against` among the published results of a closed challenge.

A *late* entry came after the challenge closed, and the others are *official*. A result's *fingerprint*
records the phase, noise threshold and truth with which it was scored.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from epic_bench.consolidation.fingerprints import differences
from epic_bench.consolidation.history import History
from epic_bench.consolidation.published_table import read_score_table
from epic_bench.consolidation.season import read_season
from epic_bench.errors import InputError, option, some_of
from epic_bench.evaluation.comparison import Comparison
from epic_bench.leaderboard.board import Board
from epic_bench.leaderboard.season_boards import Contest, rank_season
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.scoring.result import Fingerprint
from epic_bench.storage.archives import is_archive
from epic_bench.storage.streams import PathLike, as_path

_MOST_NAMES_IN_A_NOTE = 5


@dataclass(frozen=True)
class Published:
    """The published results by challenge, and the settings under which a late entry is to be scored."""

    histories: dict[str, History]
    phase: str
    noise_threshold: float
    late: Collection[str] = ()
    """The published entries that were late themselves."""

    def only(self, challenge: str) -> Self:
        """A copy that has the results of this challenge alone."""
        return replace(self, histories={challenge: self.histories[challenge]})

    @property
    def _has_known_phase(self) -> bool:
        """Whether any published result has a fingerprint, which records its phase.

        This is true for a folder that a run wrote, and false for a table of scores.
        """
        return any(history.fingerprint for history in self.histories.values())

    def admit(self, challenge: str, names: Collection[str]) -> None:
        """Refuses new entries with these `names` if they cannot be ranked on the challenge.

        That is so if the challenge was not published, if its `replicates.json` is missing although other
        challenges have one, or if a published entry on any challenge has one of the names.
        """
        if challenge not in self.histories:
            raise InputError(f"The published results are for {', '.join(self.histories)}, not {challenge}.")
        if self._has_known_phase and not self.histories[challenge].known_results:
            raise InputError(
                f"The published results lack {challenge}/replicates.json, which the other challenges have, "
                "so no entry could be ranked there. Copy the whole folder again."
            )
        for name in names:
            if any(name in history.participants for history in self.histories.values()):
                raise InputError(f"{name!r} is among the published entries. Give yours another name.")

    def require(self, challenge: str, fingerprint: Fingerprint) -> None:
        """Refuses a `fingerprint` other than that of the challenge's published results, if they have one."""
        theirs = self.histories[challenge].fingerprint
        if theirs is not None and theirs != fingerprint:
            raise InputError(
                f"On {challenge}, your scores and the published ones would differ in "
                f"{differences(fingerprint, theirs)}. Use the challenge's own truth, and leave out "
                f"{option('phase')} and {option('noise_threshold')}."
            )

    def place(self, compared: Mapping[str, Comparison]) -> Run:
        """The leaderboards of all published challenges, with the new entries added and marked as late.

        `compared` has the new entries' results by challenge. They are ranked as if they were official, as in
        a run with everyone's files, and are only labelled late. Each published late entry is ranked alone
        against the official entries and the new ones.
        """
        contests = []
        for challenge, history in self.histories.items():
            results = compared[challenge].results if challenge in compared else {}
            baselines = compared[challenge].baselines if challenge in compared else {}
            participants = history.participants | results
            contests.append(Contest(challenge, participants, history.baselines | baselines, new=results))
        boards, overall = rank_season(contests, self.phase, self.late, known_only=self._has_known_phase)

        names = sorted({name for comparison in compared.values() for name in comparison.results})
        entries = [EntryOutcome(name, "ok") for name in names]
        marked_boards = [_with_new_rows_late(board) for board in boards]
        notes = list(self._notes())
        return Run(self.phase, entries, marked_boards, _with_new_rows_late(overall), notes, is_late=True)

    def _notes(self) -> Iterator[str]:
        """Notes on published results that have no fingerprint, and so no rank range or no rank at all."""
        if not self._has_known_phase:
            yield "The published scores have no intervals, so the ranks have no ranges."
            return
        for challenge, history in self.histories.items():
            unknown = sorted(history.participants.keys() - history.known_results.keys())
            if unknown:
                names = some_of(unknown, _MOST_NAMES_IN_A_NOTE)
                yield f"On {challenge}, these have an unknown phase, and so no rank: {names}."


def _with_new_rows_late(board: Board) -> Board:
    """The board with the rows that have just been scored marked as late."""
    rows = [replace(row, is_late=True) if row.is_new else row for row in board.standings]
    return replace(board, standings=rows)


def read_published(
    path: Path,
    challenges: list[str],
    phase: str | None,
    noise_threshold: float | None,
    report: PathLike | None,
) -> Published:
    """The results in a folder that a run wrote, or in a table of scores, for entries on these `challenges`.

    A `phase` or `noise_threshold` of None is taken from the stored fingerprints. With no fingerprint, as in a
    table, the phase must be given, and the threshold is 0. The `report` folder must lie outside `path`.
    """
    _require_usable(path, report)
    season = read_season(path, folder_name=str(path)) if path.is_dir() else read_score_table(path, challenges)
    histories = {challenge: season.histories[challenge] for challenge in season.challenges}
    if not histories:
        raise InputError(f"{path} has no entry to be ranked among.")

    stored = season.truths_to_check()
    # The first entered challenge gives the settings. `Published.require` refuses any that has others.
    candidates = [stored[challenge] for challenge in [*challenges, *histories] if challenge in stored]
    if phase is None and not candidates:
        raise InputError(
            f"{path} does not say which half its scores are of, and the halves differ. "
            f"Give {option('phase', 'leaderboard')} for the first, or {option('phase', 'final')}."
        )
    if phase is None:
        phase = candidates[0].phase
    if noise_threshold is None:
        noise_threshold = candidates[0].noise_threshold if candidates else 0
    return Published(histories, phase, noise_threshold, season.late)


def _require_usable(path: Path, report: PathLike | None) -> None:
    """Refuses published results that are missing or packed, or that the report would be written into."""
    if not path.exists():
        raise InputError(f"{path} is missing. Give the published folder, or a table of its scores.")
    if path.is_file() and is_archive(path):
        raise InputError(f"{path} is an archive. Unpack it and give the folder, or save a workbook as CSV.")
    if report is not None:
        new_table = as_path(report).resolve() / "leaderboard.tsv"
        if new_table.is_relative_to(path.resolve()):
            raise InputError(f"{new_table} would change the published results. Put the report elsewhere.")
