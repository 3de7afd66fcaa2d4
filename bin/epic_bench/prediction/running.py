"""A run over one challenge: the whole of it, which writes a submission, or one shard, which keeps values.

A *share* is the positions of one shard, or all of them (`WHOLE`). It is predicted in *spans*, which are a
model's tiles or a Predictor's windows. Raw values are *kept* in a hidden folder beside the output, so that a
stopped run can resume.
"""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge, check_not_reference, holds_challenges
from epic_bench.errors import InputError
from epic_bench.mapping.maps import ScoreMap
from epic_bench.models.loading import ModelChoice, resolve
from epic_bench.prediction.gathering import RawValues, write_outputs
from epic_bench.prediction.identity import challenge_identity
from epic_bench.prediction.kept_folder import discard_kept_values, using_kept_folder
from epic_bench.prediction.kept_values import KeptValues, RunWriter
from epic_bench.prediction.model_source import ModelSource
from epic_bench.prediction.resuming import (
    Origin,
    commonest_crop,
    how_to_state_crop,
    reproduces_a_run,
    usable_runs,
)
from epic_bench.prediction.shards import WHOLE, Share, run_spans
from epic_bench.prediction.source import ValueSource
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import GZIP_MAGIC, PathLike, as_path, first_bytes

log = logging.getLogger(__name__)


def check_before_waiting(challenge: Challenge, output: Path, raw_output: Path | None) -> None:
    """Refuses outputs that cannot be written, and a missing genome, before a model has run for hours."""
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


@dataclass(frozen=True)
class _FinishedShare:
    """A share of a challenge whose values are all on disk. It has `bases` positions on each strand.

    `record` describes the model as it gave the values, and `seconds` is the total time of the runs that did.
    """

    values: KeptValues
    bases: int
    record: dict[str, Any]
    seconds: float


def _with_kept_crop(source: ModelSource, challenge: Challenge, origin: Origin, folder: Path) -> ModelSource:
    """Returns `source` with the crop of the values in `folder`, if it reproduces them so, or else as it is.

    The crop that probes find depends on a machine's rounding, but all of a submission must have one crop.
    """
    probed_crop = source.record["model"]["crop"]
    kept_crop = commonest_crop(folder, origin)
    if kept_crop == probed_crop:
        return source
    as_kept = source.with_crop(kept_crop)
    if not reproduces_a_run(folder, replace(origin, source=as_kept.record), as_kept.plan(challenge)):
        return source
    log.warning(
        "Probes found crop=%d, but the values in %s were made with crop=%d, so this run takes that. To "
        "predict them again, give %s.",
        probed_crop,
        folder,
        kept_crop,
        how_to_state_crop(probed_crop),
    )
    return as_kept


def _finish_share(source: ValueSource, challenge: Challenge, share: Share, folder: Path) -> _FinishedShare:
    """Predicts the spans of a share that `folder` lacks, keeps them there, and returns the whole share."""
    dtype = source.probe.dtype
    origin = Origin(source.record, source.circumstances, challenge_identity(challenge), dtype)
    if isinstance(source, ModelSource) and not source.states_crop:
        source = _with_kept_crop(source, challenge, origin, folder)
    plan = source.plan(challenge)
    origin = replace(origin, source=source.record)
    spans = share.spans(plan.edges)
    edges = plan.edges[spans.start : spans.stop + 1]
    bases = int(edges[-1] - edges[0])

    earlier_runs = usable_runs(folder, origin, plan, spans)
    earlier_stretches = [stretch for run in earlier_runs for stretch in run.stretches]
    is_missing = KeptValues(earlier_stretches).count_in_spans(edges) < np.diff(edges)
    missing = spans.start + np.flatnonzero(is_missing)

    label = challenge.id if share == WHOLE else f"{challenge.id}, shard {share.index}/{share.count}"
    with closing(RunWriter(folder, origin.as_json())) as writer:
        run_spans(plan, missing, dtype, writer.keep, label=label, bases=bases)
    sources = [run.source for run in earlier_runs]
    if len(missing):
        sources.append(source.record)
    seconds = writer.seconds + sum(run.seconds for run in earlier_runs)
    values = KeptValues(earlier_stretches + writer.stretches)
    return _FinishedShare(values, bases, _with_providers(source.record, sources), seconds)


