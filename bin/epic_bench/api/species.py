"""A participant's steps for a folder of challenges, such as EPIC's five species, each with one table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from epic_bench.api.by_challenge import (
    ByChallenge,
    Rows,
    SpeciesEntries,
    SpeciesScores,
    challenges_in,
    for_each,
    for_each_with_scores,
    named_species_entries,
    subfolder_for,
    without_practice,
)
from epic_bench.challenge.folder import EPIC_ASSEMBLIES, PRACTICE_ASSEMBLY, Challenge
from epic_bench.errors import InputError, one_line, option
from epic_bench.evaluation.entries import watch_entries
from epic_bench.opening.locating import SUBMISSION_ENDINGS, named_for, single_path
from epic_bench.opening.predictions import locate
from epic_bench.scoring.result import METRICS
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.tracks.track import TrackFiles
from epic_bench.uploads.validation import Validation, validate_upload
from epic_bench.wording.score_table import entry_row

# Each step imports its implementation itself, so that a command loads only the modules that it needs.
if TYPE_CHECKING:
    from epic_bench.evaluation.blending import Blend
    from epic_bench.evaluation.sweep import Sweep

# An output with such an ending was surely meant as one file.
_FILE_ENDINGS = (".gz", ".txt", ".npy", ".bed", ".bw", ".bigwig")
_WIDEST_LIST_OF_CONTIGS = 60
# `for_each_with_scores` takes entries by name, so a single entry gets this name. It is never shown.
_THE_ENTRY = "scores"


def check_output_folder(output: PathLike) -> Path:
    """`output` as the folder for the submissions. Raises if it is a file, or has a file's ending."""
    folder = as_path(output)
    if folder.is_file() or folder.suffix.lower() in _FILE_ENDINGS:
        raise InputError(
            f"{output}: for several challenges the output is a folder, which gets their submissions."
        )
    return folder


@watching_inputs()
def holdout_all(
    challenges: PathLike, output: PathLike, *, only: Sequence[str] = (), **choices: Any
) -> ByChallenge[Path]:
    """`holdout` for each challenge in a folder. If some fail, it does the others and then raises.

    Args:
        challenges: The folder that holds the challenges.
        output: The folder to put the held-out challenges in.
        only: The ids of the challenges to take. By default all.
        choices: `share`, `seed` and `overwrite`, as for `holdout`.

    Example:
        >>> print(holdout_all("test_data", "held"))
    """
    from epic_bench.preparation.holdout import holdout

    if choices.get("contigs"):
        raise InputError(f"`{option('contigs')}` names one challenge's contigs. Give that challenge alone.")

    def work(challenge: Challenge) -> tuple[Path, Rows]:
        """Writes one held-out challenge, and gives its folder and its row."""
        folder = holdout(challenge.folder, output, **choices)
        template = Challenge.at(folder).template
        contigs = one_line(", ".join(template.contigs), _WIDEST_LIST_OF_CONTIGS)
        return folder, [[str(folder), str(template.length), contigs]]

    return for_each(challenges_in(challenges, only), ["folder", "test positions", "test contigs"], work)


@watching_inputs()
def sweep_all(
    scores: SpeciesScores,
    challenges: PathLike,
    *,
    only: Sequence[str] = (),
    gold: PathLike | None = None,
    **choices: Any,
) -> "ByChallenge[Sweep]":
    """`sweep` for each challenge in a folder. Its table has the map that is recommended for each.

    Args:
        scores: As `convert_all` takes them.
        challenges, only, gold: As for `compare_all`.
        choices: The other arguments of `sweep`.

    Example:
        >>> print(sweep_all("scores", "held", breakdown=False))
    """
    from epic_bench.evaluation.sweep import sweep

    def work(challenge: Challenge, found: dict[str, Any]) -> tuple["Sweep", Rows]:
        """One challenge's sweep, and a row for the recommended map."""
        swept = sweep(found[_THE_ENTRY], challenge.folder, gold=subfolder_for(challenge, gold), **choices)
        alpha = swept.recommended.get("rank_power")
        map_name = option("rank_power", alpha) if alpha else "default"
        return swept, [entry_row(map_name, swept.maps[alpha])]

    taken = challenges_in(challenges, only)
    return for_each_with_scores(taken, {_THE_ENTRY: scores}, ["map", *METRICS], work)


