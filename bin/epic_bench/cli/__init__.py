"""Options, progress, messages and exit codes. Commands import their work late, so that each starts fast."""

import logging
from typing import Any

import click

from epic_bench import __version__
from epic_bench.cli import game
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


main.add_command(game.serve)
main.add_command(game.evaluate)
