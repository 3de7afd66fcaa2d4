"""How a DNA sequence is encoded as a network's input, in training and in prediction alike."""

from typing import Literal, get_args

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.genome import ALPHABET
from epic_bench.errors import InputError

Encoding = Literal["one-hot", "one-hot-last", "codes"]
# A base's code is its index in ACGTN. This is the code of each code's complement.
COMPLEMENT_CODES = np.array([ALPHABET.index(base) for base in "TGCAN"], np.uint8)
MAX_INPUT_LENGTH = 1 << 24


def encode(codes: Array, encoding: Encoding, alphabet: str = "ACGT", hot: float = 1) -> Array:
    """A network's input, as a new array, for `codes`: indices into ACGTN, with the bases on the last axis.

    The encoding "one-hot" gives float32 (..., channels, bases), and "one-hot-last" (..., bases, channels).
    The channels are in the order of `alphabet`. A base's own channel has the value `hot`, and the others 0.
    The encoding "codes" gives each base's index in `alphabet`, as uint8.

    If `alphabet` has no N, an N is 0 in every channel, or has the index `len(alphabet)`.
    """
    if encoding == "codes":
        letters = alphabet + "N"
        own_codes = np.array([letters.index(base) for base in ALPHABET], np.uint8)
        return own_codes.take(codes)
    channel_codes = np.array([ALPHABET.index(base) for base in alphabet], np.uint8)
    if encoding == "one-hot-last":
        channels_by_code = np.eye(len(ALPHABET), dtype=np.float32)[:, channel_codes]
        one_hot = channels_by_code.take(codes, axis=0)
    else:
        one_hot = (codes[..., None, :] == channel_codes[:, None]).astype(np.float32)
    if hot != 1:
        one_hot *= hot
    return np.asarray(one_hot)


def check_count(name: str, value: object, least: int = 1) -> None:
    """Raises unless `value`, of the setting `name`, is an integer >= `least`. `least` must be 0 or 1."""
    if not (isinstance(value, int | np.integer) and value >= least):
        bound = "above 0" if least == 1 else "from 0 up"
        raise InputError(f"{name} must be a whole number {bound}, not {value!r}.")


def check_encoding(encoding: Encoding) -> None:
    if encoding not in get_args(Encoding):
        raise InputError(f"The encoding is one of {', '.join(get_args(Encoding))}, not {encoding!r}.")


def check_tiling(input_length: int, output_length: int, encoding: Encoding) -> None:
    """Raises unless the encoding is known, and the output can be centred in the input.

    Both lengths must be positive integers, and `input_length` at most `MAX_INPUT_LENGTH`.
    """
    check_count("input_length", input_length)
    check_count("output_length", output_length)
    check_encoding(encoding)
    if input_length > MAX_INPUT_LENGTH:
        raise InputError(f"An input of {input_length:,} bases is over the limit of {MAX_INPUT_LENGTH:,}.")
    both_margins = input_length - output_length
    if both_margins < 0 or both_margins % 2 == 1:
        raise InputError(
            f"An output of {output_length} bases cannot lie in the centre of an input of "
            f"{input_length}. The input must be as long, or longer by an even number."
        )
