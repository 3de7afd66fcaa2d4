"""The drop-ins for EPIC's `scorer.py` and `validate`."""

import json
from pathlib import Path
from typing import Any

import click

from epic_bench.cli import options
from epic_bench.errors import InputError

MODES = {"classification": ("rocauc", "prauc"), "regression": ("pearson", "spearman")}


def _unabbreviated(token: str) -> str:
    """EPIC's scorer takes any unambiguous start of a flag, and its README writes `--prediction`."""
    flags = [flag.removeprefix("--") for option in score.params for flag in option.opts]
    fitting = [flag for flag in flags if flag.startswith(token)]
    return fitting[0] if len(fitting) == 1 and len(token) > 1 else token


@click.command(no_args_is_help=True, context_settings={"token_normalize_func": _unabbreviated})
@click.option("--ground-truth", required=True, metavar="FILE", help="The read counts.")
@click.option("--predictions", required=True, metavar="FILE", help="A score for each position.")
@click.option("--mask", metavar="FILE", help="1 for each position to score, 0 for the others.")
@click.option(
    "--mask-mode",
    type=click.Choice(["mask", "inverse", "both", "all"]),
    default="mask",
    help="`both` and `all` report the mask, its inverse and the total.",
)
@click.option("--mode", type=click.Choice([*MODES, "all"]), default="all", help="Which metrics to report.")
@options.noise_threshold
@click.option(
    "--dtype",
    type=click.Choice(["int", "float", "float32", "byte"]),
    default="float",
    help="Of .bin files. float32 also narrows predictions in text.",
)
@click.option("--name", help="A label to add to the output.")
@click.option("--streaming", is_flag=True, help="Round predictions to --score-scale steps from 0 to 1.")
@click.option("--score-scale", type=click.IntRange(1, 10**15), default=100_000, help="See --streaming.")
@click.option("--chunk-size", type=click.IntRange(min=1), help="Has no effect: memory is always bounded.")
@click.option("--plots-dir", type=options.PATH, help="Draw a PNG for each metric in this folder.")
def score(mode: str, dtype: str, name: str | None, plots_dir: Path | None, **given: Any) -> None:
    """Score predictions as EPIC's scorer.py does, and print the same JSON.

    Files are .txt, .bin or .wig, gzipped or not, or .npy. One of them may be `-`, for standard input.
    """
    from epic_bench.evaluation.vectors import tally_vectors
    from epic_bench.formats.vector import Vector

    tallies = tally_vectors(
        Vector.of(given["ground_truth"], dtype=dtype),
        Vector.of(given["predictions"], dtype=dtype),
        None if given["mask"] is None else Vector.of(given["mask"]),
        mask_mode=given["mask_mode"],
        noise_threshold=given["noise_threshold"],
        scale=given["score_scale"] if given["streaming"] else None,
    )
    parts: dict[str, Any] = {}
    for part, tally in tallies.items():
        metrics = tally.metrics()
        parts[part] = {metric: metrics[metric] for metric in MODES.get(mode, metrics)}
        if plots_dir:
            from epic_bench.report.metric_plots import plot_metrics

            parts[part]["plots"] = plot_metrics(tally, parts[part], plots_dir)
    output = parts if given["mask"] else parts["total"]
    click.echo(
        json.dumps(output | ({"name": name} if name else {}), ensure_ascii=False).encode(
            errors="surrogateescape"
        )
    )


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
