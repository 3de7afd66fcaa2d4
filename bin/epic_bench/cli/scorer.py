"""The drop-in for EPIC's `scorer.py`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from epic_bench.cli import options

if TYPE_CHECKING:
    from epic_bench.scoring.tally import Tally

MODES = {"classification": ("rocauc", "prauc"), "regression": ("pearson", "spearman")}


def _unabbreviated(token: str) -> str:
    """The full name of the only flag that begins with `token`, without its dashes.

    A token that is one letter long, or that fits no flag or several, is returned as it is. EPIC's scorer
    takes any unambiguous prefix of a flag, and its README writes `--prediction`.
    """
    flags = [flag.removeprefix("--") for option in score.params for flag in option.opts]
    fitting = [flag for flag in flags if flag.startswith(token)]
    is_short_flag = len(token) == 1
    return fitting[0] if len(fitting) == 1 and not is_short_flag else token


def _part_document(tally: "Tally", mode: str, plots_dir: Path | None) -> dict[str, Any]:
    """The metrics that `mode` asks for, for one part: the mask, its inverse or the total.

    With `plots_dir`, it also draws their plots there, and lists them under `plots`.
    """
    metrics = tally.metrics()
    document: dict[str, Any] = {metric: metrics[metric] for metric in MODES.get(mode, metrics)}
    if plots_dir:
        from epic_bench.report.metric_plots import plot_metrics

        document["plots"] = plot_metrics(tally, document, plots_dir)
    return document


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
@click.option(
    "--chunk-size",
    type=click.IntRange(min=1),
    expose_value=False,
    help="Has no effect: memory is always bounded.",
)
@click.option("--plots-dir", type=options.PATH, help="Draw a PNG for each metric in this folder.")
def score(
    ground_truth: str,
    predictions: str,
    mask: str | None,
    mask_mode: str,
    mode: str,
    noise_threshold: float,
    dtype: str,
    name: str | None,
    streaming: bool,
    score_scale: int,
    plots_dir: Path | None,
) -> None:
    """Score predictions as EPIC's scorer.py does, and print the same JSON.

    Files are .txt, .bin or .wig, gzipped or not, or .npy. One of them may be `-`, for standard input.
    """
    from epic_bench.evaluation.vectors import tally_vectors
    from epic_bench.vectors.vector import Vector

    tallies = tally_vectors(
        Vector.of(ground_truth, dtype=dtype),
        Vector.of(predictions, dtype=dtype),
        None if mask is None else Vector.of(mask),
        mask_mode=mask_mode,
        noise_threshold=noise_threshold,
        scale=score_scale if streaming else None,
    )
    parts = {part: _part_document(tally, mode, plots_dir) for part, tally in tallies.items()}
    document: dict[str, Any] = parts if mask else parts["total"]
    if name:
        document["name"] = name
    # Printed as bytes, so that a name comes back as it was typed, whatever the locale.
    click.echo(json.dumps(document, ensure_ascii=False).encode(errors="surrogateescape"))
