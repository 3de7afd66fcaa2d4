"""Names and numbers as they are shown. Different names stay different."""

from collections.abc import Callable

BASELINE_PREFIX = "baseline:"


def escaped(text: str, is_drawable: Callable[[str], bool] = str.isprintable) -> str:
    """Backslash escapes for whatever would be invisible or break a line, outer spaces included."""
    shown = "".join(c if c != "\\" and is_drawable(c) else c.encode("unicode_escape").decode() for c in text)
    if shown.startswith(" "):
        shown = r"\x20" + shown[1:]
    return shown[:-1] + r"\x20" if shown.endswith(" ") else shown


def sentence(text: str) -> str:
    """A message on one line, without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() else " " for c in text).strip()


def cell(text: str) -> str:
    """An apostrophe goes before what a spreadsheet would run, and what would pass for a baseline."""
    shown = escaped(text)
    return f"'{shown}" if shown.startswith(("=", "+", "-", "@", "'", BASELINE_PREFIX)) else shown


def number(value: float) -> str:
    """Four decimals, or three significant digits for scores near chance, which can be 0.0003."""
    return f"{value:#.3g}" if 0 < abs(value) < 0.01 else f"{value:.4f}"


def places(rank_range: tuple[int, int]) -> str:
    low, high = rank_range
    return str(low) if low == high else f"{low} to {high}"
