"""The command that each of the workflow's tasks runs."""

from pathlib import Path
from pkgutil import resolve_name

import click


@click.command(hidden=True)
@click.argument("kind")
@click.argument("document", type=Path)
def step(kind: str, document: Path) -> None:
    """Run the task of a KIND, such as metrics.Gather, that DOCUMENT describes. Nextflow calls this."""
    from epic_bench.tasks.task import perform, read

    task_class = resolve_name(f"epic_bench.tasks.{kind}")
    perform(read(document, task_class))
