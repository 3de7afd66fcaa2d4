"""The `epic-bench` command: its subcommands, logging, signals, and the handling of errors.

Subcommands import heavy modules inside their functions, so that each starts fast.
"""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from epic_bench import __version__, progress
from epic_bench.cli import (
    blend,
    compare,
    game,
    organiser,
    participant,
    predictors,
    scorer,
    steps,
    sweep,
    validate,
)
from epic_bench.errors import EpicBenchError, called_from
from epic_bench.storage.inputs import watching_inputs

CLEAN_UP_SECONDS = 10


class _Stopped(SystemExit):
    """Raised on SIGTERM or SIGHUP. It unwinds the stack as Ctrl-C does, so unfinished files are removed."""


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Within it, SIGTERM and SIGHUP end the command as Ctrl-C does, which removes unfinished files."""
    if sys.platform == "win32":  # Only Ctrl-C can be handled there, and Python does that.
        yield
        return

    def stop(number: int, frame: object) -> NoReturn:
        # Ignore a repeat of the signal, which would interrupt the clean-up. The alarm kills the process if
        # the clean-up hangs, as on a stalled pipe.
        signal.signal(number, signal.SIG_IGN)
        signal.alarm(CLEAN_UP_SECONDS)
        raise _Stopped(128 + number)

    handled_signals = []
    # Only the main thread may set a handler. A signal that is ignored, as under `nohup`, stays ignored.
    if threading.current_thread() is threading.main_thread():
        stopping = (signal.SIGTERM, signal.SIGHUP)
        handled_signals = [number for number in stopping if signal.getsignal(number) == signal.SIG_DFL]
    for number in handled_signals:
        signal.signal(number, stop)
    try:
        yield
    except _Stopped:
        signal.alarm(0)
        click.echo("Stopped by a signal. No output was left half written.", err=True)
        raise
    finally:
        for number in handled_signals:
            signal.signal(number, signal.SIG_DFL)


class _Commands(click.Group):
    """The group of subcommands. It turns an error that a user can act on into a message with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _stopping_cleanly(), called_from("command"), watching_inputs():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # The reader, such as `head`, has seen enough. Click ends the command without a word.
        except MemoryError as fault:
            raise click.ClickException(f"There is not enough memory. {fault}".strip()) from fault
        except (EpicBenchError, OSError) as fault:
            raise click.ClickException(str(fault)) from fault


def _log_to_console() -> None:
    """Shows the package's notes and warnings on standard error, each only once."""
    said: set[str] = set()

    # A file that is read twice has the same faults twice.
    def is_new(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        was_said = message in said
        said.add(message)
        return not was_said

    console = logging.StreamHandler()
    console.addFilter(is_new)
    logging.basicConfig(format="%(levelname)s: %(message)s", handlers=[console])
    logging.getLogger("epic_bench").setLevel(logging.INFO)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def main() -> None:
    """Score models of transcription initiation exactly as the EPIC challenge does."""
    _log_to_console()
    progress.is_shown.set(sys.stderr.isatty())


for command in (
    scorer.score,
    validate.validate,
    participant.holdout,
    sweep.sweep,
    compare.compare,
    compare.draw_locus,
    blend.blend,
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
