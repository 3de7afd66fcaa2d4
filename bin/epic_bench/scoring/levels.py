"""A submission has five decimals, so each of its values is one of 100,001 whole numbers: its level."""

TOP_LEVEL = 100_000  # The level of the value 1. A value is its level divided by this.
