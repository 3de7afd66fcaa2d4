"""A whole challenge, from a model or a running Predictor to a submission."""

import hashlib
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge, check_not_reference
from epic_bench.errors import InputError
from epic_bench.mapping.maps import ScoreMap
from epic_bench.models.loading import load_model, with_settings
from epic_bench.models.model import Model
from epic_bench.prediction.gathering import gather
from epic_bench.prediction.resuming import unfinished_values
from epic_bench.prediction.shards import ValueSource, predict_shard
from epic_bench.prediction.tiles import ModelSource
from epic_bench.storage.streams import GZIP_MAGIC, PathLike, as_path, first_bytes

log = logging.getLogger(__name__)


def _check_before_waiting(challenge: Challenge, output: Path, raw_output: Path | None) -> None:
    """A model may take minutes to start and hours to answer."""
    if output.is_dir():
        raise InputError(f"{output} is a folder. Name a file, such as {output / challenge.id}.txt.gz.")
    check_not_reference(output)
    if output.suffix.lower() != ".gz":
        if output.is_file() and not GZIP_MAGIC.startswith(first_bytes(output)[:2]):
            raise InputError(f"{output} is no submission, and would be lost. Name the output X.txt.gz.")
        log.warning("%s will be gzipped, as a submission must be, though its name does not say so.", output)
    if raw_output and (raw_output.suffix != ".npy" or raw_output.is_dir() or raw_output == output):
        raise InputError(f"{raw_output}: the raw values need a file of their own, whose name ends in .npy.")
    if challenge.template.length and not challenge.genome_file.is_file():
        raise InputError(f"{challenge.genome_file} is missing, and a model needs the sequence.")


def write_prediction(
    open_source: Callable[[], ValueSource[Any]],
    challenge: Challenge,
    output: Path,
    score_map: ScoreMap,
    raw_output: Path | None = None,
    will_be_scored: bool = False,
) -> dict[str, Any]:
    """Writes the submission, and gives its record."""
    _check_before_waiting(challenge, output, raw_output)
    source, template, genome = open_source(), challenge.template, challenge.genome_file.stat()
    rows = hashlib.sha256(np.array([template.row_contigs, template.starts, template.ends]).tobytes())
    identity = {
        "source": source.record,
        "template": [template.contigs, rows.hexdigest()],
        "genome": [genome.st_size, genome.st_mtime_ns],
    }
    with unfinished_values(output, identity, source.probe.dtype) as (values, journal):
        shards = [(predict_shard(source, challenge, values, journal=journal), values)]
        return gather(shards, challenge, output, score_map, raw_output, will_be_scored=will_be_scored)


def predict(
    model: Model | PathLike,
    challenge: PathLike,
    output: PathLike,
    *,
    raw_output: PathLike | None = None,
    rank_power: float | None = None,
    divide: bool = False,
    zero_n: bool = False,
    round_only: bool = False,
    batch_size: int | None = None,
    species: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Writes a model's submission for a challenge's test part, in this process. It needs no truth.

    If it is stopped, the same call goes on where it was, provided that the model is the same.

    Args:
        model: A `Model`, or the path of an `.onnx` file, of `FILE.py:NAME` or of k-mer models.
        challenge: The challenge's folder.
        output: The submission, `X.txt.gz`. Its record, which is also returned, goes to `X.prediction.json`.
        raw_output: An `.npy` file for the raw scores, in template order, for `sweep`.
        rank_power, divide, zero_n, round_only: The map to five decimals, as for `convert`.
        batch_size: Replaces the model's own.
        species: Chooses among k-mer models, if not the challenge's.
        settings: Replaces what the model states, as in `{"joined_strands": True}`. See `Model` for the keys.

    Example:
        >>> record = predict("network.onnx", "data/sacCer3", "sacCer3.txt.gz", raw_output="raw.npy")
    """
    public = Challenge.at(challenge)

    def open_source() -> ValueSource[Any]:
        if isinstance(model, Model):
            loaded = with_settings(model, settings)
        elif isinstance(model, str | os.PathLike):
            loaded = load_model(os.fspath(model), species or public.settings.species, settings)
        else:
            raise InputError(f"The model is a {type(model).__name__}. Describe it as an `api.Model` first.")
        return ModelSource(loaded if batch_size is None else replace(loaded, batch_size=batch_size))

    raw = as_path(raw_output) if raw_output else None
    score_map = ScoreMap(rank_power, divide, zero_n, round_only)
    return write_prediction(open_source, public, as_path(output), score_map, raw)
