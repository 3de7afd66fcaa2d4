"""Options, progress, messages and exit codes. Commands import their work late, so that each starts fast."""

import logging
import sys
from typing import Any

import click

from epic_bench import __version__, progress
from epic_bench.cli import game, organiser, participant, predictors, scorer, steps
from epic_bench.errors import EpicBenchError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (EpicBenchError, OSError) as fault:
            raise click.ClickException(str(fault)) from fault


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def main() -> None:
    """Score models of transcription initiation exactly as the EPIC challenge does."""
    logging.basicConfig(format="%(levelname)s: %(message)s")
    progress.is_shown.set(sys.stderr.isatty())


for command in (
    scorer.score,
    scorer.validate,
    participant.holdout,
    participant.sweep,
    participant.compare,
    participant.convert,
    predictors.predict,
    predictors.evaluate_epic,
    game.serve,
    game.evaluate,
    organiser.prepare,
    organiser.baseline,
    organiser.run,
    steps.step,
):
    main.add_command(command)
