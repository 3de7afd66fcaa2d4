"""Serving a model as a GAME Predictor."""
