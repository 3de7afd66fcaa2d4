"""The two GAME test modules. Options are also read from the environment, which suits containers."""

import logging
from pathlib import Path
from typing import Any

import click

from epic_bench.cli.options import FILE, WIRE_FORMAT, Decorator
from epic_bench.cli.predictors import model_settings
from epic_bench.game.server.settings import ServerSettings

log = logging.getLogger(__name__)

_SECONDS = click.FloatRange(0, 10**6, min_open=True)


def _option(flag: str, *names: str, **details: Any) -> Decorator:
    """An option that is also read from the environment, as `--half-open` is from EPIC_BENCH_HALF_OPEN."""
    variable = "EPIC_BENCH_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, **details)


@click.command(context_settings={"ignore_unknown_options": True})
@_option(
    "--model",
    "models",
    type=click.Path(),
    multiple=True,
    help="An .onnx file; FILE.py:NAME, an api.Model; or k-mer models. Repeat it for an ensemble.",
)
@_option(
    "--scale",
    type=click.Choice(["linear", "log", "log1p"]),
    help="Of the model's values, with natural logarithms. By default its own, or linear.",
)
@model_settings
@_option("--seed", type=int, help="Make the random values depend on this, the task and the sequence alone.")
@_option("--half-open", is_flag=True, help="A range leaves out its end. Published images include it.")
@_option(
    "--max-body-bytes",
    type=click.IntRange(min=1),
    default=ServerSettings.max_body_bytes,
    help="Refuse larger requests.",
)
@_option(
    "--max-reply-values",
    type=click.IntRange(min=1),
    default=ServerSettings.max_reply_values,
    help="Refuse requests for more values.",
)
@click.argument("host")
@click.argument("port", type=click.IntRange(0, 65535))
@click.argument("ignored", nargs=-1, type=click.UNPROCESSED)
def serve(
    models: tuple[str, ...],
    scale: str | None,
    stated: dict[str, str],
    seed: int | None,
    host: str,
    port: int,
    ignored: tuple[str, ...],
    **settings: Any,
) -> None:
    """Run a GAME Predictor: a network, k-mer models, or random values to test with.

    Further arguments, such as a Matcher's address, are ignored. Port 0 takes any free port.
    """
    from epic_bench.game.server import listening

    listening.exit_on_term()  # Loading a model can take a while.
    if ignored:
        log.warning("Ignoring the extra arguments: %s", " ".join(ignored))
    from epic_bench.models import served

    if scale:
        stated.setdefault("scale", scale)
    predictor = served.load_predictor(models, stated, seed)
    listening.serve(predictor, host, port, ServerSettings(**settings))


@click.command()
@_option(
    "--request",
    type=click.Path(path_type=Path),
    show_default="test_evaluator_request.json",
    help="A .json, .msgpack or .mpk file, here or in the data folder.",
)
@_option("--data-dir", type=click.Path(path_type=Path), default="/evaluator_data", help="The data folder.")
@_option(
    "--measured",
    type=FILE,
    show_default="<request>.measured.json, if there is one",
    help="Measured values to score against.",
)
@_option("--format", "formats", type=WIRE_FORMAT, multiple=True, help="Use only this. May be repeated.")
@_option("--startup-timeout", type=_SECONDS, default=30, help="Seconds to wait for the Predictor to listen.")
@_option("--request-timeout", type=_SECONDS, default=600, help="Seconds to wait for a whole reply.")
@_option("--retries", type=click.IntRange(0, 100), default=3, help="Further attempts after a passing fault.")
@click.argument("host")
@click.argument("port", type=click.IntRange(1, 65535))
@click.argument("output_dir", type=click.Path(file_okay=False, path_type=Path))
def evaluate(
    request: Path | None,
    data_dir: Path,
    measured: Path | None,
    host: str,
    port: int,
    output_dir: Path,
    **connection: Any,
) -> None:
    """Run the GAME Test Evaluator: send one request, save the reply and append to the summary."""
    from epic_bench.game import wire
    from epic_bench.game.client.connection import Client
    from epic_bench.game.evaluator import evaluation, files

    request = files.find_request(request, data_dir)
    measured = measured or files.find_measurements(request)
    client = Client(wire.base_url(host, port), **connection)
    click.echo(evaluation.evaluate(client, request, measured, output_dir))
