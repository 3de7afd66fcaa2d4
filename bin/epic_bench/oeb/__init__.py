"""OpenEBench's datasets, `assess_dir` and quartile classes."""
