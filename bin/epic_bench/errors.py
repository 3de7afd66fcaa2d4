"""Faults that a user can act on. The command line prints them without a traceback."""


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


def one_line(text: object, limit: int = 1000) -> str:
    """One line of bounded length, in which no character can steer a terminal or break a table."""
    whole = str(text)
    line = "".join(char if char.isprintable() else " " for char in whole[:limit])
    return " ".join(line.split()) + ("..." if len(whole) > limit else "")
