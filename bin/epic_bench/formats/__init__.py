"""Vectors, tracks, BED, FASTA and JSON, and writing a file whole or not at all."""
