"""A challenge on disk, and making one."""
