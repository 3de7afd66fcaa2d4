"""The page, plots and tables."""
