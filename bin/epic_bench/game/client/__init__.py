"""Asking a GAME Predictor."""
