"""A challenge on disk: template, genome, truth and masks."""
