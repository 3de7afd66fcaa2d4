"""A yes or no for each position, held as one bit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.vectors.faults import Fault, FaultLog
from epic_bench.vectors.vector import Length, Vector

NOT_A_MASK = Fault("which is neither 0 nor 1", "A mask has 1 for the positions to score, and 0 for the rest.")


@dataclass(frozen=True)
class Mask:
    bits: NDArray[np.uint8]

    @classmethod
    def everything(cls, length: int) -> Self:
        return cls(np.broadcast_to(np.uint8(0xFF), (length + 7) // 8))

    def inverted(self) -> Self:
        return type(self)(~self.bits)

    def between(self, start: int, stop: int) -> NDArray[np.bool_]:
        bits = np.unpackbits(self.bits[start // 8 : (stop + 7) // 8], bitorder="little")
        return bits[start % 8 :][: stop - start].view(bool)

    def at(self, offsets: Array) -> NDArray[np.bool_]:
        return np.asarray(self.bits[offsets >> 3] >> (offsets & 7).astype(np.uint8) & 1, bool)


def read_mask(vector: Vector, length: Length) -> Mask:
    fault_log = FaultLog()
    bits = np.zeros((length.values + 7) // 8, np.uint8)
    for chunk in vector.chunks(fault_log, length):
        one = TOP_LEVEL if chunk.are_levels else 1
        if np.any((chunk.data != 0) & (chunk.data != one)):
            chunk.report(fault_log, NOT_A_MASK, np.flatnonzero(~np.isin(chunk.values(), (0, 1))))
        # The chunk may start inside a byte, which it then shares with the one before.
        padded = np.zeros(chunk.start % 8 + chunk.size, bool)
        selected = padded[chunk.start % 8 :]
        selected[:] = chunk.fill
        selected[slice(None) if chunk.at is None else chunk.at] = chunk.data != 0
        packed = np.packbits(padded, bitorder="little")
        bits[chunk.start // 8 :][: len(packed)] |= packed
    return Mask(bits)
