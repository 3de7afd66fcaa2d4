"""The provenance of a comparison: its settings and checksums, for a paper to cite and a reader to check."""

from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from epic_bench import __version__
from epic_bench.errors import InputError
from epic_bench.evaluation.entries import ModelPredictions
from epic_bench.evaluation.scorer import Scorer
from epic_bench.mapping.maps import Submission
from epic_bench.opening.locating import record_file
from epic_bench.storage.documents import load_json
from epic_bench.storage.streams import checksum


@dataclass(frozen=True)
class EntryOrigin:
    """Where an entry's scores came from. A checksum or mapping that is unknown is None.

    Attributes:
        files: The names of the files that were read. Arrays, models and pipes have none.
        sha256: The checksum of those files' concatenated contents.
        weights_sha256: The checksum of the model's weights.
        mapping: How raw scores became five decimals, here or in `predict`.
    """

    files: list[str]
    sha256: str | None
    weights_sha256: str | None
    mapping: dict[str, Any] | None


@dataclass(frozen=True)
class ComparisonOrigin:
    """The version and the settings of a comparison, and the checksums of its files."""

    epic_bench_version: str
    phase: str
    noise_threshold: float
    truth_sha256: str
    mask_sha256: str | None
    entries: dict[str, EntryOrigin]


def prediction_record(file: Path, sha256: str | None = None) -> dict[str, Any]:
    """The JSON record that `predict` left beside a submission or its raw `.npy` file.

    Returns an empty dict if the record is missing, is malformed, or does not list the file's checksum. That
    checksum is computed here unless `sha256` is given.
    """
    submission = file.with_suffix(".txt.gz") if file.suffix.lower() == ".npy" else file
    if not record_file(submission).is_file():
        return {}
    try:
        record = load_json(record_file(submission))
        recorded_checksums = list(record["checksums"].values())
    except (InputError, KeyError, TypeError, AttributeError):
        return {}
    return dict(record) if (sha256 or checksum(file)) in recorded_checksums else {}


def _recorded_weights(record: dict[str, Any]) -> str | None:
    """The checksum of the model's weights in a prediction's record, or None if the record has none."""
    # Before version 4, `model_sha256` was only ever that of an ONNX or k-mer file. Now it may be a script's.
    is_old = record.get("version") in (1, 2, 3)
    return record.get("model_sha256" if is_old else "weights_sha256")


def entry_origin(submission: Submission, pending_sha256: "Future[str]") -> EntryOrigin:
    """The origin of a submission that has been read. `pending_sha256` gives the checksum of its files."""
    predictions = submission.predictions
    files = predictions.files
    sha256 = pending_sha256.result() if files else None
    record = prediction_record(files[0], sha256) if len(files) == 1 else {}
    if isinstance(predictions, ModelPredictions):
        weights_sha256 = predictions.weights_sha256
    else:
        weights_sha256 = _recorded_weights(record)
    mapping = record.get("mapping") if submission.is_unchanged else submission.record
    return EntryOrigin([file.name for file in files], sha256, weights_sha256, mapping)


def comparison_origin(scorer: Scorer, entries: dict[str, EntryOrigin]) -> ComparisonOrigin:
    """The origin of a comparison of these entries by this scorer. The phase `whole` uses no mask."""
    truth = scorer.truth
    return ComparisonOrigin(
        epic_bench_version=__version__,
        phase=truth.phase,
        noise_threshold=scorer.fingerprint.noise_threshold,
        truth_sha256=checksum(truth.gold.counts_file("test")),
        mask_sha256=None if truth.phase == "whole" else checksum(truth.gold.mask_file(1)),
        entries=entries,
    )
