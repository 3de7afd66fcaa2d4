"""The faults that are found while a vector is read. Each kind's first case is kept, and the rest counted."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError, worded

SHOWN_BYTES = 40


@dataclass(frozen=True)
class Fault:
    """One kind of fault in a vector: `what` is wrong, and the `remedy` for it.

    A fault that `is_error` could change the score. Any other is a warning: it cannot change the score, but
    EPIC's upload would refuse the file.
    """

    what: str
    remedy: str
    is_error: bool = True
    python_remedy: str = ""  # For callers from Python, if the `remedy` names a command's option.


@dataclass(frozen=True)
class Place:
    """Where a fault is in a `file`, and the `text` that stands there.

    `number` counts from 1, in the `unit` "line" or "value". `offset` is the value's 0-based index in the
    vector. All but `file` may be unknown, as for a fault of the whole file.
    """

    file: str
    number: int | None = None
    unit: str = "line"
    offset: int | None = None
    text: bytes | None = None


@dataclass
class FaultLog:
    """The faults found so far in one reading of a vector.

    `first` has the place of each fault's first case, and `counts` its number of cases. `locate` names the
    genomic position of an offset, or returns None. With `secret`, messages give neither the file's content
    nor a place in it.
    """

    locate: Callable[[int], str | None] = lambda offset: None
    secret: bool = False
    allows_minus_infinity: bool = False
    first: dict[Fault, Place] = field(default_factory=dict)
    counts: dict[Fault, int] = field(default_factory=dict)

    def add(self, fault: Fault, place: Place, count: int = 1) -> None:
        """Records `count` more cases of a fault. Only the place of its first case is kept."""
        self.first.setdefault(fault, place)
        self.counts[fault] = self.counts.get(fault, 0) + count

    def is_allowed(self, values: Array) -> Array:
        """Which values are finite. With `allows_minus_infinity`, minus infinity passes too."""
        if self.allows_minus_infinity:
            return np.asarray(values < np.inf)
        return np.asarray(np.isfinite(values))

    def count(self, *faults: Fault) -> int:
        """How many cases of these faults were found, in all."""
        return sum(self.counts.get(fault, 0) for fault in faults)

    @property
    def errors(self) -> list[str]:
        """A message for each kind of fault that could change the score."""
        return [self._describe(fault) for fault in self.first if fault.is_error]

    @property
    def warnings(self) -> list[str]:
        """A message for each kind of fault that leaves the score alone, but that EPIC's upload refuses."""
        return [self._describe(fault) for fault in self.first if not fault.is_error]

    def raise_errors(self) -> None:
        """Raises one `InputError` with a line for each kind of error, if there is any."""
        errors = self.errors
        if errors:
            raise InputError("\n".join(errors))

    def _describe(self, fault: Fault) -> str:
        """The message for a fault: where it first is, what it is, and the remedy."""
        if self.secret:
            problem = f"{self.first[fault].file}: {fault.what}."
        else:
            problem = f"{self._where(self.first[fault])}: {self._what(fault)}."
        if not fault.is_error:
            problem += " It scores the same, but EPIC's upload would refuse it."
        remedy = worded(command=fault.remedy, python=fault.python_remedy or fault.remedy)
        return f"{problem} {remedy}"

    def _where(self, place: Place) -> str:
        """The place as text for a message, such as `a.txt, line 7 (chr1:7:+, 1-based)`."""
        where = place.file
        if place.number is not None:
            where += f", {place.unit} {place.number}"
        site = None if place.offset is None else self.locate(place.offset)
        if site:
            where += f" ({site})"
        return where

    def _what(self, fault: Fault) -> str:
        """The fault as text for a message, such as `found '0,5', a decimal comma (3 such lines in all)`."""
        place = self.first[fault]
        what = fault.what
        if place.text:
            shown = place.text[:SHOWN_BYTES].decode(errors="replace")
            cut = "..." if len(place.text) > SHOWN_BYTES else ""
            what = f"found {shown!r}{cut}, {what}"
        if self.counts[fault] > 1:
            what += f" ({self.counts[fault]} such {place.unit}s in all)"
        return what
