"""What is wrong or odd in a vector: the first case of each kind in full, the others counted."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError, worded

SHOWN_BYTES = 40


@dataclass(frozen=True)
class Fault:
    """An error could change the score. A warning cannot, but EPIC's upload is stricter than its scorer."""

    what: str
    remedy: str
    is_error: bool = True
    python_remedy: str = ""  # If the `remedy` names a flag.


@dataclass(frozen=True)
class Place:
    file: str
    number: int | None = None
    unit: str = "line"
    offset: int | None = None
    text: bytes | None = None


@dataclass
class FaultLog:
    """`locate` names the genomic position of an offset. The content of a `secret` file is never quoted."""

    locate: Callable[[int], str | None] = lambda offset: None
    secret: bool = False
    allows_minus_infinity: bool = False
    first: dict[Fault, Place] = field(default_factory=dict)
    counts: dict[Fault, int] = field(default_factory=dict)

    def add(self, fault: Fault, place: Place, count: int = 1) -> None:
        self.first.setdefault(fault, place)
        self.counts[fault] = self.counts.get(fault, 0) + count

    def is_allowed(self, values: Array) -> Array:
        return np.asarray(values < np.inf if self.allows_minus_infinity else np.isfinite(values))

    def count(self, *faults: Fault) -> int:
        return sum(self.counts.get(fault, 0) for fault in faults)

    @property
    def errors(self) -> list[str]:
        return [self._describe(fault) for fault in self.first if fault.is_error]

    @property
    def warnings(self) -> list[str]:
        return [self._describe(fault) for fault in self.first if not fault.is_error]

    def raise_errors(self) -> None:
        if errors := self.errors:
            raise InputError("\n".join(errors))

    def _describe(self, fault: Fault) -> str:
        place, count = self.first[fault], self.counts[fault]
        where, what = place.file, fault.what
        if not self.secret:
            if place.number is not None:
                where += f", {place.unit} {place.number}"
            if place.offset is not None and (locus := self.locate(place.offset)):
                where += f" ({locus})"
            if place.text:
                cut = "..." if len(place.text) > SHOWN_BYTES else ""
                what = f"found {place.text[:SHOWN_BYTES].decode(errors='replace')!r}{cut}, {what}"
            if count > 1:
                what += f" ({count} such {place.unit}s in all)"
        refusal = "" if fault.is_error else " It scores the same, but EPIC's upload would refuse it."
        return f"{where}: {what}.{refusal} {worded(fault.remedy, fault.python_remedy or fault.remedy)}"
