"""Ranks, plots and the report."""
