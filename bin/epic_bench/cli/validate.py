"""The drop-in for EPIC's `validate`, and the last check of all uploads."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from epic_bench.cli import options
from epic_bench.errors import InputError

if TYPE_CHECKING:
    from epic_bench.uploads.validation import Validation


def _print_findings(found: "Validation", strict: bool, place: str = "") -> None:
    labelled = [
        ("ERROR", found.errors),
        ("ERROR" if strict else "WARNING", found.refusals),
        ("WARNING", found.warnings[len(found.refusals) :]),
        ("NOTE", [] if place else found.notes),
    ]
    for label, messages in labelled:
        for message in messages:
            click.echo(f"{label}: {place}{message}", err=True)


def _is_ok(expected: str, file: str, public_ref_dir: Path | None, only: list[str], strict: bool) -> bool:
    from epic_bench.challenge.folder import PUBLIC, Challenge, holds_challenges
    from epic_bench.uploads import validation

    folder = (public_ref_dir or Path()) / expected
    if expected.isdecimal() and int(expected) and not public_ref_dir:
        found = validation.validate(file, int(expected))
    elif not (public_ref_dir or (expected and ((folder / PUBLIC).is_dir() or holds_challenges(folder)))):
        raise InputError(
            f"{expected!r} is neither a number of lines above 0 nor a challenge's folder. "
            "One of those comes first, then the file."
        )
    elif options.is_several(folder, only):
        from epic_bench.api import validate_all

        each = validate_all(file, folder, only=only)
        for challenge_id, found in each.items():
            _print_findings(found, strict=True, place=f"{challenge_id}: ")
        click.echo(each)
        return bool(each)
    else:
        found = validation.validate_upload(file, Challenge.at(folder))
    _print_findings(found, strict)
    return found.is_ok(strict)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--strict", is_flag=True, help="Also refuse whatever EPIC's upload would refuse.")
@click.option("--public-ref-dir", type=options.FOLDER, help="The folder that holds the challenges.")
@options.only
@click.argument("expected", metavar="N|CHALLENGE")
@click.argument("file")
def validate(**given: Any) -> None:
    """Check a submission of N lines: print `ok` or `bad`, and the reasons on standard error.

    With a challenge's folder or id in place of N, also look for misplaced values. That needs no truth.

    With a folder of challenges, FILE is the folder of uploads. The check is then strict, and a table says
    which upload is missing or unfit.
    """
    try:
        is_ok = _is_ok(**given)
    except InputError as fault:
        click.echo(f"ERROR: {fault}", err=True)
        is_ok = False
    click.echo("ok" if is_ok else "bad")
    raise SystemExit(0 if is_ok else 1)
