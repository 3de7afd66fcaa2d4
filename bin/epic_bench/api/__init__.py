"""The functions meant for import. Bad input raises `InputError`, and warnings go to `logging`.

A `challenge` is the path of a challenge's folder, such as `data/sacCer3`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from epic_bench.api.by_challenge import ByChallenge
    from epic_bench.api.comparing import compare, compare_all
    from epic_bench.api.comparison_tables import Comparisons, ComparisonTables
    from epic_bench.api.drawing import draw_locus
    from epic_bench.api.predicting import predict_all
    from epic_bench.api.scoring import load_counts, load_template, score, score_parts
    from epic_bench.api.serving import serve
    from epic_bench.api.species import blend_all, convert_all, holdout_all, sweep_all, validate_all
    from epic_bench.api.training import TrainingScorer as Scorer
    from epic_bench.api.validating import validate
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
    from epic_bench.tracks.track import TrackFiles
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

# Where each name is defined. Loading them all would double the time that a command takes to start, so each
# is imported when it is first used. The imports above tell type checkers and editors the same.
_DEFINITIONS = {
    "Blend": "epic_bench.evaluation.blending.Blend",
    "ByChallenge": "epic_bench.api.by_challenge.ByChallenge",
    "Comparison": "epic_bench.evaluation.comparison.Comparison",
    "ComparisonTables": "epic_bench.api.comparison_tables.ComparisonTables",
    "Comparisons": "epic_bench.api.comparison_tables.Comparisons",
    "Counts": "epic_bench.vectors.counts.Counts",
    "Ensemble": "epic_bench.models.model.Ensemble",
    "EpicBenchError": "epic_bench.errors.EpicBenchError",
    "InputError": "epic_bench.errors.InputError",
    "Model": "epic_bench.models.model.Model",
    "ModelError": "epic_bench.errors.ModelError",
    "PredictorError": "epic_bench.errors.PredictorError",
    "Quality": "epic_bench.reads.quality.Quality",
    "Result": "epic_bench.scoring.result.Result",
    "Scorer": "epic_bench.api.training.TrainingScorer",
    "Sweep": "epic_bench.evaluation.sweep.Sweep",
    "Template": "epic_bench.challenge.template.Template",
    "TrackFiles": "epic_bench.tracks.track.TrackFiles",
    "Validation": "epic_bench.uploads.validation.Validation",
    "Windows": "epic_bench.challenge.windows.Windows",
    "blend": "epic_bench.evaluation.blending.blend",
    "blend_all": "epic_bench.api.species.blend_all",
    "compare": "epic_bench.api.comparing.compare",
    "compare_all": "epic_bench.api.comparing.compare_all",
    "convert": "epic_bench.export.conversion.convert",
    "convert_all": "epic_bench.api.species.convert_all",
    "draw_locus": "epic_bench.api.drawing.draw_locus",
    "holdout": "epic_bench.preparation.holdout.holdout",
    "holdout_all": "epic_bench.api.species.holdout_all",
    "load_counts": "epic_bench.api.scoring.load_counts",
    "load_template": "epic_bench.api.scoring.load_template",
    "predict": "epic_bench.prediction.running.predict",
    "predict_all": "epic_bench.api.predicting.predict_all",
    "prepare": "epic_bench.preparation.prepare.prepare",
    "score": "epic_bench.api.scoring.score",
    "score_parts": "epic_bench.api.scoring.score_parts",
    "serve": "epic_bench.api.serving.serve",
    "sweep": "epic_bench.evaluation.sweep.sweep",
    "sweep_all": "epic_bench.api.species.sweep_all",
    "validate": "epic_bench.api.validating.validate",
    "validate_all": "epic_bench.api.species.validate_all",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# A type checker that saw this function would accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports one of the names in `__all__`."""
        if name not in _DEFINITIONS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, _, defined_name = _DEFINITIONS[name].rpartition(".")
        return getattr(import_module(module), defined_name)
