"""A challenge on disk: its files, genome, template and truth, and its data as training examples."""
