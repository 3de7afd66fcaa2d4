"""A Predictor asked about a challenge."""
