"""Asking a running Predictor about a challenge."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from epic_bench.cli import options


@contextmanager
def _cleaning_up_on_term() -> Iterator[None]:
    """TERM would otherwise leave gigabytes of raw values, or be ignored by a container's first process."""
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


# The Predictor runs already, so a long wait would only hide a wrong URL.
@click.command(context_settings={"default_map": {"startup_timeout": 30}})
@click.option("--url", required=True, help="A running GAME Predictor, as in http://127.0.0.1:5000.")
@options.challenge
@click.option(
    "--output", type=options.PATH, required=True, help="X.txt.gz. Its record goes to X.prediction.json."
)
@options.prediction
@options.level_map
def predict(challenge: Path, **given: Any) -> None:
    """Make a Predictor's submission for one challenge."""
    from epic_bench.challenge.folder import Challenge
    from epic_bench.prediction import gathering

    with _cleaning_up_on_term():
        record = gathering.predict(challenge=Challenge.at(challenge), **given)
    click.echo(
        f"{given['output']}: from {record['predictor']['name']}, under the {record['mapping']['map']} map"
    )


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
@options.prediction
@options.level_map
def evaluate_epic(host: str, port: int, data_dir: Path, challenge: str | None, **given: Any) -> None:
    """Run this benchmark as a GAME Evaluator, which writes a submission and GAME's summary."""
    from epic_bench.game.wire import base_url
    from epic_bench.tasks.epic_evaluator import evaluate, mounted_challenge

    with _cleaning_up_on_term():
        click.echo(evaluate(base_url(host, port), mounted_challenge(data_dir, challenge), **given))
