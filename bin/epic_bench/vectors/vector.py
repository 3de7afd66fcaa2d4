"""One value per position, from whichever kind of file or array holds them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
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
from epic_bench.vectors.wig_pair import CheckSection, read_wig

Source = str | os.PathLike[str] | ArrayLike
Kind = Literal["txt", "wig", "bin", "npy", "array"]

SPARE_LINES = 1000  # A vector that is too long is read this far past `Length.most_worth_counting`.

_KIND_BY_ENDING: dict[str, Kind] = {".wig": "wig", ".bin": "bin", ".npy": "npy"}


@dataclass(frozen=True)
class Length:
    """How many `values` a vector must have, and the `source` that says so.

    `of_other_challenges` maps the ids of other challenges to their lengths, so that a message can say which
    challenge a file of the wrong length would fit.
    """

    values: int
    source: str = "the template"
    of_other_challenges: Mapping[str, int] = field(default_factory=dict)

    @property
    def most_worth_counting(self) -> int:
        """The longest wrong length that points to a cause: double, or another challenge's."""
        return max([2 * self.values, *self.of_other_challenges.values()])

    def fault(self, found: int, is_all: bool = True) -> Fault:
        """The fault of a vector with `found` values.

        `is_all` is false if reading stopped early, and the message then says "more than" instead of `found`.
        """
        count = str(found) if is_all else f"more than {self.most_worth_counting}"
        return Fault(f"it has {count} values, but {self.source} has {self.values}", self._likely_cause(found))

    def _likely_cause(self, found: int) -> str:
        """What a wrong number of values points to, as advice."""
        fitting = [name for name, length in self.of_other_challenges.items() if length == found]
        if fitting:
            return f"That is exactly the length of {' and of '.join(fitting)}: were the files mixed up?"
        if found == 0:
            return "The file is empty."
        if found == self.values - 1:
            return "That is one too few: was the first value taken for a header, or the last cut off?"
        if found == self.values + 1:
            return "That is one too many: is there a header, or an extra last value?"
        if 2 * found == self.values:
            return "That is half: is one strand missing? The plus strand comes first, then the minus."
        if found == 2 * self.values:
            return "That is double: each position is written twice, or two files were joined."
        return (
            "Write one value per position. Is it for this assembly's test part, and not for a held-out one?"
        )


@dataclass(frozen=True)
class Vector:
    """A file or an array of one value per position that has not been read yet. Messages call it `name`.

    `dtype` is the type of a `.bin` file's values. With `expect_gzip`, a text file that is not gzipped gets a
    warning.
    """

    name: str
    kind: Kind
    source: str | Path | Array
    dtype: str = "float"
    expect_gzip: bool = False

    @classmethod
    def of(cls, source: Source, *, role: str = "the array", dtype: str = "float") -> Self:
        """The vector of a path or an array. Messages call an array `role`. `dtype` is for `.bin` files.

        As in EPIC's scorer, a file's ending chooses its format, and any unknown ending means text.
        """
        if not isinstance(source, str | os.PathLike):
            return cls(role, "array", as_array(source, role))
        path = os.path.expanduser(source)  # noqa: PTH111 (a Path would take ./- for standard input)
        ending = path.lower().removesuffix(".gz")[-len(".txt") :]
        return cls(display_name(path), _KIND_BY_ENDING.get(ending, "txt"), path, dtype)

    @property
    def is_text(self) -> bool:
        return self.kind in ("txt", "wig")

    @property
    def is_stdin(self) -> bool:
        return isinstance(self.source, str) and self.source in STDIN_NAMES

    def chunks(
        self, fault_log: FaultLog, length: Length | None = None, check_section: CheckSection | None = None
    ) -> Iterator[Chunk]:
        """Yields the vector in chunks, and checks that it has `length`, or with None that it is not empty.

        A chunk that ends past `length` is not yielded. `check_section` is called for each `fixedStep` line of
        a WIG pair. At the end, all errors in `fault_log` are raised together, including any that the caller
        logged between chunks.
        """
        whole_file = Place(self.name)
        found = 0
        for chunk in self._read(fault_log, check_section):
            found = chunk.start + chunk.size
            if length is None or found <= length.values:
                yield chunk
            elif found > length.most_worth_counting + SPARE_LINES:
                fault_log.add(length.fault(found, is_all=False), whole_file)
                fault_log.raise_errors()
        if length is None and found == 0:
            fault_log.add(Fault("it is empty", "Write one value per position."), whole_file)
        if length is not None and not _count_is_explained(found, length.values, fault_log):
            fault_log.add(length.fault(found), whole_file)
        fault_log.raise_errors()

    def _read(self, fault_log: FaultLog, check_section: CheckSection | None) -> Iterator[Chunk]:
        """The chunks, from the reader for this kind of vector."""
        source = self.source
        if isinstance(source, np.ndarray):
            return read_array(in_memory(source), self.name, fault_log)
        if self.kind == "npy":
            from epic_bench.vectors.numpy_files import open_npy

            return read_array(open_npy(source), self.name, fault_log)
        if self.kind == "bin":
            return read_bin(source, self.name, self.dtype, fault_log)
        if self.kind == "wig":
            return read_wig(source, fault_log, check_section)
        return read_text(source, self.name, fault_log, self.expect_gzip)


def _count_is_explained(found: int, expected: int, fault_log: FaultLog) -> bool:
    """Whether `found` is the `expected` count, allowing for lines that have an error of their own."""
    # An unreadable line was counted, but may be an extra line. A header was not counted, but may be a garbled
    # first value.
    fewest = found - fault_log.count(*UNREADABLE)
    most = found + fault_log.count(HEADER)
    return fewest <= expected <= most