def _with_providers(record: dict[str, Any], sources: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns `record` with `provider` listing the ONNX execution providers of all `sources`, if any.

    The shards may have run on GPUs, while the run that joins them has only a CPU. Each member of an ensemble
    gets its own list.
    """
    if "members" in record:
        members = [
            _with_providers(member, [source["members"][index] for source in sources])
            for index, member in enumerate(record["members"])
        ]
        return record | {"members": members}
    providers = {source["provider"] for source in sources if source.get("provider")}
    if providers:
        return record | {"provider": ", ".join(sorted(providers))}
    return record


def write_prediction(
    open_source: Callable[[], ValueSource],
    challenge: Challenge,
    output: Path,
    score_map: ScoreMap,
    raw_output: Path | None = None,
    will_be_scored: bool = False,
    *,
    keep_values: bool = False,
) -> dict[str, Any]:
    """Predicts whatever is not kept beside `output` yet, writes the submission, and returns its record.

    The kept values are then deleted, unless the caller asks to `keep_values`.
    """
    check_before_waiting(challenge, output, raw_output)
    source = open_source()
    with using_kept_folder(output, is_shard=False) as folder:
        whole = _finish_share(source, challenge, WHOLE, folder)
        values = RawValues(
            read=lambda: whole.values.in_template_order(whole.bases),
            dtype=source.probe.dtype,
            source=whole.record,
            seconds=whole.seconds,
        )
        record = write_outputs(
            values, challenge, output, score_map, raw_output, will_be_scored=will_be_scored
        )
    if not keep_values:
        discard_kept_values(output)
    return record


def keep_shard(
    open_source: Callable[[], ValueSource],
    challenge: Challenge,
    output: Path,
    share: Share,
    raw_output: Path | None = None,
) -> dict[str, Any]:
    """Predicts what is missing of one share, and keeps the values beside `output`.

    Returns the model's record, with the `challenge`, the `shard`, its number of `positions`, and the folder
    as `kept_in`. It writes neither `output` nor `raw_output`, but checks both names as the joining run will.
    """
    check_before_waiting(challenge, output, raw_output)
    source = open_source()
    with using_kept_folder(output, is_shard=True) as folder:
        finished = _finish_share(source, challenge, share, folder)
    return {
        "challenge": challenge.id,
        **finished.record,
        "shard": [share.index, share.count],
        "positions": 2 * finished.bases,
        "kept_in": str(folder),
    }


def open_model(
    model: ModelChoice,
    challenge: Challenge,
    *,
    batch_size: int | None,
    species: str | None,
    settings: Mapping[str, Any] | None,
) -> ModelSource:
    """The model that a user named or gave, loaded and probed, with the settings that replace its own."""
    loaded = resolve(
        model,
        challenge_id=challenge.id,
        species=species or challenge.settings.species,
        settings=settings,
        batch_size=batch_size,
    )
    return ModelSource(loaded)


@watching_inputs()
def predict(
    model: ModelChoice,
    challenge: PathLike,
    output: PathLike,
    *,
    shard: tuple[int, int] | None = None,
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

    A stopped run resumes when the same call is made again with the same model. The batch size may differ.

    Args:
        model: A `Model`, an `Ensemble`, or the path of an `.onnx` file, of `FILE.py:NAME` or of k-mer models.
        challenge: The challenge's folder.
        output: The submission, `X.txt.gz`. Its record, which is also returned, goes to `X.prediction.json`.
        shard: `(i, n)` runs only share `i` of `n`, counted from 0, and keeps its values beside the output. It
            returns their number as `positions`, and their folder as `kept_in`. The same call without `shard`
            runs whatever is missing, and writes the submission.
        raw_output: An `.npy` file for the raw scores, in template order, for `sweep`.
        rank_power, divide, zero_n, round_only: The map to five decimals, as for `convert`.
        batch_size: Replaces the model's own.
        species: The species whose k-mer model is used. By default the challenge's.
        settings: Replaces what the model states, as in `{"joined_strands": True}`. See `Model` for the keys.

    Example:
        >>> record = predict("network.onnx", "data/sacCer3", "sacCer3.txt.gz", raw_output="raw.npy")
    """
    if holds_challenges(as_path(challenge)):
        raise InputError(f"{challenge} is a folder of challenges. Name one of them, or use `predict_all`.")
    public = Challenge.at(challenge)
    raw_file = as_path(raw_output) if raw_output else None
    score_map = ScoreMap(rank_power, divide, zero_n, round_only)

    def open_source() -> ModelSource:
        return open_model(model, public, batch_size=batch_size, species=species, settings=settings)

    if shard is not None:
        return keep_shard(open_source, public, as_path(output), Share.of(shard), raw_file)
    return write_prediction(open_source, public, as_path(output), score_map, raw_file)
