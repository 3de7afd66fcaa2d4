"""The functions meant for import. Bad input raises `InputError`, and warnings go to `logging`.

A `challenge` is the path of a challenge's folder, such as `data/sacCer3`.
"""

import os

from epic_bench.api.by_challenge import ByChallenge
from epic_bench.api.comparing import compare, compare_all
from epic_bench.api.comparison_tables import Comparisons, ComparisonTables
from epic_bench.api.drawing import draw_locus
from epic_bench.api.predicting import predict_all
from epic_bench.api.scoring import load_counts, load_template, score, score_parts
from epic_bench.api.serving import serve
from epic_bench.api.species import blend_all, convert_all, holdout_all, sweep_all, validate_all
from epic_bench.api.training import TrainingScorer as Scorer
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.challenge.windows import Windows
from epic_bench.errors import EpicBenchError, InputError, ModelError, PredictorError
from epic_bench.evaluation.blending import Blend, blend
from epic_bench.evaluation.comparison import Comparison
from epic_bench.evaluation.sweep import Sweep, sweep
from epic_bench.export.conversion import convert
from epic_bench.models.model import Ensemble, Model
from epic_bench.prediction.running import predict
from epic_bench.preparation.holdout import holdout
from epic_bench.preparation.prepare import prepare
from epic_bench.reads.quality import Quality
from epic_bench.scoring.result import Result
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.tracks.track import TrackFiles
from epic_bench.uploads import validation
from epic_bench.uploads.validation import Validation
from epic_bench.vectors.counts import Counts

__all__ = [
    "Blend",
    "ByChallenge",
    "Comparison",
    "ComparisonTables",
    "Comparisons",
    "Counts",
    "Ensemble",
    "EpicBenchError",
    "InputError",
    "Model",
    "ModelError",
    "PredictorError",
    "Quality",
    "Result",
    "Scorer",
    "Sweep",
    "Template",
    "TrackFiles",
    "Validation",
    "Windows",
    "blend",
    "blend_all",
    "compare",
    "compare_all",
    "convert",
    "convert_all",
    "draw_locus",
    "holdout",
    "holdout_all",
    "load_counts",
    "load_template",
    "predict",
    "predict_all",
    "prepare",
    "score",
    "score_parts",
    "serve",
    "sweep",
    "sweep_all",
    "validate",
    "validate_all",
]


def validate(submission: PathLike, challenge: PathLike | int) -> Validation:
    """Checks the file `submission` against a `challenge`, or against a bare number of lines.

    It does not raise for a bad file. Its result is false unless EPIC's upload would take the file.

    Example:
        >>> found = validate("toyFly.txt.gz", "test_data/toyFly")
        >>> assert found, found.errors + found.warnings
    """
    file = str(as_path(submission))
    if isinstance(challenge, str | os.PathLike):
        return validation.validate_upload(file, Challenge.at(challenge))
    return validation.validate(file, challenge)
