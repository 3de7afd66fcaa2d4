"""A run joined to `assess_dir`, and published."""
