"""Reading a published table of scores, such as EPIC's leaderboard or our own `leaderboard.tsv`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

from epic_bench.consolidation.history import History
from epic_bench.consolidation.season import Season
from epic_bench.errors import InputError
from epic_bench.leaderboard.board import OVERALL
from epic_bench.oeb.aggregations import CHALLENGE_ID
from epic_bench.report.text import BASELINE_PREFIX
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.storage.spreadsheet import read_table

_MOST_ENTRIES = 1000
_CHALLENGE_COLUMNS = ("challenge", "challenge_id", "assembly", "species")
_SUMMARY_ROW = re.compile(r"(?i)(grand |sub ?)?(total|sum|mean|average|median|maximum|minimum):?")
_OVERRULING = "If the table is right as it is, add a column `kind` that says `participant` in each row."
# EPIC's leaderboard adds the tissue to two of its assemblies' names.
_EPIC_LEADERBOARD_IDS = {
    "cgigas_uk_roslin_v1-Heart": "cgigas_uk_roslin_v1",
    "ASM119413v2-Kidney": "ASM119413v2",
}


def read_score_table(path: Path, challenges: list[str]) -> Season:
    """The table's participants as a season of an unknown phase. `challenges` are the ids being entered.

    The overall rows and the baselines of a `leaderboard.tsv` are skipped, and its late entries stay late.
    """
    histories: dict[str, History] = defaultdict(History)
    late = set()
    # A row whose `kind` says `participant` is taken as it is, however odd its name or challenge looks.
    unconfirmed_challenges = set()
    for line, row in read_table(path, ("participant_id", *RANKING_METRICS)):
        where = f"{path.name}, line {line}"
        name = unicodedata.normalize("NFC", row["participant_id"])
        stated_challenge = _stated_challenge(row, challenges)
        if stated_challenge.lower() == OVERALL or _is_baseline(row):
            continue
        if not name or not stated_challenge:
            raise InputError(f"{where} needs a participant_id and, among several species, a challenge.")
        challenge = _challenge_id(stated_challenge, challenges, where)
        if _word_in(row, "kind") != "participant":
            _refuse_summary(name, where)
            _refuse_summary(challenge, where)
            unconfirmed_challenges.add(challenge)

        participants = histories[challenge].participants
        if name in participants or len(participants) >= _MOST_ENTRIES:
            raise InputError(f"{where}: keep one row for {name!r:.80}, and at most {_MOST_ENTRIES} entries.")
        metrics = {metric: _score(row[metric], f"{where}: {metric}") for metric in RANKING_METRICS}
        participants[name] = Result(metrics)
        if _word_in(row, "late") == "yes":
            late.add(name)
    _refuse_misspelt_ids(histories, unconfirmed_challenges - set(challenges), path)
    return Season(dict(sorted(histories.items())), late)


def _stated_challenge(row: Mapping[str, str], challenges: list[str]) -> str:
    """The row's cell in the first of the `_CHALLENGE_COLUMNS` that the table has.

    With no such column, it is the id of the entered challenge if there is only one, and otherwise "".
    """
    for column in _CHALLENGE_COLUMNS:
        if column in row:
            return row[column]
    return challenges[0] if len(challenges) == 1 else ""


def _word_in(row: Mapping[str, str], column: str) -> str:
    """The row's cell in an optional column, in lower case, or "" if the table lacks that column."""
    return row.get(column, "").lower()


def _is_baseline(row: Mapping[str, str]) -> bool:
    """Whether the row's `kind` is `baseline`, or if it has no `kind`, its name starts with `baseline:`."""
    kind = _word_in(row, "kind")
    if kind:
        return kind == "baseline"
    return row["participant_id"].startswith(BASELINE_PREFIX)


def _refuse_summary(cell: str, where: str) -> None:
    """Refuses a name such as Total or Mean, whose row would be ranked as a team's."""
    if _SUMMARY_ROW.fullmatch(cell):
        raise InputError(f"{where}: {cell!r} looks like a summary. Delete that row. {_OVERRULING}")


def _challenge_id(stated: str, challenges: list[str], where: str) -> str:
    """The challenge id that the `stated` cell means. Text that cannot be an id is refused.

    An entered challenge is matched in any letter case, and EPIC's two ids with a tissue lose the tissue. Any
    other id is returned as it is.
    """
    entered = {challenge.lower(): challenge for challenge in challenges}
    if stated.lower() in entered:
        return entered[stated.lower()]
    challenge = _EPIC_LEADERBOARD_IDS.get(stated, stated)
    if not CHALLENGE_ID.fullmatch(challenge):
        raise InputError(f"{where}: {challenge!r:.80} is no challenge's id, such as {challenges[0]}.")
    return entered.get(challenge.lower(), challenge)


def _score(cell: str, where: str) -> float:
    """The number from -1 to 1 in a cell. A comma is a decimal point, since no score is above 1."""
    plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        value = float(plain)
    except ValueError:
        value = float("nan")
    if not -1 <= value <= 1:
        raise InputError(f"{where} is {cell!r:.40}, but must be a number from -1 to 1.")
    return value


def _refuse_misspelt_ids(histories: Mapping[str, History], suspects: set[str], path: Path) -> None:
    """Refuses any id in `suspects` that resembles another challenge's id, if the two share no team.

    Real challenges usually share teams, whereas a misspelt id takes a team's row away from the right
    challenge.
    """
    for challenge in sorted(suspects):
        teams = histories[challenge].participants.keys()
        unrelated = [other for other, history in histories.items() if teams.isdisjoint(history.participants)]
        for similar in get_close_matches(challenge, unrelated, n=1):
            raise InputError(
                f"{path.name} has both {challenge} and {similar}, with no team in common. "
                f"Keep one id. {_OVERRULING}"
            )
