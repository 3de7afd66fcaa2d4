"""Raw binary, as NumPy's `tofile` and `memmap` write it, with neither type nor shape."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from epic_bench.errors import InputError, worded
from epic_bench.storage.streams import GZIP_MAGIC, first_bytes
from epic_bench.tracks.bigwig import MAGIC as BIGWIG_MAGIC
from epic_bench.vectors.npy import LazyArray

# What EPIC's scorer calls the types that a `.bin` may have.
BIN_NAMES = {"float64": "float", "float32": "float32", "int64": "int", "uint8": "byte"}

_LIKELIEST_TYPES = {1: "uint8", 2: "float16", 4: "float32", 8: "float64"}
_NO_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f\xfe\xff]")
_NUMBERS = re.compile(rb"[\d\s.,eE+-]*")


@dataclass(frozen=True)
class TypedFile:
    path: str
    dtype: str

    def __fspath__(self) -> str:
        return self.path


def raw_array(path: Path, dtype: str, length: int) -> LazyArray | None:
    """The file as `length` values, or None for text, gzip and EPIC's `.bin`, which starts with its length."""
    start = first_bytes(path)
    # A submission's lines are eight bytes long, just as float64 is.
    if _NUMBERS.fullmatch(start):
        return None
    size = path.stat().st_size
    if dtype and size == length * np.dtype(dtype).itemsize:
        return LazyArray.of(partial(np.memmap, path, np.dtype(dtype).newbyteorder("<"), "r"))
    fitting = None if size % length else _LIKELIEST_TYPES.get(size // length)
    is_bin = path.suffix.lower() == ".bin" and not fitting
    if is_bin or start.startswith(GZIP_MAGIC) or not _NO_TEXT.search(start):
        return None
    if start.startswith(BIGWIG_MAGIC):
        pair = worded("--plus and --minus", "`TrackFiles(plus, minus)`")
        raise InputError(f"{path} is a bigWig, which holds one strand. Give the two as {pair}.")
    attempt = worded(f"--dtype {fitting}", f"`numpy.memmap(file, {fitting!r}, 'r')`")
    hint = f"That is {size // length} for each, so try {attempt}." if fitting else "That fits no type."
    raise InputError(
        f"{path} holds {size} bytes of binary data or UTF-16, and the template has {length} values. {hint} "
        "Scores may also be .npy, .npz, or text in UTF-8."
    )
