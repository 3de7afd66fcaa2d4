"""A Predictor's own words, made fit to print."""

from collections.abc import Iterator

_MOST_CHARACTERS = 1000
_DEEPEST_ERROR = 4


def harmless(text: object, limit: int = _MOST_CHARACTERS) -> str:
    """One line of bounded length, in which no character can steer a terminal or break a table."""
    whole = str(text)
    line = "".join(char if char.isprintable() else " " for char in whole[:limit])
    return " ".join(line.split()) + ("..." if len(whole) > limit else "")


def error_words(error: object) -> str:
    """The messages under an `error` key, be it text or a list of `{kind: text}`."""
    return harmless("; ".join(_messages(error, _DEEPEST_ERROR))) or "no reason given"


def _messages(error: object, depth: int) -> Iterator[str]:
    if isinstance(error, dict | list):
        for item in error.values() if isinstance(error, dict) else error:
            yield from _messages(item, depth - 1) if depth else ()
    elif error is not None:
        yield str(error)
