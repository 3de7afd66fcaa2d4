"""The functions meant for import. Bad input raises `InputError`, and warnings go to `logging`.

A `challenge` is the path of a challenge's folder, such as `data/sacCer3`.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from epic_bench.challenge import holdout as _holdout
from epic_bench.challenge import prepare as _prepare
from epic_bench.challenge.folder import Challenge, Part, default_settings
from epic_bench.challenge.quality import Quality
from epic_bench.challenge.template import Template, read_template
from epic_bench.errors import EpicBenchError, InputError, PredictorError
from epic_bench.evaluation import comparison
from epic_bench.evaluation import vectors as scorer
from epic_bench.evaluation.comparison import Comparison
from epic_bench.evaluation.scorer import Judge
from epic_bench.formats.counts import Counts
from epic_bench.formats.tracks import TrackFiles, pair_files
from epic_bench.formats.vector import Source, Vector
from epic_bench.prediction.settings import ALPHAS
from epic_bench.scoring.result import Result
from epic_bench.submission import conversion, validation
from epic_bench.submission.scores import Scores
from epic_bench.submission.validation import Validation

__all__ = [
    "Comparison",
    "Counts",
    "EpicBenchError",
    "InputError",
    "PredictorError",
    "Quality",
    "Result",
    "Template",
    "TrackFiles",
    "Validation",
    "compare",
    "convert",
    "holdout",
    "load_counts",
    "load_template",
    "prepare",
    "score",
    "score_parts",
    "serve",
    "sweep",
    "validate",
]

PathLike = str | os.PathLike[str]
Metrics = dict[str, float | None]


def score_parts(
    truth: Source | Counts,
    predictions: Source,
    mask: Source | None,
    *,
    noise_threshold: float = 0,
    rounded: bool = False,
) -> dict[str, Metrics]:
    """The metrics under `mask`, `inverted_mask` and `total`, from one pass."""
    return _score(truth, predictions, mask, "all", noise_threshold, rounded)


def score(
    truth: Source | Counts,
    predictions: Source,
    mask: Source | None = None,
    *,
    noise_threshold: float = 0,
    rounded: bool = False,
) -> Metrics:
    """EPIC's four metrics of arrays or files, where `mask` is 1. `rounded` rounds to five decimals first."""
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
    tallies = scorer.tally_vectors(
        truth if isinstance(truth, Counts) else Vector.of(truth, role="the truth"),
        Vector.of(predictions, role="the predictions"),
        None if mask is None else Vector.of(mask, role="the mask"),
        mask_mode=mode,
        noise_threshold=noise_threshold,
        scale=100_000 if rounded else None,
    )
    return {part: tally.metrics() for part, tally in tallies.items()}


def validate(submission: PathLike, challenge: PathLike | int) -> Validation:
    """Checks a file against a challenge, or against a bare length."""
    if isinstance(challenge, str | os.PathLike):
        return validation.validate_upload(os.fspath(submission), Challenge.at(challenge))
    return validation.validate(os.fspath(submission), challenge)


def load_template(challenge: PathLike, part: Part = "test") -> Template:
    """The rows of a part, and their offsets in its vectors."""
    return read_template(Challenge.at(challenge).template_file(part))


def load_counts(challenge: PathLike, part: Part = "test") -> Counts:
    """The read counts of a part, sparse. `score` takes them as its truth, so a loop reads them once."""
    return Challenge.at(challenge).read_counts(part, load_template(challenge, part))


def _judge(challenge: Challenge, gold: PathLike | None, phase: str, noise_threshold: float) -> Judge:
    return Judge(challenge, Challenge.at(gold) if gold else challenge, phase, noise_threshold)


def compare(
    entries: Mapping[str, Scores],
    challenge: PathLike,
    *,
    gold: PathLike | None = None,
    phase: str = "leaderboard",
    noise_threshold: float = 0,
    rank_power: float | None = None,
) -> Comparison:
    """Scores, intervals, diagnosis and paired differences. `gold` is the secret folder, if it lies apart."""
    public = Challenge.at(challenge)
    return comparison.compare(entries, public, _judge(public, gold, phase, noise_threshold), rank_power)


def sweep(
    scores: Scores,
    challenge: PathLike,
    alphas: Sequence[float] = ALPHAS,
    *,
    gold: PathLike | None = None,
    phase: str = "leaderboard",
    noise_threshold: float = 0,
) -> dict[float, Result]:
    """The result of `rank^-alpha` for each alpha, with ranks rescaled to the real test's length."""
    public = Challenge.at(challenge)
    return comparison.sweep(scores, public, _judge(public, gold, phase, noise_threshold), alphas)


def convert(
    scores: Scores,
    challenge: PathLike,
    output: PathLike,
    *,
    rank_power: float | None = None,
    divide: bool = False,
    raw: bool = False,
) -> dict[str, Any]:
    """Writes a submission (`.txt.gz`), BED6 (`.bed`) or bigWigs (`.bw`), and says which files and map.

    `scores` is a vector in template order, `{(contig, "+" or "-"): array}`, or `TrackFiles`.
    """
    return conversion.convert(
        scores, Challenge.at(challenge), Path(output), rank_power=rank_power, divide=divide, raw=raw
    )


def _several(given: Any) -> list[Any]:
    """A lone name is one item, not a sequence of letters."""
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def holdout(
    challenge: PathLike,
    output: PathLike,
    *,
    contigs: Sequence[str] = (),
    share: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Path:
    """Makes a challenge of the train data alone, and gives its folder. Without `contigs`, they are drawn."""
    source = Challenge.at(challenge)
    return _holdout.hold_out(
        source, Path(output), contigs=_several(contigs), share=share, seed=seed, overwrite=overwrite
    ).folder


def prepare(
    genome: PathLike,
    test_contigs: Sequence[str],
    challenge_id: str,
    output: PathLike,
    *,
    plus: Sequence[PathLike] = (),
    minus: Sequence[PathLike] = (),
    both: Sequence[PathLike] = (),
    secret_output: PathLike | None = None,
    whitelist: PathLike | None = None,
    exclude_soft_masked: bool = False,
    species: str | None = None,
    cell_type: str | None = None,
    overwrite: bool = False,
) -> Quality:
    """Makes `output/challenge_id` from a genome and read counts, and gives the check of those counts."""
    return _prepare.prepare(
        Path(genome),
        pair_files(*([Path(file) for file in _several(files)] for files in (plus, minus, both))),
        _several(test_contigs),
        challenge_id,
        Path(output),
        settings=default_settings(challenge_id, species, cell_type),
        secret_output=Path(secret_output) if secret_output else None,
        whitelist=Path(whitelist) if whitelist else None,
        exclude_soft_masked=exclude_soft_masked,
        overwrite=overwrite,
    )


def serve(
    function: Callable[[str], ArrayLike],
    host: str,
    port: int,
    *,
    name: str,
    scale: Literal["linear", "log"] = "linear",
) -> None:
    """Runs a GAME Predictor whose `function` gives a value for each base of a sequence, on that strand."""
    from epic_bench.game.server.listening import ServerSettings, serve_function

    serve_function(function, host, port, name=name, settings=ServerSettings(scale=scale))
