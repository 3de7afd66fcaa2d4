"""Joins the shards into one submission, under one map for the whole challenge."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, PredictorError, option
from epic_bench.formats.documents import write_json
from epic_bench.formats.npy import write_npy
from epic_bench.formats.store import Store
from epic_bench.prediction.strands import StrandSample
from epic_bench.scoring.tally import Array
from epic_bench.submission.conversion import write_mapped
from epic_bench.submission.levels import ScoreMap
from epic_bench.submission.locating import checksum, record_file
from epic_bench.submission.predictions import Predictions

FORMAT: dict[str, Any] = {"format": "epic-bench-prediction", "version": 3}
STAND_IN = 100_000  # Borzoi's Predictor sends this for infinity, and its negative for NaN.

log = logging.getLogger(__name__)

Shard = tuple[dict[str, Any], Store]


def warn_of_context(source: dict[str, Any]) -> None:
    if not source.get("framings_agree", True):
        log.warning(
            "%s gave one stretch other values at a window's end than at its start. It looks further than "
            "the context of %d bases, which can cost most of its score: raise %s. Or it is random.",
            *(source["predictor"]["name"], source["context"], option("context")),
        )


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
    source, predictor = records[0]["source"], records[0]["source"]["predictor"]
    if 2 * sum(record["bases"] for record in records) != length:
        raise InputError(f"The shards do not add up to the {length} positions of {challenge.id}.")
    for key in ("name", "scale"):
        if others := {record["source"]["predictor"][key] for record in records} - {predictor[key]}:
            raise PredictorError(
                f"The Predictor's {key} changed between shards: {predictor[key]}, {min(others)}."
            )

    def read() -> Iterator[Array]:
        for strand in (0, 1):
            for record, store in shards:
                yield from store.pieces(strand * record["bases"], (strand + 1) * record["bases"])

    sample = StrandSample(length // 2, predictor["bin_size"])
    stand_ins = {STAND_IN: 0, -STAND_IN: 0} if predictor["task"] else {}
    for values in sample.watch(each.astype(np.promote_types(each.dtype, np.float32)) for each in read()):
        for value in stand_ins:
            stand_ins[value] += int(np.count_nonzero(values == value))
    if raw_output:
        write_npy(raw_output, read(), np.result_type(*(store.dtype for _, store in shards)), length)
    mapping = write_mapped(Predictions(challenge, read), score_map, output, will_be_scored=will_be_scored)

    if not (is_stranded := sample.tells_strands_apart()):
        log.warning("%s gives both strands of %s about the same values.", predictor["name"], challenge.id)
    if any(stand_ins.values()):
        log.warning(
            "%s gave %d values of exactly 100000 and %d of -100000. Borzoi's Predictor sends those for "
            "infinity and NaN. They rank first and last.",
            *(predictor["name"], *stand_ins.values()),
        )
    seconds = round(sum(record["seconds"] for record in records), 3)
    record = FORMAT | {"challenge": challenge.id, **source, "seconds": seconds}
    record |= {"tells_strands_apart": is_stranded, "mapping": mapping}
    if raw_output:
        record["checksums"] = {"submission": checksum(output), "raw_output": checksum(raw_output)}
    write_json(record_file(output), record)
    return record
