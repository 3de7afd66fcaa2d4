"""How a network is given a sequence, in training and in prediction alike."""

from typing import Literal, get_args

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.genome import ALPHABET, N
from epic_bench.errors import InputError

Encoding = Literal["one-hot", "one-hot-last", "codes"]
COMPLEMENT_CODES = np.array([ALPHABET.index(base) for base in "TGCAN"], np.uint8)
MAX_INPUT_LENGTH = 1 << 24


def encode(codes: Array, encoding: Encoding) -> Array:
    """`codes` end in the axis of the bases."""
    if encoding == "codes":
        return codes
    if encoding == "one-hot-last":
        return np.eye(N + 1, N, dtype=np.float32).take(codes, axis=0)
    return np.asarray(codes[..., None, :] == np.arange(N, dtype=np.uint8)[:, None], np.float32)


def check_count(name: str, value: object, least: int = 1) -> None:
    if not (isinstance(value, int | np.integer) and value >= least):
        bound = "above 0" if least else "from 0 up"
        raise InputError(f"{name} must be a whole number {bound}, not {value!r}.")


def check_encoding(encoding: Encoding) -> None:
    if encoding not in get_args(Encoding):
        raise InputError(f"The encoding is one of {', '.join(get_args(Encoding))}, not {encoding!r}.")


def check_tiling(input_length: int, output_length: int, encoding: Encoding) -> None:
    check_count("input_length", input_length)
    check_count("output_length", output_length)
    check_encoding(encoding)
    if input_length > MAX_INPUT_LENGTH:
        raise InputError(f"An input of {input_length:,} bases is over the limit of {MAX_INPUT_LENGTH:,}.")
    if output_length > input_length or (input_length - output_length) % 2:
        raise InputError(
            f"An output of {output_length} bases cannot lie in the centre of an input of "
            f"{input_length}. The input must be as long, or longer by an even number."
        )
