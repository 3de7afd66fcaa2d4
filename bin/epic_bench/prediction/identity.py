"""Whether two sets of raw values are of the same model and the same challenge.

The records are compared first: the weights' checksum, the settings, the template and the genome. But a record
cannot show that a function's code is unchanged, so the model must also reproduce a sample of the values.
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
# records show the same weights and arguments, there is also room for bfloat16, which keeps two.
_TOLERANCE = 0.005
_TOLERANCE_WITH_CHECKSUM = 0.02
# Rounding affects all values a little. A single value that is off by this many times the limit for the root
# mean square has another cause.
_LONE_VALUE_FACTOR = 10
# The least relative error that is allowed. Without it, constant values, whose standard deviation is 0, could
# not differ at all.
_LEAST_ROUNDING = 1e-4
# On the scale `log`, a value below this stands for a rate of 0: a clipped weight, or log(1 + reads) <= 0.
_LOG_OF_NO_READS = -20
_READ_BYTES = 1 << 22


def _file_crc32(path: Path) -> int:
    """A checksum that is quick enough for every shard to take of a whole genome."""
    checksum = 0
    with open_input(path) as file:
        while piece := file.read(_READ_BYTES):
            checksum = crc32(piece, checksum)
    return checksum


def challenge_identity(challenge: Challenge) -> dict[str, Any]:
    """Returns checksums of a challenge's template and genome, which do not depend on paths or machines."""
    template = challenge.template
    digest = hashlib.sha256("\n".join(template.contigs).encode())
    digest.update(np.array([template.row_contigs, template.starts, template.ends], "<i8").data)
    genome = challenge.genome_file
    return {"template": digest.hexdigest(), "genome": [genome.stat().st_size, _file_crc32(genome)]}


def _differing_keys(one: Any, other: Any, key: str, ignored: Container[str]) -> list[str]:
    """Returns the innermost keys at which two JSON values differ, but for those in `ignored`.

    `key` is the key under which `one` and `other` themselves are stored.
    """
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
    """Returns the keys at which two records differ, as text such as "weights_sha256, crop", or else "".

    The `ignored` keys are skipped at any depth.
    """
    keys = dict.fromkeys(_differing_keys(one, other, "record", ignored))
    return one_line(some_of(keys), 300)


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _typical_log_rate(log_rates: Array) -> float:
    """Returns the median of the logarithms that stand for a rate above 0, or of all if there are none."""
    with_reads = log_rates[log_rates > _LOG_OF_NO_READS]
    return float(np.median(with_reads if with_reads.size else log_rates))


class RoundingAllowance:
    """Decides whether new values differ from stored ones only by another machine's rounding.

    The limits scale with the spread and the size of `sample`, a sample of the stored values. `record` is the
    record of the model or Predictor that gave them.

    A logarithm magnifies the rounding of a rate near 0 without bound: a rate of 0 scores -87, and one of
    0.00001 scores -12. So values on the scale `log` are compared as log(rate + a typical rate).
    """

    def __init__(self, sample: Array, record: dict[str, Any]) -> None:
        is_known_by_record = record.get("weights_sha256") and not record.get("undescribed")
        self._tolerance = _TOLERANCE_WITH_CHECKSUM if is_known_by_record else _TOLERANCE
        values = sample.astype(np.float64)
        self._log_pseudocount = None
        if record.get("scale") == "log":
            self._log_pseudocount = _typical_log_rate(values)
            values = np.logaddexp(values, self._log_pseudocount)
        # The relative precision of the values' type, which matters for half precision.
        last_digit = max(float(np.finfo(sample.dtype).eps), _LEAST_ROUNDING)
        self._typical_limit = self._tolerance * values.std() + last_digit * _root_mean_square(values)

    def explains(self, kept: Array, again: Array) -> bool:
        """Whether the model's new values, `again`, differ from the stored ones, `kept`, only by rounding."""
        kept = kept.astype(np.float64)
        if self._log_pseudocount is not None:
            # A tile's large total multiplies the rounding of its weights too.
            log_pseudocount = max(self._log_pseudocount, _typical_log_rate(kept))
            kept = np.logaddexp(kept, log_pseudocount)
            again = np.logaddexp(again.astype(np.float64), log_pseudocount)
        errors = np.abs(again - kept)
        # A peak's rounding grows with its height.
        lone_limits = _LONE_VALUE_FACTOR * self._typical_limit + self._tolerance * np.abs(kept)
        return _root_mean_square(errors) <= self._typical_limit and bool(np.all(errors <= lone_limits))
