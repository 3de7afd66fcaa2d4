"""Any name as LaTeX source that prints it as text, in ASCII and with no package."""

import unicodedata

# Characters that TeX would obey, or that its default fonts would show as others.
_SPECIAL_ASCII = {
    " ": r"\ ",
    "#": r"\#",
    "$": r"\$",
    "%": r"\%",
    "&": r"\&",
    "_": r"\_",
    "{": r"\{",
    "}": r"\}",
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    # Two of these in a row would become a dash or a quotation mark.
    "-": "-{}",
    "'": "'{}",
}
_OTHER_LETTERS = {
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "Œ": r"\OE{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "\N{LATIN SMALL LETTER DOTLESS I}": r"\i{}",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{PRIME}": "$'$",
}
_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}
# TeX has a command for each Greek letter that does not look like a Latin one.
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_GREEK_LETTERS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_GREEK = {letter: rf"$\{name}$" for letter, name in zip(_GREEK_LETTERS, _GREEK_NAMES.split(), strict=True)}
_SPELT_OUT = _SPECIAL_ASCII | _OTHER_LETTERS | _GREEK


def _tex_character(character: str) -> str:
    """One character as LaTeX, or as its code point, such as `[U+4E2D]`, if the default fonts lack it."""
    if character in _SPELT_OUT:
        return _SPELT_OUT[character]
    if character.isascii() and character.isprintable():
        return character
    parts = list(unicodedata.normalize("NFD", character))
    if len(parts) == 2:
        letter, accent = parts
        if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
            return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return f"[U+{ord(character):04X}]"


def tex_text(text: str) -> str:
    """The text escaped for LaTeX, and wrapped in braces.

    Without the braces, a leading `[` or `*` would be read as an option of the line break that ends the row
    above.
    """
    composed = unicodedata.normalize("NFC", text)
    return "{" + "".join(_tex_character(character) for character in composed) + "}"
