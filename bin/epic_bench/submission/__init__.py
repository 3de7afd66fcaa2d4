"""Scores in any form to five decimals, archives, and the checks that need no truth."""
