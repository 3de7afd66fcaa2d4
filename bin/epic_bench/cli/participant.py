"""The commands `holdout`, which makes a local challenge, and `convert`, which writes the file to upload."""

import json
from pathlib import Path
from typing import Any

import click

from epic_bench.cli import options
from epic_bench.errors import some_of

_SHOWN_CONTIGS = 5


@click.command()
@options.challenges
@click.option("--output", type=options.PATH, required=True, help="The folder to put the new challenge in.")
@options.list_option("--contigs", help="The train contigs to hold out. By default they are drawn.")
@click.option(
    "--share",
    type=float,
    help="About this share of the train positions is drawn. By default the real test's size, 0.2 at most.",
)
@click.option("--seed", default=0, help="Decides the draw.")
@options.overwrite
def holdout(challenge: Path, output: Path, only: list[str] | None, **choices: Any) -> None:
    """Make a challenge with a known truth, by holding out some of another challenge's train data."""
    from epic_bench import api

    if only is not None:
        click.echo(api.holdout_all(challenge, output, only=only, **choices))
        return
    folder = api.holdout(challenge, output, **choices)
    template = api.load_template(folder)
    names = some_of(template.contigs, _SHOWN_CONTIGS)
    in_all = f" ({len(template.contigs)} contigs in all)" if len(template.contigs) > _SHOWN_CONTIGS else ""
    click.echo(f"{folder} tests {template.length} positions on {names}{in_all}")


@click.command()
@options.scores
@options.sparse
@options.challenges
@click.option(
    "--output",
    type=options.PATH,
    required=True,
    help="X.txt.gz, X.bed, X.bed.gz or X.bw. For several challenges, a folder.",
)
@options.level_map
@click.option("--raw", is_flag=True, help="Write a vector of the values as they are, such as counts.")
@click.option(
    "--part", type=click.Choice(["test", "train"]), default="test", help="The part that SCORES are of."
)
@click.option("--negate-minus", is_flag=True, help="Write a track's minus strand as negative numbers.")
def convert(scores: Any, challenge: Path, only: list[str] | None, **choices: Any) -> None:
    """Turn scores into a submission, or into BED6 or bigWig for a genome browser.

    SCORES is one vector in template order, as text, .npy or raw binary; or an .npy with a row for each
    strand; or a folder or .npz of arrays for each contig, named as in chr1.plus or chr1+; or X.bw or X.bed,
    as this command writes them. For a folder of challenges, SCORES is a folder that has each challenge's
    scores under the challenge's id.

    Scores in 0..1 with at most five decimals are a submission already, and stay as they are. Any other
    scores, and all in half precision, are raw: in a submission they become rank^-0.3, so only their order
    counts, and N bases become 0.
    """
    from epic_bench import api

    if only is None:
        click.echo(json.dumps(api.convert(scores, challenge, **choices)))
    else:
        click.echo(api.convert_all(scores, challenges=challenge, only=only, **choices))
