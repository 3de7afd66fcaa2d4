"""What every task is given, and what it leaves. These documents live in Nextflow's work folder only."""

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
from epic_bench.storage.streams import writing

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

    step: str = ""
    participant: str | None = None
    challenge_id: str | None = None
    status: Status = "ok"
    errors: list[str] = []
    warnings: list[str] = []
    # Whether the task failed for a reason that may pass, so that -resume must run it again.
    retry: bool = False

    # From a check: the name and checksum of the file, and whether it is an ONNX model.
    source: dict[str, Any] = {}
    is_model: bool = False
    # With the status "absent": whether the entry holds a submission or model that no challenge takes.
    has_stray_file: bool = False

    # From consolidation: whether the run must fail once its results are published, as its entry was refused.
    is_refused: bool = False

    def placed(self, messages: list[str]) -> list[str]:
        """The messages, each after the id of this task's challenge, if it has one."""
        if not self.challenge_id:
            return list(messages)
        return [f"{self.challenge_id}: {message}" for message in messages]


class Task(msgspec.Struct, kw_only=True):
    """A task's fields are the only settings that it gets, so -resume redoes it only when one changes."""

    participant: str | None = None
    challenge_id: str = ""

    def run(self) -> Outcome | None:
        """Does the work in the current folder. None stands for an outcome with nothing to say."""
        raise NotImplementedError

    def status_after(self, fault: Exception) -> Status:
        """The status that the task's entry gets if `run` raises this fault."""
        return "interrupted"

    def challenge(self) -> Challenge:
        """The task's challenge. The workflow links in, side by side, only the files that it may read."""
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
    """Keeps the text of each logged warning, but for those about a passing state, such as a retry."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "is_passing"):
            self.messages.append(record.getMessage())


@contextmanager
def catching_warnings() -> Iterator[list[str]]:
    """A list that fills with the warnings which the package logs within the block.

    Nobody reads a task's own log, so its warnings travel with its outcome. Of two such blocks, one within
    the other, only the inner one gets a warning.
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
    """Runs the task, and writes `outcome.json` and `versions.yml`."""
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
    """Runs the task. A fault with a reason becomes its outcome, so that the reason reaches the user.

    A fault of the machine names no participant, which stops the run. Any other stops only its own entry.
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
    """The versions of this package, of Python, and of those of its tools that are installed."""
    versions = {"epic-bench": __version__, "python": platform.python_version()}
    for tool in _TOOLS:
        for installed in distributions(name=tool):
            versions[tool] = installed.version
    return versions
