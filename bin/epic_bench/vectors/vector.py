"""One value per position, from whichever kind of file or array holds them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from epic_bench.array_types import Array
from epic_bench.storage.streams import STDIN_NAMES, display_name
from epic_bench.vectors.binary import as_array, read_array, read_bin
from epic_bench.vectors.chunk import Chunk
from epic_bench.vectors.faults import Fault, FaultLog, Place
from epic_bench.vectors.lazy_array import in_memory
from epic_bench.vectors.spelling import HEADER, UNREADABLE
from epic_bench.vectors.text import read_text
from epic_bench.vectors.wig_pair import read_wig

Source = str | os.PathLike[str] | ArrayLike
Kind = Literal["txt", "wig", "bin", "npy", "array"]

SPARE_LINES = 1000  # Reading stops this far past twice the expected length.


@dataclass(frozen=True)
class Length:
    """How many values there must be, and who says so."""

    values: int
    source: str = "the template"

    def fault(self, found: int, is_all: bool = True) -> Fault:
        hints = {
            2 * self.values: "That is double: each position is written twice, or two files were joined.",
            self.values
            / 2: "That is half: is one strand missing? The plus strand comes first, then the minus.",
            self.values + 1: "That is one too many: is there a header, or an extra last value?",
            self.values
            - 1: "That is one too few: was the first value taken for a header, or the last cut off?",
            0: "The file is empty.",
        }
        hint = hints.get(
            found,
            "Write one value per position. Is it for this assembly's test part, and not for a held-out one?",
        )
        count = str(found) if is_all else f"more than {2 * self.values}"
        return Fault(f"it has {count} values, but {self.source} has {self.values}", hint)


@dataclass(frozen=True)
class Vector:
    name: str
    kind: Kind
    source: str | Path | Array
    dtype: str = "float"
    expect_gzip: bool = False

    @classmethod
    def of(cls, source: Source, *, role: str = "the array", dtype: str = "float") -> Self:
        """A file's name chooses its format, and any unknown ending is text. `dtype` is for `.bin` files."""
        if not isinstance(source, str | os.PathLike):
            return cls(role, "array", as_array(source, role))
        path = os.path.expanduser(source)  # noqa: PTH111 (a Path would take ./- for standard input)
        kinds: dict[str, Kind] = {".wig": "wig", ".bin": "bin", ".npy": "npy"}
        ending = path.lower().removesuffix(".gz")[-4:]
        return cls(display_name(path), kinds.get(ending, "txt"), path, dtype)

    @property
    def is_text(self) -> bool:
        return self.kind in ("txt", "wig")

    @property
    def is_stdin(self) -> bool:
        return isinstance(self.source, str) and self.source in STDIN_NAMES

    def chunks(self, fault_log: FaultLog, length: Length | None = None) -> Iterator[Chunk]:
        """Nothing past `length` is given. Errors are raised at the end, those that the caller added too."""
        end = 0
        for chunk in self._read(fault_log):
            end = chunk.start + chunk.size
            if length is None or end <= length.values:
                yield chunk
            elif end > 2 * length.values + SPARE_LINES:
                fault_log.add(length.fault(end, is_all=False), Place(self.name))
                fault_log.raise_errors()
        if length is None:
            if end == 0:
                fault_log.add(Fault("it is empty", "Write one value per position."), Place(self.name))
        elif not self._count_is_explained(end, length.values, fault_log):
            fault_log.add(length.fault(end), Place(self.name))
        fault_log.raise_errors()

    @staticmethod
    def _count_is_explained(found: int, expected: int, fault_log: FaultLog) -> bool:
        """A line that is no number is an error of its own, and may or may not stand in for a value."""
        return found - fault_log.count(*UNREADABLE) <= expected <= found + fault_log.count(HEADER)

    def _read(self, fault_log: FaultLog) -> Iterator[Chunk]:
        source = self.source
        if isinstance(source, np.ndarray):
            return read_array(in_memory(source), self.name, fault_log)
        if self.kind == "npy":
            from epic_bench.vectors.numpy_files import open_npy

            return read_array(open_npy(source), self.name, fault_log)
        if self.kind == "bin":
            return read_bin(source, self.name, self.dtype, fault_log)
        if self.kind == "wig":
            return read_wig(source, fault_log)
        return read_text(source, self.name, fault_log, self.expect_gzip)