@watching_inputs()
def blend_all(
    models: SpeciesEntries,
    challenges: PathLike,
    *,
    only: Sequence[str] = (),
    gold: PathLike | None = None,
    **choices: Any,
) -> "ByChallenge[Blend]":
    """`blend` for each challenge in a folder. Each challenge gets weights of its own.

    Args:
        models: A list or a dict by name of at least two models' scores, as `convert_all` takes them.
        challenges, only, gold: As for `compare_all`.
        choices: The other arguments of `blend`.

    Example:
        >>> for species, fitted in blend_all(["dev/net", "dev/motif"], "held").items():
        ...     fitted.apply(["real/net", "real/motif"], f"test_data/{species}", f"uploads/{species}.txt.gz")
    """
    from epic_bench.evaluation.blending import BLEND, blend

    taken = challenges_in(challenges, only)
    named = named_species_entries(models, challenges)

    def work(challenge: Challenge, found: dict[str, Any]) -> tuple["Blend", Rows]:
        """One challenge's blend, and a row for each model and for the blend."""
        for name in named:
            if name not in found:
                raise InputError(f"{name} has no scores for it, such as {challenge.id}.npy.")
        fitted = blend(found, challenge.folder, gold=subfolder_for(challenge, gold), **choices)
        rows = [entry_row(name, result) for name, result in fitted.results.items()]
        rows.append(entry_row(BLEND, fitted.result))
        return fitted, rows

    return for_each_with_scores(taken, named, ["entry", *METRICS], work)


@watching_inputs()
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
        choices: `rank_power`, `divide`, `zero_n`, `round_only` and `sparse`, as for `convert`.

    Example:
        >>> print(convert_all("scores", "test_data", "uploads"))
    """
    from epic_bench.export.conversion import convert

    folder = check_output_folder(output)

    def work(challenge: Challenge, found: dict[str, Any]) -> tuple[dict[str, Any], Rows]:
        """Writes one challenge's submission, and gives its record and its row."""
        located = locate(found[_THE_ENTRY], challenge)
        record = convert(located, challenge.folder, folder / f"{challenge.id}.txt.gz", **choices)
        file = located.plus if isinstance(located, TrackFiles) else located
        source = str(file) if isinstance(file, Path) else "-"
        return record | {"scores": source}, [[source, *record["files"], record["map"]]]

    taken = challenges_in(challenges, only)
    return for_each_with_scores(taken, {_THE_ENTRY: scores}, ["scores", "file", "map"], work)


def _upload_status(validation: Validation) -> str:
    """The words for a file in the table of uploads: `unfit`, `ready`, or such as `ready, with 2 warnings`."""
    if not validation:
        return "unfit"
    if not validation.warnings:
        return "ready"
    if len(validation.warnings) == 1:
        return "ready, with 1 warning"
    return f"ready, with {len(validation.warnings)} warnings"


def _add_unchecked_species(validations: ByChallenge[Validation], challenges: PathLike) -> None:
    """Adds a failed `Validation` for each species that EPIC scores and `validations` lacks.

    It adds nothing if `validations` has none of those species, since the challenges are then not EPIC's.
    """
    scored_species = [name for name in EPIC_ASSEMBLIES if name != PRACTICE_ASSEMBLY]
    if not any(name in validations for name in scored_species):
        return
    for name in scored_species:
        if name not in validations:
            reason = f"EPIC scores {name} too, but {challenges} does not have that challenge."
            validations[name] = Validation([reason])
            validations.add_row(name, "not checked")


@watching_inputs()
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
    folder = as_path(uploads)
    if not folder.is_dir():
        raise InputError(
            f"{uploads} is no folder. For several challenges, give the folder of their submissions."
        )

    def files_for(challenge: Challenge) -> list[Path]:
        return named_for(folder, challenge.id, SUBMISSION_ENDINGS)

    def work(challenge: Challenge) -> tuple[Validation, Rows]:
        """One challenge's `Validation` and its row of the table. A missing upload fails."""
        file = single_path(files_for(challenge), challenge.id)
        if not file:
            return Validation([f"{uploads} has no {challenge.id}.txt.gz."]), [["missing"]]
        validation = validate_upload(file, challenge)
        if challenge.stored_settings.get("real_test_length"):
            validation.warnings.append("This is a held-out challenge. Check an upload against the real one.")
        return validation, [[_upload_status(validation), str(file)]]

    taken = without_practice(challenges_in(challenges, only), files_for)
    for challenge in taken:
        watch_entries(files_for(challenge), challenge)
    validations = for_each(taken, ["upload", "file"], work)
    if not only:
        _add_unchecked_species(validations, challenges)
    return validations
