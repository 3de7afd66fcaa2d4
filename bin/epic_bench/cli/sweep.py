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
@options.sparse
@options.challenges
@options.goldstandard_dir
@options.judging
@options.list_option("--alphas", default=[",".join(map(str, ALPHAS))], help="The rank powers to try.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every map and the recommended one.")
def sweep(
    scores: Any,
    challenge: Path,
    only: list[str] | None,
    goldstandard_dir: Path | None,
    alphas: list[str],
    as_json: bool,
    **choices: Any,
) -> None:
    """Score the default map and rank^-alpha for each alpha, and recommend one. SCORES is as for `convert`.

    If the best alpha is the lowest or the highest, the search goes on past it.
    """
    from epic_bench import api

    choices["alphas"] = [options.ABOVE_ZERO(alpha) for alpha in alphas]
    choices["breakdown"] = False
    if only is None:
        swept = api.sweep(scores, challenge, gold=options.gold_folder(goldstandard_dir, challenge), **choices)
        click.echo(json.dumps(_document(swept)) if as_json else swept)
        return
    sweeps = api.sweep_all(scores, challenge, only=only, gold=goldstandard_dir, **choices)
    if as_json:
        click.echo(json.dumps({challenge_id: _document(swept) for challenge_id, swept in sweeps.items()}))
    else:
        click.echo("\n\n".join(f"== {challenge_id}\n{swept}" for challenge_id, swept in sweeps.items()))


def _document(swept: "Sweep") -> dict[str, Any]:
    """One challenge's sweep for `--json`: the scores under every map, and the recommended map."""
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
