"""Raw binary files, as NumPy's `tofile` and `memmap` write them, which record neither dtype nor shape."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epic_bench.errors import InputError, worded
from epic_bench.opening.foreign_formats import refuse_foreign_file
from epic_bench.storage.streams import GZIP_MAGIC, first_bytes
from epic_bench.tracks.bigwig import is_bigwig
from epic_bench.vectors.lazy_array import LazyArray, open_raw

# What EPIC's scorer calls the types that a `.bin` may have.
BIN_NAMES = {"float64": "float", "float32": "float32", "int64": "int", "uint8": "byte"}

# By the bytes for each value: the most usual dtype, and a sentence on the other dtypes of that width.
_TYPES_BY_WIDTH = {
    1: ("uint8", "It may also be int8."),
    2: (
        "float16",
        "It may also be int16 or uint16. bfloat16 must first be converted with `astype(float32)`.",
    ),
    4: ("float32", "It may also be int32 or uint32."),
    8: ("float64", "It may also be int64 or uint64."),
}
_BYTE_OF_NO_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f\xfe\xff]")
_TEXT_OF_NUMBERS = re.compile(rb"[\d\s.,eE+-]*")


@dataclass(frozen=True)
class TypedFile:
    """A path, with the type that the user states for the values in the file."""

    path: str
    dtype: str

    def __fspath__(self) -> str:
        return self.path


def raw_array(path: Path, dtype: str, length: int) -> LazyArray | None:
    """The file as `length` little-endian values of `dtype`, or None if it is text, gzip or EPIC's `.bin`.

    `dtype` is "" if the user stated none. Any other binary file raises, since a dtype is never guessed.
    """
    leading_bytes = first_bytes(path)
    # This comes before any look at the size: a submission's lines are eight bytes long, just as float64 is.
    if _TEXT_OF_NUMBERS.fullmatch(leading_bytes):
        return None
    size = path.stat().st_size
    if dtype and size == length * np.dtype(dtype).itemsize:
        return open_raw(path, np.dtype(dtype).newbyteorder("<"))

    width, remainder = divmod(size, length)
    fits_a_type = remainder == 0 and width in _TYPES_BY_WIDTH
    if not fits_a_type:
        refuse_foreign_file(path, length)
        if path.suffix.lower() == ".bin":  # EPIC's .bin has eight more bytes, which give its length.
            return None
    if leading_bytes.startswith(GZIP_MAGIC) or not _BYTE_OF_NO_TEXT.search(leading_bytes):
        return None
    if is_bigwig(path):
        pair = worded("--plus and --minus", "`TrackFiles(plus, minus)`")
        raise InputError(f"{path} is a bigWig, which holds one strand. Give the two as {pair}.")
    hint = _how_to_state_the_type(width) if fits_a_type else "That fits no type."
    raise InputError(
        f"{path} holds {size} bytes of binary data or UTF-16, and the template has {length} values. {hint} "
        "Scores may also be .npy, .npz, or text in UTF-8."
    )


def _how_to_state_the_type(width: int) -> str:
    """Advice for a file that has `width` bytes for each position."""
    usual, others = _TYPES_BY_WIDTH[width]
    example = worded(f"--dtype {usual}", f"`numpy.memmap(file, {usual!r}, 'r')`")
    return f"That is {width} for each, so state their type, as in {example}. {others}"
