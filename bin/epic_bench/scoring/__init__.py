"""Tallies, metrics and the bootstrap: arrays in, numbers out, no files."""
