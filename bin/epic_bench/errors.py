"""Faults that a user can act on. The command line prints them without a traceback."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice

# A stack of the callers that messages are worded for: "python", "command" or "workflow". The last one counts.
# It is not a context variable, since messages are also made on other threads.
_callers = ["python"]


class EpicBenchError(Exception):
    """The message says what is wrong, where, and what to do about it."""


class InputError(EpicBenchError, ValueError):
    """A file, array or setting cannot be used as it is."""


class ModelError(InputError):
    """A network cannot be loaded or run, or gave something unusable."""


class OutputError(EpicBenchError, OSError):
    """A file could not be written, as on a full disk. What it would have replaced is kept."""


class PredictorError(EpicBenchError):
    """A GAME Predictor refused a request, failed, or answered with something unusable."""


@contextmanager
def called_from(caller: str) -> Iterator[None]:
    """A block within which `option` and `worded` write for this `caller`: "command" or "workflow"."""
    _callers.append(caller)
    try:
        yield
    finally:
        _callers.pop()


def option(name: str, value: object = None) -> str:
    """An option, with its `value` if one is given, as the current caller would type it.

    That is `rank_power=0.3` in Python, `--rank-power 0.3` in a command, and `--rank_power 0.3` in the
    workflow. Outside Python, the value True gives the bare flag.
    """
    if _callers[-1] == "python":
        return name if value is None else f"{name}={value!r}"
    if _callers[-1] == "workflow":
        flag = f"--{name}"
    elif name == "round_only":
        flag = "--round"
    else:
        flag = f"--{name.replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {value}"


def worded(command: str, python: str) -> str:
    """The text `python` if the caller is Python, and the text `command` for a command or the workflow."""
    return python if _callers[-1] == "python" else command


def some_of(names: Collection[str], most: int = 10) -> str:
    """The first few names for a message, as in `a, b and 3 more`."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(islice(names, most)) + more


def one_line(text: object, limit: int = 1000) -> str:
    """`text` as one line for a message, cut off with `...` after `limit` characters.

    Line breaks, tabs and other unprintable characters become spaces, so that they cannot steer a terminal or
    break a table.
    """
    whole = str(text)
    line = "".join(char if char.isprintable() else " " for char in whole[:limit])
    cut = "..." if len(whole) > limit else ""
    return " ".join(line.split()) + cut
