"""A model or a GAME Predictor, run over a challenge's test positions to make a submission."""
