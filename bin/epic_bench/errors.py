"""Faults that a user can act on. The command line prints them without a traceback."""


class EpicBenchError(Exception):
    """The message says what is wrong, where, and what to do about it."""


class InputError(EpicBenchError, ValueError):
    """A file, array or setting cannot be used as it is."""


class PredictorError(EpicBenchError):
    """A GAME Predictor refused a request, failed, or answered with something unusable."""
