"""The workflow's tasks as commands. Options come from a file, which keeps users' text out of scripts."""

import json
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from epic_bench.cli import options
from epic_bench.cli.predictors import asking
from epic_bench.errors import called_from

OPTIONS_FILE = Path("options.json")


@click.group()
@click.pass_context
def step(context: click.Context) -> None:
    """The workflow's tasks, for Nextflow to call."""
    if OPTIONS_FILE.exists():
        context.default_map = {str(context.invoked_subcommand): json.loads(OPTIONS_FILE.read_bytes())}


def _add(function: str, summary: str, *parameters: options.Decorator) -> None:
    def run(**given: Any) -> None:
        from epic_bench.tasks.running import run_task

        meta = click.get_current_context().default_map or {}
        with called_from("workflow"):
            run_task(resolve_name(f"epic_bench.tasks.{function}"), given, dict(meta))

    step.command(function.partition(":")[2], help=summary)(options.together(*parameters)(run))


def _required(flag: str, *names: str, kind: Any = str) -> options.Decorator:
    return click.option(flag, *names, type=kind, required=True)


def _flag(flag: str) -> options.Decorator:
    return click.option(flag, is_flag=True)


challenge, participant = _required("--challenge", "challenge_id"), _required("--participant")
naming = options.together(_required("--community-id"), click.option("--event-label"))
predictor = options.together(_required("--url"), challenge, asking)
shard = options.together(_required("--shard", kind=int), _required("--shards", kind=int))
challenges, folder = options.list_option("--challenges"), click.argument("folder", type=Path)
withdraw = click.option("--withdraw", multiple=True)

_add("planning:plan", "Check the parameters, and say which options and files each task gets.")
_add("validation:participants", "Read the CSV of entries.")
_add("validation:standing", "List the standing files.", challenges, _flag("--are-chosen"), withdraw)
_add(
    "validation:check",
    "Validate an entry's file.",
    challenge,
    challenges,
    _flag("--only-challenge"),
    click.option("--sent", type=Path),
    click.option("--sha256"),
)
_add("validation:probe", "Validate a Predictor for a challenge, with a tiny request.", predictor)
_add("validation:verdict", "Join an entry's checks.", participant, naming, challenges, _flag("--may-skip"))
_add(
    "validation:history",
    "Check that the accepted entries can join the earlier results.",
    options.judging,
    _flag("--baselines"),
    withdraw,
)
_add("metrics:predict", "Get one shard's raw values from a Predictor.", predictor, shard)
_add(
    "metrics:gather",
    "Map all shards to five decimals, as one file.",
    challenge,
    options.level_map,
    _flag("--raw-output"),
    _flag("--will-be-scored"),
    folder,
)
_add("metrics:truth", "Read a challenge's truth for all entries.", challenge, options.judging)
_add("metrics:score", "Score one vector.", participant, challenge, options.judging)
_add("metrics:baselines", "Train and score the baselines.", challenge, options.judging)
_add("metrics:assess", "Join an entry's scores into OEB's assessment datasets.", naming)
_add(
    "consolidation:consolidate",
    "Rank and publish.",
    naming,
    _required("--phase"),
    _flag("--entry-folders"),
    _flag("--predict-only"),
    _flag("--all-or-none"),
    withdraw,
    click.option("--submissions", type=Path, default="otherdir/submissions"),
)
