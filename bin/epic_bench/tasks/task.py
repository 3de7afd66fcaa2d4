"""What every task is given, and what it leaves. These documents live in Nextflow's work folder only."""

import json
import logging
import platform
import sys
from importlib.metadata import distributions
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from epic_bench import __version__
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import EpicBenchError, called_from

T = TypeVar("T")
Status = Literal["ok", "absent", "corrupted", "interrupted"]
_TOOLS = ("numpy", "scikit-learn", "onnxruntime", "onnxruntime-gpu", "matplotlib")


class SiteError(EpicBenchError):
    """The machine cannot run a model as it was asked to. That stops the run, and is no entry's fault."""


class Outcome(msgspec.Struct, omit_defaults=True):
    """How a task ended. Errors that belong to no `participant` stop the run.

    `source` says what an entry's values come from, and `path` where that lies. With `retry`, the task failed
    for a reason that may pass, so -resume runs it again.
    """

    step: str = ""
    participant: str | None = None
    challenge_id: str | None = None
    status: Status = "ok"
    errors: list[str] = []
    warnings: list[str] = []
    source: dict[str, Any] = {}
    path: str | None = None
    is_model: bool = False
    retry: bool = False
    is_refused: bool = False

    def placed(self, messages: list[str]) -> list[str]:
        return [f"{self.challenge_id}: {message}" if self.challenge_id else message for message in messages]


class Task(msgspec.Struct, kw_only=True):
    """A task's fields are the only settings that it gets, so -resume redoes it only when one changes."""

    participant: str | None = None
    challenge_id: str = ""

    def run(self) -> Outcome | None:
        raise NotImplementedError

    def status_after(self, fault: Exception) -> Status:
        return "interrupted"

    def challenge(self) -> Challenge:
        """The workflow links in, side by side, only the files that the task may read."""
        return Challenge(self.challenge_id, Path("challenge"), is_flat=True)


def write(name: str, document: object) -> None:
    """Through `json`, since msgspec's own encoder would turn NaN into null."""
    Path(name).write_text(json.dumps(msgspec.to_builtins(document)))


def read(path: Path, kind: type[T]) -> T:
    return msgspec.convert(json.loads(path.read_bytes()), kind)


def read_all(folder: str, kind: type[T]) -> list[T]:
    return [read(path, kind) for path in sorted(Path(folder).glob("*.json"))]


def perform(task: Task) -> None:
    """A fault with a reason is an outcome, so that it reaches the summary and stops no other entry."""
    # Nobody reads a task's own log, so its warnings travel with the outcome.
    logged = BufferingHandler(sys.maxsize)
    logging.getLogger("epic_bench").addHandler(logged)
    with called_from("workflow"):
        try:
            outcome = task.run() or Outcome()
        except (EpicBenchError, OSError) as fault:
            outcome = Outcome(status=task.status_after(fault), errors=[str(fault)], retry=True)
            task.participant = None if isinstance(fault, SiteError) else task.participant
    outcome.step = type(task).__name__
    outcome.participant, outcome.challenge_id = task.participant, task.challenge_id or None
    outcome.warnings += [each.getMessage() for each in logged.buffer if not hasattr(each, "is_passing")]
    write("outcome.json", outcome)
    versions = {"epic-bench": __version__, "python": platform.python_version()}
    versions |= {tool: each.version for tool in _TOOLS for each in distributions(name=tool)}
    Path("versions.yml").write_text(f"{outcome.step}: {json.dumps(versions)}\n")
