"""Read, check and write one-value-per-position vectors and tracks."""
