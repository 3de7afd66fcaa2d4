"""Joins a Predictor's shards into one submission, under one map for the whole challenge."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, PredictorError
from epic_bench.formats.documents import write_json
from epic_bench.formats.store import Store, scratch
from epic_bench.formats.submission import write_submission
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.shards import RAW_TYPE, open_session, predict_shard
from epic_bench.prediction.strands import StrandSample
from epic_bench.scoring.tally import Array
from epic_bench.submission.levels import check_map, choose_map

FORMAT: dict[str, Any] = {"format": "epic-bench-prediction", "version": 1}

log = logging.getLogger(__name__)

Shard = tuple[dict[str, Any], Store]


def gather(
    shards: Sequence[Shard], challenge: Challenge, output: Path, *, rank_power: float | None, divide: bool
) -> dict[str, Any]:
    """Takes each shard's record and values. The submission's own record is written beside it."""
    shards = sorted(shards, key=lambda shard: shard[0]["shard"])
    records = [record for record, _ in shards]
    predictor, length = records[0]["predictor"], challenge.template.length
    if 2 * sum(record["bases"] for record in records) != length:
        raise InputError(f"The shards do not add up to the {length} positions of {challenge.id}.")
    for key in ("name", "scale"):
        if others := {record["predictor"][key] for record in records} - {predictor[key]}:
            raise PredictorError(
                f"The Predictor's {key} changed between shards: {predictor[key]}, {min(others)}."
            )

    def read() -> Iterator[Array]:
        for strand in (0, 1):
            for record, store in shards:
                yield from store.pieces(strand * record["bases"], (strand + 1) * record["bases"])

    level_map = choose_map(read, challenge, divide=divide, rank_power=rank_power)
    sample = StrandSample(length // 2, predictor["bin_size"])
    write_submission(output, level_map.apply(sample.watch(read())))
    if not (is_stranded := sample.tells_strands_apart()):
        log.warning("%s gives both strands of %s about the same values.", predictor["name"], challenge.id)
    if predictor["scale"] == "log":
        log.warning(
            "%s answers on a log scale, which is kept: GAME does not say which log.", predictor["name"]
        )
    record = FORMAT | {
        "challenge": challenge.id,
        "predictor": predictor,
        "seconds": round(sum(record["seconds"] for record in records), 3),
        "tells_strands_apart": is_stranded,
        "mapping": level_map.record,
    }
    stem = output.name.removesuffix(".gz").removesuffix(".txt")
    write_json(output.with_name(f"{stem}.prediction.json"), record, "prediction")
    return record


def _check_before_waiting(challenge: Challenge, output: Path) -> None:
    """A model may take minutes to start and hours to answer."""
    if output.is_dir():
        raise InputError(f"{output} is a folder. Name a file, such as {output / challenge.id}.txt.gz.")
    if output.suffix.lower() != ".gz":
        log.warning("%s will be gzipped, as a submission must be, though its name does not say so.", output)
    if challenge.template.length and not challenge.genome_file.is_file():
        raise InputError(f"{challenge.genome_file} is missing, and a Predictor needs the sequence.")


def predict(
    url: str,
    challenge: Challenge,
    output: Path,
    settings: PredictionSettings,
    *,
    rank_power: float | None = None,
    divide: bool = False,
) -> dict[str, Any]:
    """A whole challenge as one shard. The raw values wait beside the output, 8 bytes for each position."""
    check_map(divide, rank_power)
    _check_before_waiting(challenge, output)
    session = open_session(url, challenge, settings)
    output.parent.mkdir(parents=True, exist_ok=True)
    with scratch(RAW_TYPE, output.parent) as values:
        shard = predict_shard(session, challenge, settings, values), values
        return gather([shard], challenge, output, rank_power=rank_power, divide=divide)
