"""Tidies one line of a table: commas, spaces or quotes give way to plain fields between single tabs."""

import csv
import re

NUMBER = re.compile(r"[-+]?\d[\d.,'\s]*([eE][-+]?\d+)?")  # In any locale, as in 1,000.5 or 1.000,5.

_BED_POSITIONS = slice(1, 3)
# A browser's `track` and `browser` lines are comments too. With a number as the second field, the line is a
# row on a contig of that name.
_COMMENT = re.compile(r"#|(track|browser)(?!\t\d+\t)(\s|$)", re.IGNORECASE)
_FIRST_SEPARATOR = re.compile(r" *[;,]| ")
# Matches 7.0 and 7.00 but not 7.000, which is seven thousand in some locales.
_ZERO_DECIMALS = re.compile(r"(\d+)\.(?!000$)0+")
_EXPONENT_FORM = re.compile(r"(\d)(?:\.(\d*))?[eE]\+?(\d\d?)")


def tidied(line: str, positions: slice = _BED_POSITIONS) -> str:
    """The line's fields between single tabs, or "" for a blank line or a comment.

    The fields in the slice `positions` become plain digits if they are exact integers: `100.0` gives `100`.
    """
    fields = _fields(line.lstrip("\ufeff").strip())
    fields[positions] = map(plain_position, fields[positions])
    tidy = "\t".join(fields).rstrip("\t")
    return "" if _COMMENT.match(tidy) else tidy


def _fields(line: str) -> list[str]:
    """A line's fields, without quotes or spaces around them."""
    separator = _separator(line)
    if '"' in line or separator == " ":
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        fields = line.split(separator)
    return [field.strip() for field in fields]


def _separator(line: str) -> str:
    """The line's field separator: a tab if the line has one, or else the first space, comma or semicolon.

    Spaces before a comma or semicolon are skipped. Only the first separator counts, since later fields may
    contain the other characters. A line with a single field gives a tab.
    """
    after_first_field = None if "\t" in line else _FIRST_SEPARATOR.search(line)
    return after_first_field[0][-1] if after_first_field else "\t"


def plain_position(field: str) -> str:
    """A position as plain digits, if the field spells an exact integer. Any other field is unchanged.

    Exact forms are pandas' 100.0, NumPy's 1.000000e+02, and the 1.25e+08 that R writes where that is shorter.
    awk's 1.23457e+06 and a spreadsheet's 1.25E+08 may have lost digits by rounding, so they stay unchanged.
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

    A line with the same separator as `first_row` is a title if no field after its first is a number. A line
    with another separator is free text, and is a title unless it starts as a row does: with a word and a
    number, followed by a second number or by a strand and a value.
    """
    if _likeliest_separator(line) == _likeliest_separator(first_row):
        later_fields = tidied(line).split("\t")[1:]
        return not any(NUMBER.fullmatch(field) for field in later_fields)
    words = tidied(line).split()
    if len(words) < 3 or not NUMBER.fullmatch(words[1]):
        return True
    return not NUMBER.fullmatch(words[2]) and not _is_strand_and_value(words[2:])


def _is_strand_and_value(words: list[str]) -> bool:
    """Whether the words start with + or - and then a number, as a CTSS row does after its position."""
    return len(words) > 1 and words[0] in ("+", "-") and bool(NUMBER.fullmatch(words[1]))


def _likeliest_separator(line: str) -> str:
    """A tab if there is one inside the line, or else a semicolon, or else a comma, or else a space."""
    return next((mark for mark in "\t;," if mark in line.strip()), " ")
