"""Warnings on their way to the console and the report. A task's own log stays in the work folder, unread."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Those logged meanwhile, but for notices that only tell a watcher to wait."""
    found: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if not getattr(record, "is_passing", False) and record.getMessage() not in found:
                found.append(record.getMessage())

    logger, collector = logging.getLogger("epic_bench"), Collector(logging.WARNING)
    logger.addHandler(collector)
    try:
        yield found
    finally:
        logger.removeHandler(collector)
