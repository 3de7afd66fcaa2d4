"""Whether two sets of raw values are of the same model and the same challenge.

What is recorded decides first: the weights' checksum, the settings, the template and the genome. But no
record vouches for the code of a function, so the model must also give a sample of the values again.
"""

import hashlib
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import one_line, some_of
from epic_bench.storage.inputs import open_input

# How far another GPU's rounding may move values, as the root mean square of the differences over the values'
# standard deviation. TF32, which PyTorch and ONNX Runtime use by default, keeps three digits. Where the
# weights' checksum is known to be equal, there is also room for bfloat16, which keeps two.
_TOLERANCE = 0.005
_TOLERANCE_WITH_CHECKSUM = 0.02
# Rounding is spread over all values. One that is off by this many times the tolerance has another cause.
_LONE_VALUE_FACTOR = 10
# As a share of the values' size. It lets values that are all alike, and so have no spread, differ at all.
_LEAST_ROUNDING = 1e-4
_READ_BYTES = 1 << 22


def _file_crc32(path: Path) -> int:
    """A checksum that is quick enough for every shard to take of a whole genome."""
    checksum = 0
    with open_input(path) as file:
        while piece := file.read(_READ_BYTES):
            checksum = crc32(piece, checksum)
    return checksum


def challenge_identity(challenge: Challenge) -> dict[str, Any]:
    """Checksums of a challenge's template and genome. A copy on another machine has the same."""
    template = challenge.template
    digest = hashlib.sha256("\n".join(template.contigs).encode())
    digest.update(np.array([template.row_contigs, template.starts, template.ends], "<i8").data)
    genome = challenge.genome_file
    return {"template": digest.hexdigest(), "genome": [genome.stat().st_size, _file_crc32(genome)]}


def _differing_keys(one: Any, other: Any, key: str, ignored: Container[str]) -> list[str]:
    """The innermost keys at which two JSON values differ. `key` is the one that holds these two."""
    if key in ignored:
        return []
    found = []
    if isinstance(one, dict) and isinstance(other, dict):
        for inner_key in one | other:
            found += _differing_keys(one.get(inner_key), other.get(inner_key), inner_key, ignored)
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for item, other_item in zip(one, other, strict=True):
            found += _differing_keys(item, other_item, key, ignored)
    elif one != other:
        found.append(key)
    return found


def differences(one: Any, other: Any, ignored: Container[str] = ()) -> str:
    """The keys in which two records differ, as in `weights_sha256, crop`, or nothing if they match.

    The `ignored` keys are passed over at any depth.
    """
    keys = dict.fromkeys(_differing_keys(one, other, "record", ignored))
    return one_line(some_of(keys), 300)


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


class RoundingAllowance:
    """Tells another machine's rounding from another model, given a `sample` of the values that were kept."""

    def __init__(self, sample: Array, *, has_weights_checksum: bool) -> None:
        self._tolerance = _TOLERANCE_WITH_CHECKSUM if has_weights_checksum else _TOLERANCE
        values = sample.astype(np.float64)
        # Half precision cannot hold a value more closely than its last digit.
        last_digit = max(float(np.finfo(sample.dtype).eps), _LEAST_ROUNDING)
        self._typical_limit = self._tolerance * values.std() + last_digit * _root_mean_square(values)

    def explains(self, kept: Array, again: Array) -> bool:
        """Whether rounding can explain that the model now gives `again` where it gave `kept`."""
        kept = kept.astype(np.float64)
        errors = np.abs(again - kept)
        # A peak's rounding grows with its height.
        lone_limits = _LONE_VALUE_FACTOR * self._typical_limit + self._tolerance * np.abs(kept)
        return _root_mean_square(errors) <= self._typical_limit and bool(np.all(errors <= lone_limits))
