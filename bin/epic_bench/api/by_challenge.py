"""One step done for each challenge in a folder, and the table of what each gave."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from epic_bench.challenge.folder import PRACTICE_ASSEMBLY, Challenge, challenge_ids, holds_challenges, several
from epic_bench.errors import InputError, option
from epic_bench.opening.locating import candidates_in
from epic_bench.opening.predictions import Scores
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.wording.score_table import table

T = TypeVar("T")
SpeciesScores = PathLike | Mapping[str, Scores]


class ByChallenge(dict[str, T]):
    """A dict of what each challenge gave, by its id. It prints as one table, and is true if all of it is."""

    def __init__(self, *columns: str) -> None:
        super().__init__()
        self.rows = [["challenge", *columns]]

    def add_row(self, *cells: str) -> None:
        self.rows.append([*cells, *["-"] * (len(self.rows[0]) - len(cells))])

    def __bool__(self) -> bool:
        return all(self.values())

    def __repr__(self) -> str:
        return "\n".join(table(self.rows))


@contextmanager
def _naming_warnings(challenge_id: str) -> Iterator[None]:
    """Most warnings do not say which challenge they are about."""
    plain = logging.getLogRecordFactory()

    def named(*arguments: object, **keywords: object) -> logging.LogRecord:
        record = plain(*arguments, **keywords)
        if str(record.name).startswith("epic_bench"):
            record.msg, record.args = f"{challenge_id}: {record.getMessage()}", ()
        return record

    logging.setLogRecordFactory(named)
    try:
        yield
    finally:
        logging.setLogRecordFactory(plain)


def challenges_in(folder: PathLike, only: Sequence[str]) -> list[Challenge]:
    if not holds_challenges(folder := as_path(folder)):
        raise InputError(f"{folder} is no folder of challenges, each of which has for_participants/.")
    ids = challenge_ids(folder)
    if unknown := [name for name in several(only) if name not in ids]:
        raise InputError(f"There is no challenge {unknown[0]!r} in {folder}, which has: {', '.join(ids)}.")
    return [Challenge.at(folder / name) for name in ids if name in (several(only) or ids)]


def without_practice(
    challenges: list[Challenge], has_scores: Callable[[Challenge], object]
) -> list[Challenge]:
    """EPIC's practice species needs no upload, so it is passed over unless it has scores."""
    return [each for each in challenges if each.id != PRACTICE_ASSEMBLY or has_scores(each)] or challenges


def for_each(
    challenges: list[Challenge],
    columns: Sequence[str],
    work: Callable[[Challenge], tuple[T, Iterable[Sequence[str]]]],
) -> ByChallenge[T]:
    """`work` gives a result and its rows. It may take minutes, so one failure does not stop the others."""
    done, failures = ByChallenge[T](*columns), []
    for challenge in challenges:
        try:
            with _naming_warnings(challenge.id):
                done[challenge.id], rows = work(challenge)
        except InputError as fault:
            failures.append(f"{challenge.id}: {fault}")
            rows = [["failed"]]
        for row in rows:
            done.add_row(challenge.id, *row)
    if failures:
        raise InputError(
            "\n".join([f"{len(failures)} of {len(challenges)} challenges failed.", repr(done), *failures])
        )
    return done


def _scores_of(entry: SpeciesScores, challenge: Challenge) -> Scores | None:
    """A folder is handed on whole, since which of its files is read depends on the command and the map."""
    if isinstance(entry, Mapping):
        return entry.get(challenge.id)
    return entry if candidates_in(as_path(entry), challenge) else None


def for_each_with_scores(
    challenges: list[Challenge],
    entries: Mapping[str, SpeciesScores],
    columns: Sequence[str],
    work: Callable[[Challenge, dict[str, Scores]], tuple[T, Iterable[Sequence[str]]]],
) -> ByChallenge[T]:
    """`work` also gets the challenge's scores, of each entry that has some."""
    for entry in entries.values():
        is_path = isinstance(entry, str | os.PathLike)
        if not isinstance(entry, Mapping) and not (is_path and as_path(entry).is_dir()):
            raise InputError(
                f"{entry if is_path else type(entry).__name__} is no folder. For several challenges, give a "
                f"folder that has each one's scores under its id, as in {challenges[0].id}.npy."
            )

    def scores_for(challenge: Challenge) -> dict[str, Scores]:
        found = {name: _scores_of(entry, challenge) for name, entry in entries.items()}
        return {name: scores for name, scores in found.items() if scores is not None}

    def work_on_scores(challenge: Challenge) -> tuple[T, Iterable[Sequence[str]]]:
        if not (found := scores_for(challenge)):
            raise InputError(
                f"There are no scores for it, such as {challenge.id}.npy. To leave it out, name the other "
                f"challenges in `{option('only')}`."
            )
        return work(challenge, found)

    return for_each(without_practice(challenges, scores_for), columns, work_on_scores)
