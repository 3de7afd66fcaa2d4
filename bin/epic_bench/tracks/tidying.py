"""One line of a table as people save it, turned into plain fields between single tabs."""

import csv
import re

NUMBER = re.compile(r"[-+]?\d[\d.,'\s]*([eE][-+]?\d+)?")  # In the spelling of any language.

_BED_POSITIONS = slice(1, 3)
# A browser's settings are remarks too, unless a number follows, as it does on a contig that is called so.
_REMARK = re.compile(r"#|(track|browser)(?!\t\d+\t)(\s|$)", re.IGNORECASE)
_FIRST_SEPARATOR = re.compile(r" *[;,]| ")
# Three zeros are left out, because in some languages 7.000 is seven thousand.
_ZERO_DECIMALS = re.compile(r"(\d+)\.(?!000$)0+")
_EXPONENT_FORM = re.compile(r"(\d)(?:\.(\d*))?[eE]\+?(\d\d?)")


def tidied(line: str, positions: slice = _BED_POSITIONS) -> str:
    """The line's fields between single tabs, or "" for a blank line or a remark.

    Those in the columns of `positions` become plain digits, if they are whole and exact numbers.
    """
    fields = _fields(line.lstrip("\ufeff").strip())
    fields[positions] = map(plain_position, fields[positions])
    tidy = "\t".join(fields).rstrip("\t")
    return "" if _REMARK.match(tidy) else tidy


def _fields(line: str) -> list[str]:
    """A line's fields, without quotes or spaces around them."""
    separator = _separator(line)
    if '"' in line or separator == " ":
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        fields = line.split(separator)
    return [field.strip() for field in fields]


def _separator(line: str) -> str:
    """A tab if the line has one, and else what follows its first field. Later fields may hold the others."""
    after_first_field = None if "\t" in line else _FIRST_SEPARATOR.search(line)
    return after_first_field[0][-1] if after_first_field else "\t"


def plain_position(field: str) -> str:
    """The digits of a position that is whole and exact, however it is spelled. Any other field is unchanged.

    pandas writes 100.0, NumPy 1.000000e+02, and R 1.25e+08 where that is shorter. Other programs leave digits
    out by rounding: awk writes 1.23457e+06, and a spreadsheet 1.25E+08.
    """
    if field.isdigit():
        return field
    with_zero_decimals = _ZERO_DECIMALS.fullmatch(field)
    if with_zero_decimals:
        return with_zero_decimals[1]
    with_exponent = _EXPONENT_FORM.fullmatch(field)
    if not with_exponent:
        return field

    first_digit, further_digits, exponent = with_exponent.groups("")
    digits = first_digit + further_digits
    whole_digits = int(exponent) + 1
    has_every_digit = len(digits) >= whole_digits
    is_short_form_of_r = "e" in field and (len(digits) <= 2 or len(field) < whole_digits)
    has_fraction = bool(digits[whole_digits:].strip("0"))
    if (has_every_digit or is_short_form_of_r) and not has_fraction:
        return digits[:whole_digits].ljust(whole_digits, "0")
    return field


def is_title(line: str, first_row: str) -> bool:
    """Whether a line above a table's `first_row` is a title, and so cannot be a damaged row.

    A line that is separated as the row is must have no number for a field after its first. Any other line is
    free text, which may hold numbers unless it starts as a row does: a word, a position, and an end or
    a strand.
    """
    if _strongest_mark(line) == _strongest_mark(first_row):
        later_fields = tidied(line).split("\t")[1:]
        return not any(NUMBER.fullmatch(field) for field in later_fields)
    words = tidied(line).split()
    if len(words) < 3 or not NUMBER.fullmatch(words[1]):
        return True
    return not NUMBER.fullmatch(words[2]) and not _is_strand_and_value(words[2:])


def _is_strand_and_value(words: list[str]) -> bool:
    """Whether the words go on as a row of CTSS does after its position."""
    return len(words) > 1 and words[0] in ("+", "-") and bool(NUMBER.fullmatch(words[1]))


def _strongest_mark(line: str) -> str:
    """The first of a tab, a semicolon and a comma that is inside the line, or else a space."""
    return next((mark for mark in "\t;," if mark in line.strip()), " ")
