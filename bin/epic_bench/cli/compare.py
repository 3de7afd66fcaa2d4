"""Comparing entries, and looking at where they err."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from epic_bench.cli import options
from epic_bench.cli.predictors import model_entry, model_settings

if TYPE_CHECKING:
    from epic_bench.report.run import Run


def _patterns_by_method(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    """The click callback of `--method`: turns each `NAME=PATTERN` into a dict of patterns by name."""
    patterns = {}
    for text in given:
        name, _, pattern = text.partition("=")
        if not (name and pattern):
            raise click.BadParameter(f"{text!r} is not NAME=PATTERN, as in 'wide=runs/wide-*'.")
        if name in patterns:
            raise click.BadParameter(
                f"{name} is given twice. A method has one pattern, such as 'wide-[123]'."
            )
        patterns[name] = pattern
    return patterns


def _without_default_phase_and_threshold(choices: dict[str, Any]) -> dict[str, Any]:
    """The choices without `phase` and `noise_threshold` unless typed, so that `--against` can set them."""
    context = click.get_current_context()
    unstated = [
        name
        for name in ("phase", "noise_threshold")
        if context.get_parameter_source(name) is click.core.ParameterSource.DEFAULT
    ]
    return {name: value for name, value in choices.items() if name not in unstated}


def _add_model(entries: dict[str, Any], models: tuple[str, ...], stated: dict[str, str]) -> None:
    """Adds the `--model` to `entries`, with the settings that `--set` stated.

    One model is named as it was typed. Several become one entry, named "ensemble". With no model nothing is
    added, and `--set` is an error.
    """
    if not models:
        if stated:
            raise click.UsageError("--set describes a --model.")
        return
    name = models[0] if len(models) == 1 else "ensemble"
    if name in entries:
        raise click.UsageError(f"Two entries would have the name {name}.")
    entries[name] = model_entry(models, stated)


def _print_ranks_among_published(placed: "Run") -> None:
    """Prints where each entry stands among those of `--against`."""
    from epic_bench.report.summary import describe_late

    click.echo("\nAmong the published entries, checkpoint by checkpoint")
    for line in describe_late(placed):
        click.echo(f"  {line}")


@click.command()
@click.argument("entries", nargs=-1)
@click.option(
    "--plus", type=options.FILE, multiple=True, help="A further entry's plus strand: bigWig, bedGraph or WIG."
)
@click.option(
    "--minus", type=options.FILE, multiple=True, help="Its minus strand. Repeat both for each such entry."
)
@click.option(
    "--model",
    "models",
    metavar="MODEL",
    multiple=True,
    help="A further entry: an .onnx file, or FILE.py:NAME. Repeat it for one ensemble of them.",
)
@model_settings
@options.sparse
@options.challenges
@options.goldstandard_dir
@options.judging
@options.level_map
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME=PATTERN",
    callback=_patterns_by_method,
    help="The entries whose names match this shell pattern are runs of one method, with different seeds. "
    "Repeat it for each method.",
)
@click.option(
    "--regions",
    type=options.FILE,
    help="Also score by the classes in this BED, GFF or GTF. By default the challenge's regions.bed, if any.",
)
@click.option("--baselines", is_flag=True, help="Also score chance, the dinucleotide and the hexamer.")
@click.option("--report", type=options.PATH, metavar="DIR", help="Write a page, tables and plots there.")
@click.option(
    "--scale",
    type=click.Choice(["log", "linear", "log1p"]),
    help="Raw scores are rates on this scale, so add the papers' figures.",
)
@click.option("--analyse", is_flag=True, help="In the report, also rank under other rules and compare calls.")
@click.option(
    "--against",
    type=options.PATH,
    metavar="DIR_OR_TSV",
    help="Rank the entries, as late ones, among published results. A folder gives the phase and threshold; "
    "a table of scores needs --phase.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every digit.")
def compare(
    entries: tuple[str, ...],
    plus: tuple[Path, ...],
    minus: tuple[Path, ...],
    models: tuple[str, ...],
    stated: dict[str, str],
    challenge: Path,
    only: list[str] | None,
    goldstandard_dir: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Score submissions, arrays or tracks, with intervals and advice, and say which really differ.

    Each of ENTRIES is a submission, or scores as `convert` takes them, which are mapped as `convert` maps
    them. X.bw stands for X.plus.bw and X.minus.bw. For a folder of challenges, each entry is a folder.
    An entry's name is its path as you typed it. The scores of every group, and every pair of entries, are
    in --report and --json.
    """
    from epic_bench import api
    from epic_bench.cli.comparison_json import document_of, document_of_all
    from epic_bench.cli.comparison_text import describe, describe_all
    from epic_bench.evaluation.entry_names import listed_entries
    from epic_bench.tracks.track import pair_files

    tracks = pair_files(plus, minus) if plus or minus else []
    named = listed_entries([*entries, *tracks])
    _add_model(named, models, stated)
    if not named:
        raise click.UsageError("Missing argument 'ENTRIES...'.")
    choices = _without_default_phase_and_threshold(choices) | {"provenance": as_json}

    if only is None:
        comparison = api.compare(
            named, challenge, gold=options.gold_folder(goldstandard_dir, challenge), **choices
        )
        text = json.dumps(document_of(comparison)) if as_json else "\n".join(describe(comparison))
        placed = comparison.placed
    else:
        comparisons = api.compare_all(named, challenge, only=only, gold=goldstandard_dir, **choices)
        text = json.dumps(document_of_all(comparisons)) if as_json else "\n".join(describe_all(comparisons))
        placed = comparisons.placed
    click.echo(text)
    if as_json:
        return
    if placed:
        _print_ranks_among_published(placed)
    if choices["report"]:
        click.echo(f"The report is in {choices['report']}.", err=True)


@click.command("draw-locus")
@options.scores
@options.sparse
@options.challenge
@options.goldstandard_dir
@click.option("--locus", required=True, help="CONTIG:FIRST-LAST or CONTIG:POSITION, counting from 1.")
@click.option("--output", type=options.PATH, required=True, help="X.svg, X.png or X.pdf.")
@click.option(
    "--phase",
    type=click.Choice(["leaderboard", "final", "whole"]),
    default="leaderboard",
    help="Show the first half, the second, or all.",
)
@options.rank_power
def draw_locus(
    scores: Any, challenge: Path, goldstandard_dir: Path | None, locus: str, **choices: Any
) -> None:
    """Draw the reads and an entry's scores at a locus, on both strands. SCORES is as for `compare`."""
    from epic_bench import api

    api.draw_locus(scores, challenge, locus, gold=options.gold_folder(goldstandard_dir, challenge), **choices)
