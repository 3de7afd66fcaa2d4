"""The random test model and the k-mer baselines."""
