"""EPIC Bench. The functions meant for import are in `epic_bench.api`."""

__version__ = "0.2.0"
