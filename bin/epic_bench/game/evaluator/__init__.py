"""GAME's Test Evaluator, and the summary that every Evaluator writes."""
