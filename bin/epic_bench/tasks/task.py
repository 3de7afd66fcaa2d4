"""The base class of tasks, the outcome that each task writes, and the code that runs a task.

Tasks and outcomes are JSON documents that exist only in Nextflow's work folder.
"""

import json
import logging
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from epic_bench import __version__
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import EpicBenchError, OutputError, called_from
from epic_bench.storage.inputs import CannotOpenError
from epic_bench.storage.outputs import writing

T = TypeVar("T")
Status = Literal["ok", "absent", "corrupted", "interrupted"]

# A task exits with this if it cannot even write its outcome. conf/tasks.config then stops the run.
EXIT_CANNOT_WRITE = 74

_RESUME_ADVICE = "This is no fault of an entry. Once it is mended, repeat the command with -resume."
_TOOLS = ("numpy", "scikit-learn", "onnxruntime", "onnxruntime-gpu", "matplotlib")


class SiteError(EpicBenchError):
    """A fault of the machine or of the reference data. It stops the run, and blames no entry."""


class Outcome(msgspec.Struct, omit_defaults=True):
    """How a task ended. Errors that belong to no `participant` stop the run."""

    # The name of the task's class, such as "Check".
    step: str = ""
    participant: str | None = None
    challenge_id: str | None = None
    # "absent": the entry has no file for the challenge. "corrupted": its file or model is invalid.
    # "interrupted": the task could not finish, and the entry is not known to be invalid.
    status: Status = "ok"
    errors: list[str] = []
    warnings: list[str] = []
    # Whether the task failed for a reason that may be temporary, so that -resume must run it again.
    retry: bool = False

    # From `Check`: the name and checksum of the file, and whether it is an ONNX model.
    source: dict[str, Any] = {}
    is_model: bool = False
    # With the status "absent": whether the entry holds a submission or model that matches no challenge.
    has_stray_file: bool = False
    # Whether a check found that an earlier run has an intact copy of the file.
    has_kept_copy: bool = False

    # From `Consolidate`: whether the run's only entry was refused, so that the run must end with status 1.
    is_refused: bool = False

    def with_challenge_id(self, messages: list[str]) -> list[str]:
        """The messages, each as "<challenge id>: <message>". They are unchanged if there is no challenge."""
        if not self.challenge_id:
            return list(messages)
        return [f"{self.challenge_id}: {message}" for message in messages]


class Task(msgspec.Struct, kw_only=True):
    """The base class of tasks. A subclass's fields are its settings, which it reads from `task.json`.

    -resume repeats a task when one of its fields or staged files changes.
    """

    participant: str | None = None
    challenge_id: str = ""

    def run(self) -> Outcome | None:
        """Does the work in the current folder, and returns the outcome. None means plain success."""
        raise NotImplementedError

    def status_after(self, fault: Exception) -> Status:
        """The status that the task's entry gets if `run` raises this fault."""
        return "interrupted"

    def challenge(self) -> Challenge:
        """The task's challenge, in the flat folder `challenge/`. Only the files for this task are staged."""
        return Challenge(self.challenge_id, Path("challenge"), is_flat=True)


def write(name: str, document: object) -> None:
    """Writes the document as JSON. msgspec's own encoder is not used, since it would turn NaN into null."""
    Path(name).write_text(json.dumps(msgspec.to_builtins(document)))


def read(path: Path, kind: type[T]) -> T:
    """The JSON document at the path, as an object of this type."""
    return msgspec.convert(json.loads(path.read_bytes()), kind)


def read_all(folder: str, kind: type[T]) -> list[T]:
    """The JSON documents in the folder, in the order of their names."""
    return [read(path, kind) for path in sorted(Path(folder).glob("*.json"))]


def staged_file(folder: str) -> Path:
    """The one file that Nextflow has staged in this folder, under whatever name it has outside."""
    (file,) = Path(folder).iterdir()
    return file


class _WarningList(logging.Handler):
    """Collects the text of logged warnings, except those marked `is_passing`, such as a notice of a retry."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "is_passing"):
            self.messages.append(record.getMessage())


@contextmanager
def catching_warnings() -> Iterator[list[str]]:
    """Yields a list that collects the warnings which the package logs within the `with` block.

    Nobody reads a task's own log, so its warnings travel with its outcome. If such blocks are nested, only
    the innermost block collects a warning.
    """
    logger = logging.getLogger("epic_bench")
    outer_handlers = logger.handlers
    caught = _WarningList()
    other_handlers = [handler for handler in outer_handlers if not isinstance(handler, _WarningList)]
    logger.handlers = [*other_handlers, caught]
    try:
        yield caught.messages
    finally:
        logger.handlers = outer_handlers


def perform(task: Task) -> None:
    """Runs the task, and writes `outcome.json` and `versions.yml`.

    Exits with `EXIT_CANNOT_WRITE` if those files cannot be written.
    """
    with called_from("workflow"), catching_warnings() as warnings:
        outcome = _outcome_of(task)
    outcome.step = type(task).__name__
    outcome.challenge_id = task.challenge_id or None
    outcome.warnings += warnings
    try:
        write("outcome.json", outcome)
        Path("versions.yml").write_text(f"{outcome.step}: {json.dumps(_versions())}\n")
    except OSError as fault:
        print(f"{Path.cwd()} cannot be written: {fault.strerror}. {_RESUME_ADVICE}", file=sys.stderr)
        sys.exit(EXIT_CANNOT_WRITE)


def _outcome_of(task: Task) -> Outcome:
    """Runs the task and returns its outcome. An `EpicBenchError` or `OSError` becomes a failed outcome.

    After a fault of the machine, the outcome names no participant, which stops the whole run. After any other
    fault it names the task's participant, if there is one, so that only that entry fails.
    """
    try:
        with writing(f"A file in the work folder {Path.cwd()}"):
            outcome = task.run() or Outcome()
    except (SiteError, OutputError, CannotOpenError) as fault:
        return Outcome(status="interrupted", errors=[str(fault), _RESUME_ADVICE], retry=True)
    except (EpicBenchError, OSError) as fault:
        outcome = Outcome(status=task.status_after(fault), errors=[str(fault)], retry=True)
    outcome.participant = task.participant
    return outcome


def _versions() -> dict[str, str]:
    """The versions of this package, of Python, and of each package in `_TOOLS` that is installed."""
    versions = {"epic-bench": __version__, "python": platform.python_version()}
    for tool in _TOOLS:
        for installed in distributions(name=tool):
            versions[tool] = installed.version
    return versions
