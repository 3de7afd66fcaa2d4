"""Choosing the map to five decimals."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from epic_bench.cli import options
from epic_bench.prediction.settings import ALPHAS

if TYPE_CHECKING:
    from epic_bench.evaluation.sweep import Sweep


@click.command()
@options.scores
@options.challenge
@options.goldstandard_dir
@options.judging
@options.list_option("--alphas", default=[",".join(map(str, ALPHAS))], help="The rank powers to try.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every map and the recommended one.")
def sweep(
    scores: Any,
    challenge: Path,
    goldstandard_dir: Path | None,
    alphas: list[str],
    as_json: bool,
    **judging: Any,
) -> None:
    """Score the default map and rank^-alpha for each alpha, and recommend one. SCORES is as for `convert`.

    If the best alpha is the lowest or the highest, the search goes on past it. Standard output has a row for
    each of --alphas, for scripts. Standard error has every map, its intervals, and the recommendation.
    """
    from epic_bench.evaluation.sweep import sweep

    powers = [options.ABOVE_ZERO(alpha) for alpha in alphas]
    gold = options.gold(goldstandard_dir, challenge)
    swept = sweep(scores, challenge, powers, gold=gold, breakdown=False, **judging)
    if as_json:
        click.echo(json.dumps(_document(swept)))
        return
    click.echo("alpha\tprauc\tspearman\tdistinct_values")
    for alpha, result in swept.items():
        click.echo(
            f"{alpha:g}\t{result.metrics['prauc']:.6f}\t{result.metrics['spearman']:.6f}\t{result.distinct_values}"
        )
    click.echo(f"\n{swept}", err=True)


def _document(swept: "Sweep") -> dict[str, Any]:
    from epic_bench.scoring.intervals import interval

    maps = [
        {
            "map": swept.default_map if alpha is None else "rank-power",
            "alpha": alpha,
            "metrics": result.metrics,
            "intervals": {metric: interval(values) for metric, values in result.replicates.items()},
            "distinct_values": result.distinct_values,
        }
        for alpha, result in swept.maps.items()
    ]
    return {"phase": swept.phase, "maps": maps, "recommended": swept.recommended}
