"""What lies at a path on the machine that launched the run.

A task sees only the files that are staged for it. So the workflow looks, in `helpers/host.nf`, and
passes on what it saw without judging it.
"""

from pathlib import Path, PurePath
from typing import Literal

import msgspec

NANOSECONDS_IN_A_MILLISECOND = 10**6


class HostPath(msgspec.Struct):
    """A path outside the task, and what lies there.

    `real` is the path with its links resolved. All later fields except `is_link` describe `real`.
    """

    path: str
    real: str
    # None if nothing is there.
    kind: Literal["file", "folder"] | None
    is_readable: bool
    is_writable: bool = False
    is_link: bool = False
    size: int = 0
    modified_ms: int = 0
    # The path's first character that is special in Nextflow's shell commands or mounts, such as `$`, or None.
    unsafe: str | None = None
    # For a folder: its files, except hidden ones, down to the depth that was asked for.
    files: "list[HostPath]" = []
    # For a file: `<real>.data` if that exists. An ONNX model keeps its external weights there.
    data_file: "HostPath | None" = None

    @property
    def name(self) -> str:
        return PurePath(self.path).name


class FileVersion(msgspec.Struct, frozen=True):
    """A file's size and modification time when the run began, before any task read the file."""

    size: int
    modified_ms: int

    @classmethod
    def from_host(cls, file: HostPath) -> "FileVersion":
        return cls(file.size, file.modified_ms)

    def matches(self, link: Path) -> bool:
        """Whether the target of the staged link still exists, and has this size and modification time."""
        try:
            status = link.stat()
        except FileNotFoundError:
            return False
        return self == FileVersion(status.st_size, status.st_mtime_ns // NANOSECONDS_IN_A_MILLISECOND)
