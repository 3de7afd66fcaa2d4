"""The earlier name of `model_source`."""

from epic_bench.prediction.model_source import ModelSource

__all__ = ["ModelSource"]
