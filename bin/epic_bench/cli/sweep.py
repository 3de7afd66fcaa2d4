"""Choosing the map to five decimals."""

from pathlib import Path
from typing import Any

import click

from epic_bench.cli import options
from epic_bench.prediction.settings import ALPHAS


@click.command()
@options.scores
@options.challenge
@options.goldstandard_dir
@options.judging
@options.list_option("--alphas", default=[",".join(map(str, ALPHAS))], help="The rank powers to try.")
def sweep(
    scores: Any, challenge: Path, goldstandard_dir: Path | None, alphas: list[str], **judging: Any
) -> None:
    """Print prauc and spearman under rank^-alpha, for each alpha. SCORES is as for `convert`."""
    from epic_bench import api

    powers = [options.ABOVE_ZERO(alpha) for alpha in alphas]
    gold = options.gold(goldstandard_dir, challenge)
    results = api.sweep(scores, challenge, powers, gold=gold, **judging)
    click.echo("alpha\tprauc\tspearman\tdistinct_values")
    for alpha, result in results.items():
        click.echo(
            f"{alpha:g}\t{result.metrics['prauc']:.6f}\t{result.metrics['spearman']:.6f}\t{result.distinct_values}"
        )
