"""Ranks and verdicts."""
