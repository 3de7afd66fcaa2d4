"""What lies at a path on the machine that launched the run.

A task sees only the files that are staged for it. So the workflow looks, in `helpers/host.nf`, and
passes on what it saw without judging it.
"""

from pathlib import Path, PurePath
from typing import Literal

import msgspec

NANOSECONDS_IN_A_MILLISECOND = 10**6


class HostPath(msgspec.Struct):
    """A path outside the task. All but `is_link` is said of what its links lead to, which is `real`."""

    path: str
    real: str
    # None if nothing is there.
    kind: Literal["file", "folder"] | None
    is_readable: bool
    is_writable: bool = False
    is_link: bool = False
    size: int = 0
    modified_ms: int = 0
    # A character of the path that would not stay text in Nextflow's commands.
    unsafe: str | None = None
    # Of a folder: the visible files in it, down to the depth that was asked for.
    files: "list[HostPath]" = []
    # Of a file: the one beside it whose name goes on with `.data`, as the weights of an ONNX model do.
    data_file: "HostPath | None" = None

    @property
    def name(self) -> str:
        return PurePath(self.path).name


class FileVersion(msgspec.Struct, frozen=True):
    """The size and time that a file had when the run looked at it, and so before any task read it."""

    size: int
    modified_ms: int

    @classmethod
    def seen(cls, file: HostPath) -> "FileVersion":
        return cls(file.size, file.modified_ms)

    def is_that_of(self, link: Path) -> bool:
        """Whether the staged link still leads to this version of the file."""
        try:
            status = link.stat()
        except FileNotFoundError:
            return False
        return self == FileVersion(status.st_size, status.st_mtime_ns // NANOSECONDS_IN_A_MILLISECOND)
