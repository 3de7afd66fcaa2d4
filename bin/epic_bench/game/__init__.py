"""The GAME wire protocol, with its client (Evaluator) and server (Predictor)."""
