"""Placing late entries among the published results of a closed challenge."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Self

from epic_bench.consolidation.history import History, differences, merge
from epic_bench.errors import InputError, option, some_of
from epic_bench.evaluation.comparison import Comparison
from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.oeb.aggregations import CHALLENGE_ID
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.report.text import BASELINE_PREFIX
from epic_bench.scoring.result import RANKING_METRICS, Fingerprint, Result
from epic_bench.storage.archives import is_archive
from epic_bench.storage.spreadsheet import read_table
from epic_bench.storage.streams import PathLike, as_path

_MOST_ENTRIES = 1000
_CHALLENGE_COLUMNS = ("challenge", "challenge_id", "assembly", "species")
_SUMMARY_ROW = re.compile(r"(?i)(grand |sub ?)?(total|sum|mean|average|median|maximum|minimum):?")
# EPIC's leaderboard adds the tissue to two of its assemblies' names.
_TISSUE = re.compile("-(Heart|Kidney)$")


@dataclass(frozen=True)
class Published:
    """The results by challenge, and the settings under which a late entry is to be scored."""

    histories: dict[str, History]
    phase: str
    noise_threshold: float

    def only(self, challenge: str) -> Self:
        return replace(self, histories={challenge: self.histories[challenge]})

    @property
    def _is_known(self) -> bool:
        return any(history.fingerprint for history in self.histories.values())

    def _unranked(self, challenge: str) -> list[str]:
        """Results of an unknown phase are not ranked beside known ones."""
        results = self.histories[challenge].participants
        return sorted(name for name in results if self._is_known and not results[name].fingerprint)

    def admit(self, challenge: str, names: Collection[str]) -> None:
        """A late entry never replaces a published one."""
        if challenge not in self.histories:
            raise InputError(f"The published results are for {', '.join(self.histories)}, not {challenge}.")
        if self._unranked(challenge) == sorted(self.histories[challenge].participants):
            raise InputError(
                f"The published results lack {challenge}/replicates.json, which the other challenges have, "
                "so no entry could be ranked there. Copy the whole folder again."
            )
        if taken := [name for name in names for each in self.histories.values() if name in each.participants]:
            raise InputError(f"{taken[0]!r} is among the published entries. Give yours another name.")

    def require(self, challenge: str, fingerprint: Fingerprint) -> None:
        if (theirs := self.histories[challenge].fingerprint) and theirs != fingerprint:
            raise InputError(
                f"On {challenge}, your scores and the published ones would differ in "
                f"{differences(fingerprint, theirs)}. Use the challenge's own truth, and leave out "
                f"{option('phase')} and {option('noise_threshold')}."
            )

    def place(self, late: Mapping[str, Comparison]) -> Run:
        """All the published challenges, ranked as a run would rank them. `late` is by challenge."""
        known_only, boards = self._is_known, []
        for challenge, history in self.histories.items():
            new = late.get(challenge, Comparison({}, {}))
            everyone, baselines = history.participants | new.results, history.baselines | new.baselines
            boards.append(challenge_board(challenge, everyone, baselines, new.results, known_only))
        names = sorted({name for comparison in late.values() for name in comparison.results})
        notes = [] if known_only else ["The published scores have no intervals, so the ranks have no ranges."]
        for challenge in self.histories:
            if unranked := some_of(self._unranked(challenge), 5):
                notes.append(f"On {challenge}, these have an unknown phase, and so no rank: {unranked}.")
        overall = overall_board([board for board in boards if board.ranked and board.is_of(self.phase)])
        overall, *boards = (
            replace(board, standings=[replace(row, is_late=row.is_new) for row in board.standings])
            for board in (overall, *boards)
        )
        return Run(self.phase, [EntryOutcome(n, "ok") for n in names], boards, overall, notes, is_late=True)


def read_published(
    path: Path,
    challenges: list[str],
    phase: str | None,
    noise_threshold: float | None,
    report: PathLike | None,
) -> Published:
    """A folder that a run wrote, or a table of scores. What is not stated is as the folder has it."""
    if not path.exists():
        raise InputError(f"{path} is missing. Give the published folder, or a table of its scores.")
    if path.is_file() and is_archive(path):
        raise InputError(f"{path} is an archive. Unpack it and give the folder, or save a workbook as CSV.")
    if report is not None and (target := as_path(report).resolve() / "leaderboard.tsv").is_relative_to(
        path.resolve()
    ):
        raise InputError(f"{target} would change the published results. Put the report elsewhere.")
    try:
        histories = merge(path, []) if path.is_dir() else _table(path, challenges)
    except InputError as fault:
        raise InputError(str(fault).replace("assess_dir", str(path))) from fault
    if not (histories := {challenge: each for challenge, each in histories.items() if each.participants}):
        raise InputError(f"{path} has no entry to be ranked among.")
    stored = [found for c in [*challenges, *histories] if (found := histories.get(c, History()).fingerprint)]
    if not (phase := phase or next((fingerprint.phase for fingerprint in stored), None)):
        raise InputError(
            f"{path} does not say which half its scores are of, and the halves differ. "
            f"Give {option('phase', 'leaderboard')} for the first, or {option('phase', 'final')}."
        )
    if noise_threshold is None:
        noise_threshold = stored[0].noise_threshold if stored else 0
    return Published(histories, phase, noise_threshold)


def _table(path: Path, challenges: list[str]) -> dict[str, History]:
    """`leaderboard.tsv` is such a table too, once its overall rows and baselines are passed over."""
    histories: dict[str, History] = defaultdict(History)
    for line, row in read_table(path, ("participant_id", *RANKING_METRICS)):
        where, name = f"{path.name}, line {line}", unicodedata.normalize("NFC", row["participant_id"])
        stated = (row[column] for column in _CHALLENGE_COLUMNS if column in row)
        challenge = next(stated, "" if challenges[1:] else challenges[0])
        kind = row.get("kind") or ("baseline" if name.startswith(BASELINE_PREFIX) else None)
        if challenge.lower() == OVERALL or kind == "baseline":
            continue
        if not (name and challenge):
            raise InputError(f"{where} needs a participant_id and, among several species, a challenge.")
        if kind != "participant" and (summary := next(filter(_SUMMARY_ROW.fullmatch, (name, challenge)), "")):
            raise InputError(
                f"{where}: {summary!r} looks like a summary. Delete it, or rename it if it is a team."
            )
        challenge = next(
            (c for c in challenges if c.lower() == challenge.lower()), _TISSUE.sub("", challenge)
        )
        if not CHALLENGE_ID.fullmatch(challenge):
            raise InputError(f"{where}: {challenge!r:.80} is no challenge's id, such as {challenges[0]}.")
        if name in (participants := histories[challenge].participants) or len(participants) >= _MOST_ENTRIES:
            raise InputError(f"{where}: keep one row for {name!r:.80}, and at most {_MOST_ENTRIES} entries.")
        participants[name] = Result({m: _score(row[m], f"{where}: {m}") for m in RANKING_METRICS})
    for name in sorted(histories.keys() - challenges):
        # Teams enter several challenges, whereas a misspelt id takes a team's row away from the right one.
        teams = histories[name].participants.keys()
        apart = [other for other, history in histories.items() if teams.isdisjoint(history.participants)]
        if alike := get_close_matches(name, apart, 1):
            raise InputError(
                f"{path.name} has both {name} and {alike[0]}, with no team in common. Keep one id."
            )
    return dict(sorted(histories.items()))


def _score(cell: str, where: str) -> float:
    """A comma can only be a decimal one, since no score is above 1."""
    try:
        if -1 <= (value := float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))) <= 1:
            return value
    except ValueError:
        pass
    raise InputError(f"{where} is {cell!r:.40}, but must be a number from -1 to 1.")
