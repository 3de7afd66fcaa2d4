"""The drop-in for EPIC's `validate`, and the last check of all uploads."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from epic_bench.cli import options
from epic_bench.errors import InputError

if TYPE_CHECKING:
    from epic_bench.uploads.validation import Validation


def _print_lines(label: str, messages: list[str], prefix: str = "") -> None:
    for message in messages:
        click.echo(f"{label}: {prefix}{message}", err=True)


def _print_faults(validation: "Validation", strict: bool, prefix: str = "") -> None:
    """Prints the errors and warnings to standard error.

    `refusals` are faults that only EPIC's upload would refuse. They are errors if `strict`, and else
    warnings.
    """
    advice = [warning for warning in validation.warnings if warning not in validation.refusals]
    _print_lines("ERROR", validation.errors, prefix)
    _print_lines("ERROR" if strict else "WARNING", validation.refusals, prefix)
    _print_lines("WARNING", advice, prefix)


def _are_uploads_ok(uploads: str, challenges: Path, only: list[str]) -> bool:
    """Checks a folder of uploads strictly, prints their faults and a table, and says whether all are fit."""
    from epic_bench.api import validate_all

    validations = validate_all(uploads, challenges, only=only)
    for challenge_id, validation in validations.items():
        _print_faults(validation, strict=True, prefix=f"{challenge_id}: ")
    table = str(validations)
    click.echo(table)
    return all(validation.is_ok(strict=True) for validation in validations.values())


def _challenge_folder(expected: str, public_ref_dir: Path | None) -> Path:
    """The folder of the challenge, or of several challenges, that the argument `expected` names.

    With `public_ref_dir`, `expected` is an id within that folder. Otherwise it must be such a folder's path.
    """
    from epic_bench.challenge.folder import PUBLIC, holds_challenges

    if public_ref_dir:
        return public_ref_dir / expected
    folder = Path(expected)
    if expected and ((folder / PUBLIC).is_dir() or holds_challenges(folder)):
        return folder
    raise InputError(
        f"{expected!r} is neither a number of lines above 0 nor a challenge's folder. "
        "One of those comes first, then the file."
    )


def _is_ok(expected: str, file: str, public_ref_dir: Path | None, only: list[str], strict: bool) -> bool:
    """Checks the file, prints its faults, and returns whether it passed.

    `expected` is a number of lines, a challenge, or a folder of challenges. In the last case `file` is a
    folder of uploads, and the check is always strict.
    """
    from epic_bench.challenge.folder import Challenge
    from epic_bench.uploads.validation import validate, validate_upload

    is_number_of_lines = expected.isdecimal() and int(expected) > 0 and not public_ref_dir
    if is_number_of_lines:
        if only:
            raise InputError("--only chooses from a folder of challenges, and a number of lines is none.")
        validation = validate(file, int(expected))
    else:
        folder = _challenge_folder(expected, public_ref_dir)
        if options.is_several(folder, only):
            return _are_uploads_ok(file, folder, only)
        validation = validate_upload(file, Challenge.at(folder))
    _print_faults(validation, strict)
    _print_lines("NOTE", validation.notes)
    return validation.is_ok(strict)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--strict", is_flag=True, help="Also refuse whatever EPIC's upload would refuse.")
@click.option("--public-ref-dir", type=options.FOLDER, help="The folder that holds the challenges.")
@options.only
@click.argument("expected", metavar="N|CHALLENGE")
@click.argument("file")
def validate(expected: str, file: str, public_ref_dir: Path | None, only: list[str], strict: bool) -> None:
    """Check a submission of N lines: print `ok` or `bad`, and the reasons on standard error.

    With a challenge's folder or id in place of N, also look for misplaced values. That needs no truth.

    With a folder of challenges, FILE is the folder of uploads. The check is then strict, and a table says
    which upload is missing or unfit.
    """
    try:
        is_ok = _is_ok(expected, file, public_ref_dir, only, strict)
    except InputError as fault:
        click.echo(f"ERROR: {fault}", err=True)
        is_ok = False
    click.echo("ok" if is_ok else "bad")
    raise SystemExit(0 if is_ok else 1)
