"""Validation, prediction, metrics and consolidation as functions."""
