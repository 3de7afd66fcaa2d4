"""A Predictor's own reason for refusing a request or a task."""

from collections.abc import Iterator

from epic_bench.errors import one_line

_DEEPEST_ERROR = 4


def error_words(error: object) -> str:
    """The messages under an `error` key, be it text or a list of `{kind: text}`."""
    return one_line("; ".join(_messages(error, _DEEPEST_ERROR))) or "no reason given"


def _messages(error: object, depth: int) -> Iterator[str]:
    if isinstance(error, dict | list):
        for item in error.values() if isinstance(error, dict) else error:
            yield from _messages(item, depth - 1) if depth else ()
    elif error is not None:
        yield str(error)
