"""Making a challenge: from a genome and reads, or from another challenge's train part."""
