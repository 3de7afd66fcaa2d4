"""Joins the shards into one submission, under one map for the whole challenge."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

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
from epic_bench.vectors.npy import write_npy

FORMAT: dict[str, Any] = {"format": "epic-bench-prediction", "version": 3}

log = logging.getLogger(__name__)

Shard = tuple[dict[str, Any], Store]


def described(source: dict[str, Any]) -> dict[str, Any]:
    """The part of a record that has the `name` and the `bin_size`."""
    return dict(source.get("model") or source["predictor"])


def in_template_order(shards: Sequence[Shard]) -> Iterator[Array]:
    for strand in (0, 1):
        for record, store in sorted(shards, key=lambda shard: shard[0]["shard"]):
            yield from store.pieces(strand * record["bases"], (strand + 1) * record["bases"])


def gather(
    shards: Sequence[Shard],
    challenge: Challenge,
    output: Path,
    score_map: ScoreMap,
    raw_output: Path | None = None,
    *,
    will_be_scored: bool = False,
) -> dict[str, Any]:
    """Takes each shard's record and values. The submission's own record is written beside it."""
    shards = sorted(shards, key=lambda shard: shard[0]["shard"])
    records, length = [record for record, _ in shards], challenge.template.length
    source = records[0]["source"]
    identities = [record["source"] | described(record["source"]) for record in records]
    for key in ("name", "scale", "context", "output_length"):
        if len(found := sorted({str(identity.get(key)) for identity in identities})) > 1:
            raise PredictorError(f"The model's {key} changed between shards: {', '.join(found)}.")
    if 2 * sum(record["bases"] for record in records) != length:
        raise InputError(f"The shards do not add up to the {length} positions of {challenge.id}.")

    read = partial(in_template_order, shards)
    if raw_output:
        write_npy(raw_output, read(), np.result_type(*(store.dtype for _, store in shards)), length)
    mapping = write_mapped(Predictions(challenge, read), score_map, output, will_be_scored=will_be_scored)

    if not (is_stranded := tells_strands_apart(read(), length // 2, identities[0]["bin_size"])):
        log.warning("%s gives both strands of %s about the same values.", identities[0]["name"], challenge.id)
    seconds = round(sum(record["seconds"] for record in records), 3)
    record = FORMAT | {"challenge": challenge.id, **source, "seconds": seconds}
    record |= {"tells_strands_apart": is_stranded, "mapping": mapping}
    if raw_output:
        record["checksums"] = {"submission": checksum(output), "raw_output": checksum(raw_output)}
    write_json(record_file(output), record)
    return record
