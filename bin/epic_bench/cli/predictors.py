"""Asking a model or a running Predictor about a challenge."""

import functools
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from epic_bench.cli import options
from epic_bench.cli.options import ABOVE_ZERO, WIRE_FORMAT, Command, Decorator
from epic_bench.errors import InputError
from epic_bench.prediction.settings import PredictionSettings


def asking(command: Command) -> Command:
    """Hands the command the `settings` for asking a Predictor."""
    default = PredictionSettings()

    def option(name: str, kind: Any, meaning: str, variable: str | None = None) -> Decorator:
        flag = "--" + name.replace("_", "-")
        return click.option(flag, type=kind, default=getattr(default, name), help=meaning, envvar=variable)

    @option("task_type", str, "GAME's type of task.")
    @option("species", str, "The species to ask for, if not the challenge's.")
    @option("cell_type", str, "The cell type to ask for, if not the challenge's.")
    @option("window", click.IntRange(1, 10**7), "Bases scored per request.")
    @option("context", click.IntRange(0, 10**7), "Bases sent on either side.")
    @option("startup_timeout", ABOVE_ZERO, "Seconds to be ready.", "EPIC_BENCH_STARTUP_TIMEOUT")
    @option("request_timeout", ABOVE_ZERO, "Seconds for each reply.", "EPIC_BENCH_REQUEST_TIMEOUT")
    @option("wire_format", WIRE_FORMAT, "If not the fastest on offer.")
    @functools.wraps(command)
    def with_settings(**given: Any) -> Any:
        settings = PredictionSettings(**{field.name: given.pop(field.name) for field in fields(default)})
        return command(settings=settings, **given)

    return with_settings


model_settings = click.option(
    "--set",
    "stated",
    metavar="KEY=VALUE",
    multiple=True,
    callback=lambda _, __, given: dict(each.partition("=")[::2] for each in given),
    help="States a network's scale, bin_size, crop, joined_strands, input_length or channels.",
)


# The Predictor runs already, so a long wait would only hide a wrong URL.
@click.command(context_settings={"default_map": {"startup_timeout": 30}})
@click.option("--model", metavar="MODEL", help="An .onnx file; FILE.py:NAME, an api.Model; or k-mer models.")
@click.option("--url", help="In place of --model: a running GAME Predictor, as in http://127.0.0.1:5000.")
@options.challenge
@click.option(
    "--output", type=options.PATH, required=True, help="X.txt.gz. Its record goes to X.prediction.json."
)
@click.option("--raw-output", type=options.PATH, help="X.npy, for the values as the model gave them.")
@click.option("--batch-size", type=click.IntRange(min=1), help="Replaces the model's own.")
@model_settings
@options.level_map
@asking
def predict(
    model: str | None, url: str | None, challenge: Path, batch_size: int | None, settings: Any, **given: Any
) -> None:
    """Make a model's or a Predictor's submission for one challenge. It needs no truth.

    If it is stopped, the same command goes on where it was. The options from --task-type on are for --url.
    """
    from epic_bench.challenge.folder import Challenge
    from epic_bench.mapping.maps import ScoreMap
    from epic_bench.prediction import running
    from epic_bench.prediction.gathering import described

    if bool(model) == bool(url):
        raise InputError("Give either --model or --url.")
    stated = given.pop("stated")
    if stated and url:
        raise InputError("--set describes a --model. Give it to the Predictor's own `serve`.")
    if model:
        choices = {"batch_size": batch_size, "species": settings.species, "settings": stated}
        record = running.predict(model, challenge, **choices, **given)
    else:
        from epic_bench.prediction.predictor import PredictorSource

        score_map = ScoreMap(**{field.name: given.pop(field.name) for field in fields(ScoreMap)})
        public = Challenge.at(challenge)
        ask = functools.partial(PredictorSource, str(url), public, settings)
        record = running.write_prediction(ask, public, score_map=score_map, **given)
    mapped = {
        "rank-power": "mapped by rank",
        "divide": "divided by the highest",
        "round": "with five decimals",
    }
    name, kind = described(record)["name"], record["mapping"]["map"]
    click.echo(f"{given['output']}: the scores of {name}, {mapped[kind]}")
    if model:
        click.echo(
            "Each tile of {input_length:,} bases gave the central {output_length:,}, with "
            "bin_size={bin_size}, crop={crop} and joined_strands={joined_strands}.".format_map(
                record["model"]
            ),
            err=True,
        )
        if scale := record["model"]["profile_scale"]:
            click.echo(f"Its profile and total were read with scale={scale}.", err=True)


@click.command("evaluate-epic")
@click.argument("host")
@click.argument("port", type=click.IntRange(1, 65535))
@click.argument("output_dir", type=options.PATH)
@click.option(
    "--data-dir",
    type=options.FOLDER,
    default="/evaluator_data",
    help="A challenge's folder, or one that holds several.",
)
@click.option(
    "--challenge", help="Its id, if it is one of several, or is not EPIC's and has no challenge.json."
)
@options.judging
@asking
@options.level_map
def evaluate_epic(host: str, port: int, data_dir: Path, challenge: str | None, **given: Any) -> None:
    """Run this benchmark as a GAME Evaluator, which writes a submission and GAME's summary."""
    from epic_bench.game.wire import base_url
    from epic_bench.tasks.epic_evaluator import evaluate, mounted_challenge

    click.echo(evaluate(base_url(host, port), mounted_challenge(data_dir, challenge), **given))
