"""A participant's steps for a folder of challenges, such as EPIC's five species, each with one table."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from epic_bench.api.comparing import ComparisonTables, compare
from epic_bench.challenge.folder import (
    EPIC_ASSEMBLIES,
    PRACTICE_ASSEMBLY,
    Challenge,
    PathLike,
    as_path,
    challenge_ids,
    holds_challenges,
    several,
)
from epic_bench.challenge.holdout import holdout
from epic_bench.errors import InputError, one_line, option
from epic_bench.evaluation.entries import listed_entries
from epic_bench.evaluation.score_table import entry_row, table
from epic_bench.scoring.result import METRICS
from epic_bench.submission.conversion import convert
from epic_bench.submission.locating import scores_in, submission_in
from epic_bench.submission.scores import Scores
from epic_bench.submission.validation import Validation, validate_upload

T = TypeVar("T")
SpeciesScores = PathLike | Mapping[str, Scores]

log = logging.getLogger(__name__)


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

    def named(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = plain(*arguments, **keywords)
        if str(record.name).startswith("epic_bench"):
            record.msg, record.args = f"{challenge_id}: {record.getMessage()}", ()
        return record

    logging.setLogRecordFactory(named)
    try:
        yield
    finally:
        logging.setLogRecordFactory(plain)


def _challenges(folder: PathLike, only: Sequence[str]) -> list[Challenge]:
    if not holds_challenges(folder := as_path(folder)):
        raise InputError(f"{folder} is no folder of challenges, each of which has for_participants/.")
    ids = challenge_ids(folder)
    if unknown := [name for name in several(only) if name not in ids]:
        raise InputError(f"There is no challenge {unknown[0]!r} in {folder}, which has: {', '.join(ids)}.")
    return [Challenge.at(Path(folder, name)) for name in ids if name in (several(only) or ids)]


def _each(
    challenges: list[Challenge],
    columns: Sequence[str],
    work: Callable[[Challenge], T],
    rows: Callable[[T], list[list[str]]],
) -> ByChallenge[T]:
    """A challenge may take minutes, so one that fails does not stop the others."""
    done, failures = ByChallenge[T](*columns), []
    for challenge in challenges:
        try:
            with _naming_warnings(challenge.id):
                done[challenge.id] = work(challenge)
        except InputError as fault:
            failures.append(f"{challenge.id}: {fault}")
            done.add_row(challenge.id, "failed")
        else:
            for row in rows(done[challenge.id]):
                done.add_row(challenge.id, *row)
    if failures:
        raise InputError(
            "\n".join([f"{len(failures)} of {len(challenges)} challenges failed.", repr(done), *failures])
        )
    return done


def _own_scores(scores: SpeciesScores, challenge: Challenge) -> Scores | None:
    if isinstance(scores, Mapping):
        return scores.get(challenge.id)
    is_path = isinstance(scores, str | os.PathLike)
    if not (is_path and as_path(scores).is_dir()):
        raise InputError(
            f"{scores if is_path else type(scores).__name__} is no folder. For several challenges, give a "
            f"folder that has each one's scores under its id, as in {challenge.id}.npy."
        )
    return scores_in(as_path(scores), challenge.id)


def _wanted(challenges: list[Challenge], has_scores: Callable[[Challenge], object]) -> list[Challenge]:
    """EPIC's practice species needs no upload, so it is passed over unless it has scores."""
    return [each for each in challenges if has_scores(each) or each.id != PRACTICE_ASSEMBLY] or challenges


def _lacking(challenge: Challenge) -> InputError:
    return InputError(
        f"There are no scores for it, such as {challenge.id}.npy. To leave it out, name the other "
        f"challenges in `{option('only')}`."
    )


def holdout_all(
    challenges: PathLike, output: PathLike, *, only: Sequence[str] = (), **choices: Any
) -> ByChallenge[Path]:
    """`holdout` for each challenge in a folder. If some fail, it does the others and then raises.

    Args:
        challenges: The folder that holds the challenges.
        output: The folder to put the held-out ones in.
        only: The ids of the challenges to take. By default all.
        choices: `share`, `seed` and `overwrite`, as for `holdout`.

    Example:
        >>> print(holdout_all("test_data", "held"))
    """
    if choices.get("contigs"):
        raise InputError(f"`{option('contigs')}` names one challenge's contigs. Give that challenge alone.")

    def rows(folder: Path) -> list[list[str]]:
        template = Challenge.at(folder).template
        return [[str(folder), str(template.length), one_line(", ".join(template.contigs), 60)]]

    return _each(
        _challenges(challenges, only),
        ["folder", "test positions", "test contigs"],
        lambda challenge: holdout(challenge.folder, output, **choices),
        rows,
    )


