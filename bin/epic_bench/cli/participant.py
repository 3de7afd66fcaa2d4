"""A participant's path: hold out, compare, convert."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from epic_bench.cli import options

if TYPE_CHECKING:
    from epic_bench.scoring.result import Result


@click.command()
@options.challenge
@click.option("--output", type=options.PATH, required=True, help="The folder to put the new challenge in.")
@options.list_option("--contigs", help="The train contigs to hold out. By default they are drawn.")
@click.option(
    "--share",
    type=float,
    help="About this share of the train positions is drawn. By default the real test's size, 0.2 at most.",
)
@click.option("--seed", default=0, help="Decides the draw.")
@options.overwrite
def holdout(challenge: Path, output: Path, **choices: Any) -> None:
    """Make an ordinary challenge, with a truth, from another's train data."""
    from epic_bench import api

    folder = api.holdout(challenge, output, **choices)
    template = api.load_template(folder)
    click.echo(f"{folder} tests {template.length} positions on {', '.join(template.contigs)}")


@click.command()
@options.scores
@options.challenge
@click.option("--output", type=options.PATH, required=True, help="X.txt.gz, X.bed, X.bed.gz or X.bw.")
@options.level_map
@click.option("--raw", is_flag=True, help="Write a vector of the values as they are, such as counts.")
def convert(**given: Any) -> None:
    """Turn scores into a submission, or into BED6 or bigWig for a genome browser.

    SCORES is one vector in template order, or a row for each strand, as text, .npy or raw binary; or a
    folder or .npz of arrays for each contig, named as in chr1.plus or chr1+.
    By default, scores within 0..1 are only rounded, and others become log1p(x) / log1p(max).
    """
    from epic_bench import api

    click.echo(json.dumps(api.convert(**given)))


@click.command()
@click.argument("entries", nargs=-1, required=True)
@options.challenge
@options.goldstandard_dir
@options.judging
@options.rank_power
@click.option(
    "--regions",
    type=options.FILE,
    help="Also score by the classes in this BED, GFF or GTF. By default the challenge's regions.bed, if any.",
)
@click.option("--baselines", is_flag=True, help="Also score chance, the dinucleotide and the hexamer.")
@click.option("--report", type=options.PATH, metavar="DIR", help="Write a page, tables and plots there.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every digit.")
def compare(
    entries: tuple[str, ...], challenge: Path, goldstandard_dir: Path | None, as_json: bool, **choices: Any
) -> None:
    """Score submissions or arrays, with intervals and a diagnosis, and say which differences are real.

    Arrays are first rounded as `convert` rounds them.
    """
    from epic_bench import api
    from epic_bench.cli.comparison_text import describe

    names = [entry if entry not in entries[:i] else f"{entry} ({i + 1})" for i, entry in enumerate(entries)]
    comparison = api.compare(
        dict(zip(names, entries, strict=True)),
        challenge,
        gold=options.gold(goldstandard_dir, challenge),
        **choices,
    )
    if not as_json:
        click.echo("\n".join(describe(comparison)))
        return
    document = {
        kind: {name: _summary(result, maps.get(name)) for name, result in results.items()}
        for kind, results, maps in (
            ("entries", comparison.results, comparison.maps),
            ("baselines", comparison.baselines, {}),
        )
    }
    differences = [
        {"first": first, "second": second, "metric": metric, **asdict(gap), "is_real": gap.is_real}
        for first, second, metric, gap in comparison.differences()
    ]
    click.echo(json.dumps(document | {"differences": differences}))


def _summary(result: "Result", mapping: dict[str, Any] | None) -> dict[str, Any]:
    from epic_bench.scoring.intervals import interval
    from epic_bench.scoring.result import METRICS

    return {
        "metrics": result.metrics,
        "intervals": {metric: interval(values) for metric, values in result.replicates.items()},
        "groups": [
            asdict(group)
            | {"undefined": [m for m in METRICS if m not in group.defined]}
            | {"chance": group.chance, "enrichment": group.enrichment}
            for group in result.groups
        ],
        "summits": result.summits and asdict(result.summits),
        "warnings": result.warnings,
        "mapping": mapping,
    }


@click.command("draw-locus")
@options.scores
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

    api.draw_locus(scores, challenge, locus, gold=options.gold(goldstandard_dir, challenge), **choices)
