"""Comparing entries."""

from epic_bench.evaluation.comparison import compare

__all__ = ["compare"]
