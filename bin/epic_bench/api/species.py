"""A participant's steps for a folder of challenges, such as EPIC's five species, each with one table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from epic_bench.api.by_challenge import (
    ByChallenge,
    SpeciesScores,
    challenges_in,
    for_each,
    for_each_with_scores,
    without_practice,
)
from epic_bench.api.comparing import ComparisonTables, compare
from epic_bench.api.report_folder import outdated_files
from epic_bench.challenge.folder import EPIC_ASSEMBLIES, PRACTICE_ASSEMBLY, Challenge, several
from epic_bench.errors import InputError, one_line, option
from epic_bench.evaluation.blending import BLEND, Blend, blend
from epic_bench.evaluation.entries import listed_entries
from epic_bench.evaluation.sweep import Sweep, sweep
from epic_bench.export.conversion import convert
from epic_bench.opening.locating import SUBMISSION_ENDINGS, named_for, only_one
from epic_bench.opening.predictions import Scores, locate
from epic_bench.preparation.holdout import holdout
from epic_bench.scoring.result import METRICS
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.tracks.track import TrackFiles
from epic_bench.uploads.validation import Validation, validate_upload
from epic_bench.wording.score_table import entry_row

SpeciesEntries = Mapping[str, SpeciesScores] | Sequence[SpeciesScores] | PathLike
Cells = list[list[str]]


def _inside(folder: PathLike | None, challenge: Challenge) -> Path | None:
    return as_path(folder) / challenge.id if folder else None


def _named(entries: SpeciesEntries, challenges: list[Challenge]) -> dict[str, SpeciesScores]:
    """A dict by challenge id is one entry."""
    if not isinstance(entries, Mapping):
        return listed_entries(several(entries))
    return listed_entries([entries]) if any(each.id in entries for each in challenges) else dict(entries)


def check_output_folder(output: PathLike) -> Path:
    folder = as_path(output)
    if folder.is_file() or folder.suffix.lower() in (".gz", ".txt", ".npy", ".bed", ".bw", ".bigwig"):
        raise InputError(
            f"{output}: for several challenges the output is a folder, which gets their submissions."
        )
    return folder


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

    def work(challenge: Challenge) -> tuple[Path, Cells]:
        template = Challenge.at(folder := holdout(challenge.folder, output, **choices)).template
        return folder, [[str(folder), str(template.length), one_line(", ".join(template.contigs), 60)]]

    return for_each(challenges_in(challenges, only), ["folder", "test positions", "test contigs"], work)


def compare_all(
    entries: SpeciesEntries,
    challenges: PathLike,
    *,
    only: Sequence[str] = (),
    gold: PathLike | None = None,
    report: PathLike | None = None,
    against: PathLike | None = None,
    **choices: Any,
) -> ByChallenge[ComparisonTables]:
    """`compare` for each challenge in a folder. If some fail, it does the others and then raises.

    Args:
        entries: One entry, a list of them, or a dict of them by name, each as `convert_all` takes its scores.
        challenges: The folder that holds the challenges.
        only: The ids of the challenges to take. By default all.
        gold: The folder that holds their secret folders, if those lie apart.
        report: A folder that gets each challenge's report under its id, and the tables of `analyse` for all.
        against: As for `compare`. The entries get an overall rank too, which `report` itself then shows.
        choices: The other arguments of `compare`, but for `regions`: each challenge's own are used.

    Example:
        >>> print(compare_all({"new": "new_scores", "old": "old_scores"}, "held", baselines=True))
    """
    if choices.get("regions"):
        raise InputError(
            f"`{option('regions')}` is for one challenge. Put a regions.bed in each one's folder."
        )
    named = _named(entries, taken := challenges_in(challenges, only))
    published = None
    if against is not None:
        from epic_bench.consolidation.late_entries import read_published

        settings = choices.get("phase"), choices.get("noise_threshold")
        published = read_published(as_path(against), [each.id for each in taken], *settings, report)
        if not only:
            taken = [each for each in taken if each.id in published.histories] or taken
        for each in taken:
            published.admit(each.id, named)
    outdated = outdated_files(as_path(report), [each.id for each in taken]) if report else []

    def work(each: Challenge, found: dict[str, Scores]) -> tuple[ComparisonTables, Cells]:
        choices["against"] = published and published.only(each.id)
        done = compare(found, each.folder, gold=_inside(gold, each), report=_inside(report, each), **choices)
        absent = [[name, "no scores"] for name in named if name not in found]
        return done, [entry_row(*entry) for entry in done.everyone] + absent

    compared = for_each_with_scores(taken, named, ["entry", *METRICS], work)
    for file in outdated:
        file.unlink(missing_ok=True)
    if report and (analyses := {name: each.analysis for name, each in compared.items() if each.analysis}):
        from epic_bench.report.tables import write_analysis

        write_analysis(as_path(report), analyses)
    if published:
        placed = published.place(compared)
        compared.update({challenge: replace(each, placed=placed) for challenge, each in compared.items()})
        if report is not None:
            from epic_bench.report.writing import write_report

            write_report(as_path(report), placed)
    return compared


def sweep_all(
    scores: SpeciesScores,
    challenges: PathLike,
    *,
    only: Sequence[str] = (),
    gold: PathLike | None = None,
    **choices: Any,
) -> ByChallenge[Sweep]:
    """`sweep` for each challenge in a folder. Its table has the map that is recommended for each.

    Args:
        scores: As `convert_all` takes them.
        challenges, only, gold: As for `compare_all`.
        choices: The other arguments of `sweep`.

    Example:
        >>> print(sweep_all("scores", "held", breakdown=False))
    """

    def work(each: Challenge, found: dict[str, Scores]) -> tuple[Sweep, Cells]:
        swept = sweep(found[""], each.folder, gold=_inside(gold, each), **choices)
        alpha = swept.recommended.get("rank_power")
        return swept, [entry_row(option("rank_power", alpha) if alpha else "default", swept.maps[alpha])]

    return for_each_with_scores(challenges_in(challenges, only), {"": scores}, ["map", *METRICS], work)


def blend_all(
    models: SpeciesEntries,
    challenges: PathLike,
    *,
    only: Sequence[str] = (),
    gold: PathLike | None = None,
    **choices: Any,
) -> ByChallenge[Blend]:
    """`blend` for each challenge in a folder, which gets weights of its own.

    Args:
        models: A list or a dict by name of at least two models' scores, as `convert_all` takes them.
        challenges, only, gold: As for `compare_all`.
        choices: The other arguments of `blend`.

    Example:
        >>> for species, fitted in blend_all(["dev/net", "dev/motif"], "held").items():
        ...     fitted.apply(["real/net", "real/motif"], f"test_data/{species}", f"uploads/{species}.txt.gz")
    """
    named = _named(models, taken := challenges_in(challenges, only))

    def work(each: Challenge, found: dict[str, Scores]) -> tuple[Blend, Cells]:
        if absent := [name for name in named if name not in found]:
            raise InputError(f"{absent[0]} has no scores for it, such as {each.id}.npy.")
        fitted = blend(found, each.folder, gold=_inside(gold, each), **choices)
        return fitted, [entry_row(*entry) for entry in (*fitted.results.items(), (BLEND, fitted.result))]

    return for_each_with_scores(taken, named, ["entry", *METRICS], work)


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
        choices: `rank_power`, `divide`, `zero_n` and `round_only`, as for `convert`.

    Example:
        >>> print(convert_all("scores", "test_data", "uploads"))
    """
    folder = check_output_folder(output)

    def work(each: Challenge, found: dict[str, Scores]) -> tuple[dict[str, Any], Cells]:
        located = locate(found[""], each)
        record = convert(located, each.folder, folder / f"{each.id}.txt.gz", **choices)
        file = located.plus if isinstance(located, TrackFiles) else located
        source = str(file) if isinstance(file, Path) else "-"
        return record | {"scores": source}, [[source, *record["files"], record["map"]]]

    return for_each_with_scores(
        challenges_in(challenges, only), {"": scores}, ["scores", "file", "map"], work
    )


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
    if not (folder := as_path(uploads)).is_dir():
        raise InputError(
            f"{uploads} is no folder. For several challenges, give the folder of their submissions."
        )

    def files_for(challenge: Challenge) -> list[Path]:
        return named_for(folder, challenge.id, SUBMISSION_ENDINGS)

    def work(challenge: Challenge) -> tuple[Validation, Cells]:
        if not (file := only_one(files_for(challenge), challenge.id)):
            return Validation([f"{uploads} has no {challenge.id}.txt.gz."]), [["missing"]]
        found = validate_upload(file, challenge)
        if challenge.stored_settings.get("real_test_length"):
            found.warnings.append("This is a held-out challenge. Check an upload against the real one.")
        advice = len(found.warnings) - len(found.refusals)
        ready = f"ready, with {advice} warning{'s' * (advice > 1)}" if advice else "ready"
        return found, [[ready if found else "unfit", str(file)]]

    done = for_each(without_practice(challenges_in(challenges, only), files_for), ["upload", "file"], work)
    contest = [name for name in EPIC_ASSEMBLIES if name != PRACTICE_ASSEMBLY]
    if not only and any(name in done for name in contest):
        for name in (name for name in contest if name not in done):
            done[name] = Validation(
                [f"EPIC scores {name} too, but {challenges} does not have that challenge."]
            )
            done.add_row(name, "not checked")
    return done
