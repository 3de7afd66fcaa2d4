"""Turns a challenge's raw values into a submission, and writes the JSON record of how it was made.

A `ScoreMap` maps the raw values to five decimals. A *shard* is the share of the positions that one job ran.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench import __version__
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, PredictorError
from epic_bench.export.conversion import write_mapped
from epic_bench.mapping.maps import ScoreMap
from epic_bench.opening.locating import record_file
from epic_bench.opening.predictions import Predictions
from epic_bench.prediction.strands import tells_strands_apart
from epic_bench.storage.documents import write_json
from epic_bench.storage.store import Store
from epic_bench.storage.streams import checksum
from epic_bench.vectors.numpy_files import write_npy

FORMAT: dict[str, Any] = {"format": "epic-bench-prediction", "version": 4}
# What must be equal in the shards of a workflow. A Predictor's help may hold the time, so it is not compared.
_SAME_IN_ALL_SHARDS = ("name", "weights_sha256", "scale", "context", "output_length")

# A workflow's shard: the record that `predict_shard` returned, and the store that it filled.
Shard = tuple[dict[str, Any], Store]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RawValues:
    """All raw values of a challenge.

    Each call of `read` yields them anew in template order, in arrays that never span both strands. `source`
    is the record of the model or Predictor, and `seconds` is the time that predicting took.
    """

    read: Callable[[], Iterator[Array]]
    dtype: np.dtype[Any]
    source: dict[str, Any]
    seconds: float


def source_description(record: dict[str, Any]) -> dict[str, Any]:
    """Returns a copy of a record's `model`, or else of its `predictor`. Both have `name` and `bin_size`."""
    return dict(record.get("model") or record["predictor"])


def write_outputs(
    values: RawValues,
    challenge: Challenge,
    output: Path,
    score_map: ScoreMap,
    raw_output: Path | None = None,
    *,
    will_be_scored: bool = False,
) -> dict[str, Any]:
    """Writes the submission, its record beside it, and the raw values if asked. Returns the record.

    With `will_be_scored`, no advice on likely mistakes is given here, since scoring gives it from the truth.
    """
    if raw_output:
        write_npy(raw_output, values.read(), values.dtype, challenge.template.length)
    predictions = Predictions(challenge, values.read)
    mapping = write_mapped(predictions, score_map, output, will_be_scored=will_be_scored)

    model = source_description(values.source)
    is_stranded = tells_strands_apart(values.read(), challenge.template.strand_length, model["bin_size"])
    if not is_stranded:
        log.warning("%s gives both strands of %s about the same values.", model["name"], challenge.id)

    checksums = {"submission": checksum(output)}
    if raw_output:
        checksums["raw_output"] = checksum(raw_output)
    record = {
        **FORMAT,
        "epic_bench_version": __version__,
        "challenge": challenge.id,
        **values.source,
        "seconds": round(values.seconds, 3),
        "tells_strands_apart": is_stranded,
        "mapping": mapping,
        "checksums": checksums,
    }
    write_json(record_file(output), record)
    return record


def _sorted_by_shard_number(shards: Sequence[Shard]) -> list[Shard]:
    return sorted(shards, key=lambda shard: shard[0]["shard"])


def in_template_order(shards: Sequence[Shard]) -> Iterator[Array]:
    """The plus values of all the shards, and then their minus values."""
    for record, store in _sorted_by_shard_number(shards):
        yield from store.pieces(0, record["bases"])
    for record, store in _sorted_by_shard_number(shards):
        yield from store.pieces(record["bases"], 2 * record["bases"])


def _check_one_model(records: Sequence[dict[str, Any]]) -> None:
    """Refuses shards whose records describe different models."""
    sources = [record["source"] | source_description(record["source"]) for record in records]
    for key in _SAME_IN_ALL_SHARDS:
        found = sorted({str(source.get(key)) for source in sources})
        if len(found) > 1:
            raise PredictorError(f"The model's {key} changed between shards: {', '.join(found)}.")


def gather(
    shards: Sequence[Shard],
    challenge: Challenge,
    output: Path,
    score_map: ScoreMap,
    raw_output: Path | None = None,
    *,
    will_be_scored: bool = False,
) -> dict[str, Any]:
    """Joins a workflow's shards into a submission, and returns the record that is written beside it."""
    records = [record for record, _ in _sorted_by_shard_number(shards)]
    _check_one_model(records)
    if sum(record["bases"] for record in records) != challenge.template.strand_length:
        raise InputError(
            f"The shards do not add up to the {challenge.template.length} positions of {challenge.id}."
        )
    values = RawValues(
        read=lambda: in_template_order(shards),
        dtype=np.result_type(*(store.dtype for _, store in shards)),
        source=records[0]["source"],
        seconds=sum(record["seconds"] for record in records),
    )
    return write_outputs(values, challenge, output, score_map, raw_output, will_be_scored=will_be_scored)
