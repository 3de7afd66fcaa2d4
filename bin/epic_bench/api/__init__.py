"""The functions meant for import. Bad input raises `InputError`, and warnings go to `logging`.

A `challenge` is the path of a challenge's folder, such as `data/sacCer3`.
"""

import os

from epic_bench.api.comparing import compare, draw_locus
from epic_bench.api.serving import serve
from epic_bench.challenge.folder import Challenge, Part, PathLike
from epic_bench.challenge.holdout import holdout
from epic_bench.challenge.prepare import prepare
from epic_bench.challenge.quality import Quality
from epic_bench.challenge.template import Template, read_template
from epic_bench.challenge.windows import Windows
from epic_bench.errors import EpicBenchError, InputError, ModelError, PredictorError
from epic_bench.evaluation import vectors
from epic_bench.evaluation.comparison import Comparison
from epic_bench.evaluation.sweep import sweep
from epic_bench.formats.counts import Counts
from epic_bench.formats.tracks import TrackFiles
from epic_bench.formats.vector import Source, Vector
from epic_bench.models.model import Model
from epic_bench.prediction.running import predict
from epic_bench.scoring.result import Result
from epic_bench.submission import validation
from epic_bench.submission.conversion import convert
from epic_bench.submission.validation import Validation

__all__ = [
    "Comparison",
    "Counts",
    "EpicBenchError",
    "InputError",
    "Model",
    "ModelError",
    "PredictorError",
    "Quality",
    "Result",
    "Template",
    "TrackFiles",
    "Validation",
    "Windows",
    "compare",
    "convert",
    "draw_locus",
    "holdout",
    "load_counts",
    "load_template",
    "predict",
    "prepare",
    "score",
    "score_parts",
    "serve",
    "sweep",
    "validate",
]

Metrics = dict[str, float | None]


def score_parts(
    truth: Source | Counts,
    predictions: Source,
    mask: Source | None,
    *,
    noise_threshold: float = 0,
    rounded: bool = False,
) -> dict[str, Metrics]:
    """The metrics under `mask`, `inverted_mask` and `total`, from one pass. The arguments are `score`'s.

    Example:
        >>> score_parts([0, 1, 5, 0], [0.1, 0.2, 0.9, 0.3], [0, 0, 1, 1])["mask"]["prauc"]
        1.0
    """
    return _score(truth, predictions, mask, "all", noise_threshold, rounded)


def score(
    truth: Source | Counts,
    predictions: Source,
    mask: Source | None = None,
    *,
    noise_threshold: float = 0,
    rounded: bool = False,
) -> Metrics:
    """EPIC's four metrics, of arrays or files with one value for each position.

    Args:
        truth: The read counts, or what `load_counts` gave.
        predictions: The scores, which may be any finite numbers.
        mask: 1 for each position to score. By default all are scored.
        noise_threshold: Positions with 0 < count <= this are left out.
        rounded: Rounds the scores to five decimals first, as a submission has them.

    Example:
        >>> score([0, 1, 5, 0, 2, 4], [0.1, 0.2, 0.9, 0.3, 0.5, 0.4])["prauc"]
        0.95
    """
    (metrics,) = _score(truth, predictions, mask, "mask", noise_threshold, rounded).values()
    return metrics


def _score(
    truth: Source | Counts,
    predictions: Source,
    mask: Source | None,
    mode: str,
    noise_threshold: float,
    rounded: bool,
) -> dict[str, Metrics]:
    tallies = vectors.tally_vectors(
        truth if isinstance(truth, Counts) else Vector.of(truth, role="the truth"),
        Vector.of(predictions, role="the predictions"),
        None if mask is None else Vector.of(mask, role="the mask"),
        mask_mode=mode,
        noise_threshold=noise_threshold,
        scale=100_000 if rounded else None,
    )
    return {part: tally.metrics() for part, tally in tallies.items()}


def validate(submission: PathLike, challenge: PathLike | int) -> Validation:
    """Checks the file `submission` against a `challenge`, or against a bare number of lines.

    It does not raise for a bad file. Its result is false unless EPIC's upload would take the file.

    Example:
        >>> found = validate("toyFly.txt.gz", "test_data/toyFly")
        >>> assert found, found.errors + found.warnings
    """
    if isinstance(challenge, str | os.PathLike):
        return validation.validate_upload(os.fspath(submission), Challenge.at(challenge))
    return validation.validate(os.fspath(submission), challenge)


def load_template(challenge: PathLike, part: Part = "test") -> Template:
    """The rows of the `part`, "train" or "test", of a `challenge`, and their offsets in its vectors.

    Example:
        >>> contig, start, end = next(load_template("test_data/toyFly").rows())
    """
    return read_template(Challenge.at(challenge).template_file(part))


def load_counts(challenge: PathLike, part: Part = "test") -> Counts:
    """The read counts of the `part`, "train" or "test", of a `challenge`, held sparsely.

    `score` takes them as its truth, so a loop reads them once.

    Example:
        >>> reads = load_counts("test_data/toyFly", "train").values.sum()
    """
    return Challenge.at(challenge).read_counts(part, load_template(challenge, part))
