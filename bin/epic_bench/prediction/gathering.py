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

FORMAT: dict[str, Any] = {"format": "epic-bench-prediction", "version": 2}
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


class _Values:
    """The shards' values in template order. The first reading also looks them over."""

    def __init__(self, shards: Sequence[Shard], strand_length: int) -> None:
        self._shards, self._is_new = shards, True
        predictor = shards[0][0]["source"]["predictor"]
        self.sample = StrandSample(strand_length, predictor["bin_size"])
        self.stand_ins = {STAND_IN: 0, -STAND_IN: 0} if predictor["task"] else {}

    def stored(self) -> Iterator[Array]:
        for strand in (0, 1):
            for record, store in self._shards:
                yield from store.pieces(strand * record["bases"], (strand + 1) * record["bases"])

    def read(self) -> Iterator[Array]:
        pieces = (
            piece.astype(np.promote_types(piece.dtype, np.float32), copy=False) for piece in self.stored()
        )
        is_new, self._is_new = self._is_new, False
        for piece in self.sample.watch(pieces) if is_new else pieces:
            for value in self.stand_ins if is_new else ():
                self.stand_ins[value] += int(np.count_nonzero(piece == value))
            yield piece


def gather(
    shards: Sequence[Shard],
    challenge: Challenge,
    output: Path,
    raw_output: Path | None = None,
    **level_map: Any,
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
    values, dtype = _Values(shards, length // 2), np.result_type(*(store.dtype for _, store in shards))
    if raw_output:
        write_npy(raw_output, values.stored(), dtype, length)
    mapping = write_mapped(values.read, challenge, output, **level_map)

    if not (is_stranded := values.sample.tells_strands_apart()):
        log.warning("%s gives both strands of %s about the same values.", predictor["name"], challenge.id)
    if predictor["scale"] == "log":
        log.warning(
            "%s answers on a log scale, which is kept: GAME does not say which log.", predictor["name"]
        )
    if any(values.stand_ins.values()):
        log.warning(
            "%s gave %d values of exactly 100000 and %d of -100000. Borzoi's Predictor sends those for "
            "infinity and NaN. They rank first and last, and crowd the rest under any map but %s.",
            *(predictor["name"], *values.stand_ins.values(), option("rank_power")),
        )
    seconds = round(sum(record["seconds"] for record in records), 3)
    record = FORMAT | {"challenge": challenge.id, **source, "seconds": seconds}
    record |= {"tells_strands_apart": is_stranded, "mapping": mapping}
    stem = output.name.removesuffix(".gz").removesuffix(".txt")
    write_json(output.with_name(f"{stem}.prediction.json"), record)
    return record
