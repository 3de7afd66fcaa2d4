"""Keeps the memory of one request for the next. Fetching it anew would cost more than a k-mer model does."""

_KEPT_BYTES = 30 * 2**20  # glibc adapts to blocks of up to 32 MiB


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the kernel at once, until it has seen a larger one freed.

    See "dynamic mmap threshold" in mallopt(3). With any other allocator this does nothing.
    """
    bytes(_KEPT_BYTES)