def compare_all(
    entries: Mapping[str, SpeciesScores] | Sequence[SpeciesScores] | PathLike,
    challenges: PathLike,
    *,
    only: Sequence[str] = (),
    gold: PathLike | None = None,
    report: PathLike | None = None,
    **choices: Any,
) -> ByChallenge[ComparisonTables]:
    """`compare` for each challenge in a folder. If some fail, it does the others and then raises.

    Args:
        entries: One entry, a list of them, or a dict of them by name, each as `convert_all` takes its scores.
        challenges: The folder that holds the challenges.
        only: The ids of the challenges to take. By default all.
        gold: The folder that holds their secret folders, if those lie apart.
        report: A folder that gets each challenge's report under its id.
        choices: The other arguments of `compare`, but for `regions`: each challenge's own are used.

    Example:
        >>> print(compare_all({"new": "new_scores", "old": "old_scores"}, "held", baselines=True))
    """
    if choices.get("regions"):
        raise InputError(
            f"`{option('regions')}` is for one challenge. Put a regions.bed in each one's folder."
        )
    taken = _challenges(challenges, only)
    if isinstance(entries, Mapping) and any(each.id in entries for each in taken):
        entries = [entries]
    named = dict(entries) if isinstance(entries, Mapping) else listed_entries(several(entries))
    found = {each.id: {name: _own_scores(named[name], each) for name in named} for each in taken}

    def work(challenge: Challenge) -> ComparisonTables:
        own = {name: scores for name, scores in found[challenge.id].items() if scores is not None}
        if not own:
            raise _lacking(challenge)
        # A folder's submission is what `compare` takes from it, even beside arrays.
        own |= {name: named[name] for name in own if not isinstance(named[name], Mapping)}
        secret, pages = (Path(folder, challenge.id) if folder else None for folder in (gold, report))
        return compare(own, challenge.folder, gold=secret, report=pages, **choices)

    def rows(comparison: ComparisonTables) -> list[list[str]]:
        absent = [[name, "no scores"] for name in named if name not in comparison.results]
        return [entry_row(*each) for each in comparison.everyone] + absent

    wanted = _wanted(taken, lambda each: any(scores is not None for scores in found[each.id].values()))
    return _each(wanted, ["entry", *METRICS], work, rows)


def convert_all(
    scores: SpeciesScores, challenges: PathLike, output: PathLike, *, only: Sequence[str] = (), **choices: Any
) -> ByChallenge[dict[str, Any]]:
    """Writes a submission for each challenge in a folder. If some fail, it does the others and then raises.

    Args:
        scores: A dict of scores by challenge id, or a folder that has them under each id: as `ID.npy`,
            `ID.npz`, a folder `ID` of arrays, `ID.txt.gz`, `ID.plus.bw` with `ID.minus.bw`, or `ID.bed`.
        challenges: The folder that holds the challenges.
        output: The folder that gets `ID.txt.gz` for each.
        only: The ids of the challenges to take. By default all.
        choices: `rank_power`, `divide` and `zero_n`, as for `convert`.

    Example:
        >>> print(convert_all("scores", "test_data", "uploads", rank_power=0.3))
    """
    if Path(output).is_file() or Path(output).suffix.lower() in (".gz", ".txt", ".bed", ".bw", ".bigwig"):
        raise InputError(
            f"{output}: for several challenges the output is a folder, which gets their submissions."
        )
    taken = _challenges(challenges, only)
    found = {each.id: _own_scores(scores, each) for each in taken}

    def work(challenge: Challenge) -> dict[str, Any]:
        if (own := found[challenge.id]) is None:
            raise _lacking(challenge)
        record = convert(own, challenge.folder, Path(output, f"{challenge.id}.txt.gz"), **choices)
        return record | {"scores": str(own) if isinstance(own, str | os.PathLike) else "-"}

    wanted = _wanted(taken, lambda each: found[each.id] is not None)
    return _each(
        wanted, ["scores", "file", "map"], work, lambda own: [[own["scores"], *own["files"], own["map"]]]
    )


def _checked_upload(uploads: Path, challenge: Challenge) -> tuple[str, str, Validation]:
    if not (file := submission_in(uploads, challenge.id)):
        return "missing", "-", Validation([f"{uploads} has no {challenge.id}.txt.gz."])
    found = validate_upload(file, challenge)
    if challenge.stored_settings.get("real_test_length"):
        found.warnings.append("This is a held-out challenge. Check an upload against the real one.")
    advice = len(found.warnings) - len(found.refusals)
    verdict = (
        "unfit" if not found else f"ready, with {advice} warning{'s' * (advice > 1)}" if advice else "ready"
    )
    return verdict, str(file), found


def validate_all(
    uploads: PathLike, challenges: PathLike, *, only: Sequence[str] = ()
) -> ByChallenge[Validation]:
    """The last check before uploading. Its result is true only if every challenge has a file that EPIC takes.

    Args:
        uploads: The folder that has `ID.txt.gz` for each challenge.
        challenges: The folder that holds the challenges.
        only: The ids of the challenges to take. By default all.

    Example:
        >>> found = validate_all("uploads", "test_data")
        >>> assert found, found
    """
    if not (uploads := as_path(uploads)).is_dir():
        raise InputError(
            f"{uploads} is no folder. For several challenges, give the folder of their submissions."
        )
    taken, done = _challenges(challenges, only), ByChallenge[Validation]("upload", "file")
    for challenge in _wanted(taken, lambda each: submission_in(uploads, each.id)):
        with _naming_warnings(challenge.id):
            *cells, done[challenge.id] = _checked_upload(uploads, challenge)
        done.add_row(challenge.id, *cells)
    contest = [name for name in EPIC_ASSEMBLIES if name != PRACTICE_ASSEMBLY]
    for name in contest if not only and any(name in done for name in contest) else ():
        if name not in done:
            done[name] = Validation(
                [f"EPIC scores {name} too, but {challenges} does not have that challenge."]
            )
            done.add_row(name, "not checked")
    return done
