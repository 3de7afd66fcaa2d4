"""The drop-in for EPIC's `validate`, and the last check of all uploads."""

from pathlib import Path

import click

from epic_bench.cli import options
from epic_bench.errors import InputError


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--strict", is_flag=True, help="Also refuse whatever EPIC's upload would refuse.")
@click.option("--public-ref-dir", type=options.FOLDER, help="The folder that holds the challenges.")
@click.argument("expected", metavar="N|CHALLENGE")
@click.argument("file")
def validate(strict: bool, public_ref_dir: Path | None, expected: str, file: str) -> None:
    """Check a submission of N lines: print `ok` or `bad`, and the reasons on standard error.

    With a challenge's folder or id in place of N, also look for misplaced values. That needs no truth.
    """
    from epic_bench.challenge.folder import Challenge
    from epic_bench.submission import validation

    folder = (public_ref_dir or Path()) / expected
    try:
        if expected.isdecimal() and int(expected) and not public_ref_dir:
            found = validation.validate(file, int(expected))
        elif public_ref_dir or (expected and folder.is_dir()):
            found = validation.validate_upload(file, Challenge.at(folder))
        else:
            raise InputError(
                f"{expected!r} is neither a number of lines above 0 nor a challenge's folder. "
                "One of those comes first, then the file."
            )
    except InputError as fault:
        found = validation.Validation([str(fault)])
    labelled = [
        ("ERROR", found.errors),
        ("ERROR" if strict else "WARNING", found.warnings[: len(found.refusals)]),
        ("WARNING", found.warnings[len(found.refusals) :]),
        ("NOTE", found.notes),
    ]
    for label, messages in labelled:
        for message in messages:
            click.echo(f"{label}: {message}", err=True)
    click.echo("ok" if found.is_ok(strict) else "bad")
    raise SystemExit(0 if found.is_ok(strict) else 1)
