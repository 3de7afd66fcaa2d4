"""Files as bytes: streams, archives, JSON documents, scratch storage, and writing whole or not at all."""
