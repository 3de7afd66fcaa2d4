"""Names and numbers as the report shows them. Escaping never makes two different names look the same."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

from epic_bench.leaderboard.board import BAR, Board
from epic_bench.scoring.result import METRICS, RANKING_METRICS

BASELINE_PREFIX = "baseline:"
DASH = "\N{EN DASH}"

_USUAL_DECIMALS = 4
# Chance can be a prauc of 0.0003, of which four decimals would show a single digit.
_SIGNIFICANT_DIGITS = 3
_MOST_DECIMALS_FOR_SMALL_VALUES = 7
_ESCAPED_SPACE = r"\x20"
# A spreadsheet runs a cell that begins with one of the first four, and drops a leading apostrophe.
_UNSAFE_CELL_STARTS = ("=", "+", "-", "@", "'", BASELINE_PREFIX)


def backslashed(character: str) -> str:
    """The character as an escape in a Python string, such as a backslash and an n for a line break."""
    return character.encode("unicode_escape").decode()


@cache
def escaped(text: str) -> str:
    """The text with backslash escapes for unprintable characters, backslashes, and a first or last space."""
    shown = ""
    for character in text:
        needs_escape = character == "\\" or not character.isprintable()
        shown += backslashed(character) if needs_escape else character
    if shown.startswith(" "):
        shown = _ESCAPED_SPACE + shown[1:]
    if shown.endswith(" "):
        shown = shown[:-1] + _ESCAPED_SPACE
    return shown


def sentence(text: str) -> str:
    """A message on one line: each unprintable character becomes a space, and outer spaces are stripped."""
    return "".join(character if character.isprintable() else " " for character in text).strip()


@cache
def cell(text: str) -> str:
    """The escaped text for a cell of a TSV file.

    An apostrophe is put in front if the text starts like a spreadsheet formula, with an apostrophe, or with
    `baseline:`.
    """
    shown = escaped(text)
    return f"'{shown}" if shown.startswith(_UNSAFE_CELL_STARTS) else shown


def listed(names: Sequence[str], most: int | None = 5) -> str:
    """The escaped names as "a, b and c". Those beyond the first `most` are only counted."""
    shown = [escaped(name) for name in names[:most]]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown)} more")
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def number(value: float, least: int = _USUAL_DECIMALS) -> str:
    """A score for running text, with at least `least` decimals, and more if the score is very small."""
    return fixed(value, max(least, significant([value])))


def fixed(value: float | None, decimals: int = _USUAL_DECIMALS) -> str:
    """The value with that many decimals and never as -0, or a dash for None."""
    return DASH if value is None else f"{value:z.{decimals}f}"


def own_score(value: float) -> str:
    """A score in its author's units, to five significant digits, which show a submission's value exactly.

    Minus infinity stands for a position that the author's file omits, and gives "not listed".
    """
    return "not listed" if value == -math.inf else f"{value:z.5g}"


def commas(count: int | None) -> str:
    """A whole number with commas between its thousands, or a dash for None."""
    return DASH if count is None else f"{count:,}"


def share(value: float | None) -> str:
    """A share from 0 to 1 as a percentage, or a dash for None."""
    return DASH if value is None else f"{value:.1%}"


def significant(values: Iterable[float]) -> int:
    """The number of decimals, from four to seven, that shows three digits of the smallest nonzero value."""
    smallest = min((abs(value) for value in values if value), default=1)
    place_of_first_digit = -math.floor(math.log10(smallest))
    needed = place_of_first_digit + _SIGNIFICANT_DIGITS - 1
    return min(max(needed, _USUAL_DECIMALS), _MOST_DECIMALS_FOR_SMALL_VALUES)


def distinguishing_decimals(board: Board, metric: str) -> int:
    """The fewest decimals, from four up, at which unequal values of `metric` also print differently.

    The values are those of the leaderboard's ranked entries and of the dinucleotide baseline, `BAR`.
    """
    judged = board.ranked + [baseline for baseline in board.baselines if baseline.name == BAR]
    values = {standing.result.metrics[metric] for standing in judged}
    decimals = _USUAL_DECIMALS
    while len({fixed(value, decimals) for value in values}) < len(values):
        decimals += 1
    return decimals


def column_decimals(board: Board) -> dict[str, int]:
    """The number of decimals in each metric's column of a challenge's standings."""
    decimals = dict.fromkeys(METRICS, _USUAL_DECIMALS)
    for metric in RANKING_METRICS:
        decimals[metric] = distinguishing_decimals(board, metric)
    praucs = [standing.result.metrics.get("prauc", 0) for standing in board.standings]
    decimals["prauc"] = max(decimals["prauc"], significant(praucs))
    return decimals


def places(rank_range: tuple[int, int]) -> str:
    """A range of ranks as "2 to 5", or as "2" if it holds one rank."""
    low, high = rank_range
    return str(low) if low == high else f"{low} to {high}"
