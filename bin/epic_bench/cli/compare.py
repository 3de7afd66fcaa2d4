"""Comparing entries, and looking at where they err."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from epic_bench.cli import options

if TYPE_CHECKING:
    from epic_bench.api import ComparisonTables
    from epic_bench.scoring.result import Result


@click.command()
@click.argument("entries", nargs=-1)
@click.option(
    "--plus", type=options.FILE, multiple=True, help="A further entry's plus strand: bigWig, bedGraph or WIG."
)
@click.option(
    "--minus", type=options.FILE, multiple=True, help="Its minus strand. Repeat both for each such entry."
)
@options.challenges
@options.goldstandard_dir
@options.judging
@options.level_map
@click.option(
    "--regions",
    type=options.FILE,
    help="Also score by the classes in this BED, GFF or GTF. By default the challenge's regions.bed, if any.",
)
@click.option("--baselines", is_flag=True, help="Also score chance, the dinucleotide and the hexamer.")
@click.option("--report", type=options.PATH, metavar="DIR", help="Write a page, tables and plots there.")
@click.option(
    "--scale",
    type=click.Choice(["log", "linear"]),
    help="Raw scores are rates on it: add the papers' figures.",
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
    challenge: Path,
    only: list[str] | None,
    goldstandard_dir: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Score submissions, arrays or tracks, with intervals and advice, and say which really differ.

    Each of ENTRIES is a submission, or scores as `convert` takes them, which are mapped as it would map
    them. X.bw stands for X.plus.bw and X.minus.bw. For a folder of challenges, each entry is a folder.
    The scores of every group, and every pair of entries, are in --report and --json.
    """
    from epic_bench import api
    from epic_bench.cli.comparison_text import describe, describe_all
    from epic_bench.evaluation.entries import listed_entries
    from epic_bench.tracks.track import pair_files

    if not (named := listed_entries([*entries, *(pair_files(plus, minus) if plus or minus else ())])):
        raise click.UsageError("Missing argument 'ENTRIES...'.")
    for name in ("phase", "noise_threshold"):
        if click.get_current_context().get_parameter_source(name) is click.core.ParameterSource.DEFAULT:
            del choices[name]
    if only is None:
        found = api.compare(named, challenge, gold=options.gold(goldstandard_dir, challenge), **choices)
        click.echo(json.dumps(_document(found)) if as_json else "\n".join(describe(found)))
    else:
        each = api.compare_all(named, challenge, only=only, gold=goldstandard_dir, **choices)
        documents = {name: _document(found) for name, found in each.items() if as_json}
        click.echo(json.dumps(documents) if as_json else "\n".join(describe_all(each)))
        found = next(iter(each.values()))
    if found.placed and not as_json:
        from epic_bench.report.summary import describe_late

        click.echo(
            "\n".join(
                ["\nAmong the published entries", *(f"  {line}" for line in describe_late(found.placed))]
            )
        )
    if choices["report"] and not as_json:
        click.echo(f"The report is in {choices['report']}.", err=True)


def _document(comparison: "ComparisonTables") -> dict[str, Any]:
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
    if not comparison.placed:
        return document | {"differences": differences}
    from epic_bench.report.tables import leaderboard_rows

    rows = [
        r
        for r in leaderboard_rows(comparison.placed)
        if r["challenge"] in (comparison.challenge_id, "overall")
    ]
    return document | {"differences": differences, "leaderboard": rows}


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
        "profiles": {name: asdict(each) for name, each in result.profiles.items()},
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
