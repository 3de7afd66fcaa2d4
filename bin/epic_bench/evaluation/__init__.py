"""The one pass over a prediction, and what is built on it: `score`, `compare`, `sweep` and the baselines."""
