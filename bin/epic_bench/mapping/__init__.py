"""From raw scores to the five decimals of a submission."""
