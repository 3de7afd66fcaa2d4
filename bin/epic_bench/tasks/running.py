"""What every task leaves for the workflow: its warnings, and its reason if it fails."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from epic_bench.errors import EpicBenchError, InputError
from epic_bench.tasks.notes import collected_warnings


@contextmanager
def refusing_the_run() -> Iterator[None]:
    """For a fault of the organiser's. Nextflow would bury the reason in its account of a failed task."""
    try:
        yield
    except InputError as fault:
        Path("refusal.txt").write_text(str(fault), encoding="utf-8")


def run_task(task: Callable[..., None], given: dict[str, Any], meta: dict[str, Any]) -> None:
    with collected_warnings() as warnings:
        try:
            task(**given)
        except (EpicBenchError, OSError) as fault:
            Path("failure.txt").write_text(str(fault), encoding="utf-8")
            raise
    place = f"{meta['challenge_id']}: " if "challenge_id" in meta else ""
    if noted := [[meta.get("participant"), place + warning] for warning in warnings]:
        Path("warnings.json").write_text(json.dumps(noted))
