"""The drop-in for EPIC's `scorer.py`."""

import json
from pathlib import Path
from typing import Any

import click

from epic_bench.cli import options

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
    from epic_bench.vectors.vector import Vector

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
