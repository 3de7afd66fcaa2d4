"""Running one step, such as `compare`, on each challenge in a folder, with a table of the results."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from epic_bench.challenge.folder import PRACTICE_ASSEMBLY, Challenge, challenge_ids, holds_challenges, several
from epic_bench.errors import InputError, PredictorError, option
from epic_bench.evaluation.entries import Entry, is_folder, is_path, watch_entries
from epic_bench.evaluation.entry_names import listed_entries
from epic_bench.models.model import AnyModel
from epic_bench.opening.locating import candidates_in
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.wording.score_table import table

T = TypeVar("T")
# One entry for several challenges: a folder or a dict that has each one's scores by its id, or one model.
SpeciesScores = PathLike | Mapping[str, Entry] | AnyModel
SpeciesEntries = Mapping[str, SpeciesScores] | Sequence[SpeciesScores] | SpeciesScores
# The rows of cells that one challenge adds to the table. `for_each` puts the challenge's id before each.
Rows = Iterable[Sequence[str]]


class ByChallenge(dict[str, T]):
    """A dict of each challenge's result, by the challenge's id. It prints as one table.

    Unlike a plain dict, it is true only if all its values are true.

    Example:
        >>> validations = validate_all("uploads", "test_data")
        >>> validations["toyFly"].warnings
    """

    def __init__(self, *columns: str) -> None:
        super().__init__()
        self.rows = [["challenge", *columns]]

    def add_row(self, *cells: str) -> None:
        """Adds a row to the table. A short row is padded with dashes."""
        missing_cells = len(self.rows[0]) - len(cells)
        self.rows.append(list(cells) + ["-"] * missing_cells)

    def __bool__(self) -> bool:
        return all(self.values())

    def __repr__(self) -> str:
        return "\n".join(table(self.rows))


@contextmanager
def _naming_warnings(challenge_id: str) -> Iterator[None]:
    """Prefixes each of this package's log messages with the challenge's id, while the context is open."""
    make_plain_record = logging.getLogRecordFactory()

    def make_named_record(*arguments: object, **keywords: object) -> logging.LogRecord:
        """A log record as usual, but with the id before the message if this package logs it."""
        record = make_plain_record(*arguments, **keywords)
        if str(record.name).startswith("epic_bench"):
            record.msg = f"{challenge_id}: {record.getMessage()}"
            record.args = ()
        return record

    logging.setLogRecordFactory(make_named_record)
    try:
        yield
    finally:
        logging.setLogRecordFactory(make_plain_record)


def challenges_in(folder: PathLike, only: Sequence[str]) -> list[Challenge]:
    """The challenges in a folder: those with the ids in `only`, or all if that is empty."""
    folder = as_path(folder)
    if not holds_challenges(folder):
        raise InputError(f"{folder} is no folder of challenges, each of which has for_participants/.")
    all_ids = challenge_ids(folder)
    wanted_ids = several(only) or all_ids
    for wanted in wanted_ids:
        if wanted not in all_ids:
            raise InputError(
                f"There is no challenge {wanted!r} in {folder}, which has: {', '.join(all_ids)}."
            )
    return [Challenge.at(folder / name) for name in all_ids if name in wanted_ids]


def without_practice(
    challenges: list[Challenge], has_scores: Callable[[Challenge], object]
) -> list[Challenge]:
    """The challenges without EPIC's practice species, which needs no upload.

    The practice species is kept if `has_scores` is true of it, or if it is the only challenge.
    """
    kept = [each for each in challenges if each.id != PRACTICE_ASSEMBLY or has_scores(each)]
    return kept or challenges


def for_each(
    challenges: list[Challenge], columns: Sequence[str], work: Callable[[Challenge], tuple[T, Rows]]
) -> ByChallenge[T]:
    """Calls `work` on each challenge, and collects the results and their table.

    `work` returns a challenge's result and its rows of the table. It may take minutes, so an `InputError` or
    a `PredictorError` on one challenge does not stop the others. All such errors are raised as one at the
    end, which is a `PredictorError` if all of them are, and else an `InputError`.
    """
    done = ByChallenge[T](*columns)
    failures = []
    error_type: type[Exception] = PredictorError
    for challenge in challenges:
        try:
            with _naming_warnings(challenge.id):
                done[challenge.id], rows = work(challenge)
        except (InputError, PredictorError) as fault:
            failures.append(f"{challenge.id}: {fault}")
            if isinstance(fault, InputError):
                error_type = InputError
            rows = [["failed"]]
        for row in rows:
            done.add_row(challenge.id, *row)
    if failures:
        summary = f"{len(failures)} of {len(challenges)} challenges failed."
        raise error_type("\n".join([summary, repr(done), *failures]))
    return done


def named_species_entries(entries: SpeciesEntries, challenges: PathLike) -> dict[str, SpeciesScores]:
    """The entries by name, from a single entry, a list of entries or a dict.

    A dict is one entry if all its keys are ids of challenges in the folder `challenges`, and several entries
    by name if no key is. A mix of both kinds of keys raises.
    """
    if isinstance(entries, AnyModel):
        return listed_entries([entries])
    if not isinstance(entries, Mapping):
        return listed_entries(several(entries))
    all_ids = challenge_ids(as_path(challenges))
    ids = [key for key in entries if key in all_ids]
    other_keys = [key for key in entries if key not in all_ids]
    if ids and other_keys:
        raise InputError(
            f"{ids[0]!r} is a challenge's id and {other_keys[0]!r} is none, so the dict may be one entry or "
            "several. For one entry, put the dict in a list. For several, name them unlike any challenge."
        )
    if ids:
        return listed_entries([entries])
    return {str(name): entry for name, entry in dict[Any, Any](entries).items()}


def check_species_entries(entries: Mapping[str, SpeciesScores], example_id: str) -> None:
    """Raises unless each entry is a folder, a dict or a model, which can cover several challenges."""
    for entry in entries.values():
        if not (isinstance(entry, Mapping | AnyModel) or is_folder(entry)):
            raise InputError(
                f"{entry if is_path(entry) else type(entry).__name__} is no folder. For several challenges, "
                f"give a folder that has each one's scores under its id, as in {example_id}.npy."
            )


def scores_for(challenge: Challenge, entries: Mapping[str, SpeciesScores]) -> dict[str, Any]:
    """Each entry's scores for this challenge, by the entry's name. Entries with no scores are left out.

    A folder is handed on whole, since which of its files is read depends on the command and the map.
    """
    found: dict[str, Any] = {}
    for name, entry in entries.items():
        if isinstance(entry, Mapping):
            if entry.get(challenge.id) is not None:
                found[name] = entry[challenge.id]
        elif isinstance(entry, AnyModel) or candidates_in(as_path(entry), challenge):
            found[name] = entry
    return found


def for_each_with_scores(
    challenges: list[Challenge],
    entries: Mapping[str, SpeciesScores],
    columns: Sequence[str],
    work: Callable[[Challenge, dict[str, Any]], tuple[T, Rows]],
) -> ByChallenge[T]:
    """Like `for_each`, but `work` also gets the entries' scores for the challenge, by entry name.

    A challenge for which no entry has scores fails, but EPIC's practice species is skipped unless it is
    alone.
    """
    check_species_entries(entries, challenges[0].id)

    def work_on_scores(challenge: Challenge) -> tuple[T, Rows]:
        """The result of `work` on the scores for this challenge. Raises if no entry has any."""
        found = scores_for(challenge, entries)
        if not found:
            raise InputError(
                f"There are no scores for it, such as {challenge.id}.npy. To leave it out, name the other "
                f"challenges in `{option('only')}`."
            )
        return work(challenge, found)

    taken = without_practice(challenges, lambda challenge: scores_for(challenge, entries))
    for challenge in taken:
        watch_entries(scores_for(challenge, entries).values(), challenge)
    return for_each(taken, columns, work_on_scores)


def subfolder_for(challenge: Challenge, folder: PathLike | None) -> PathLike | None:
    """`folder/ID` for the challenge's id, or None if `folder` is None."""
    return as_path(folder) / challenge.id if folder else None
