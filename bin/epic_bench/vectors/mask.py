"""`Mask`, a boolean for each position of a vector, packed as one bit. An offset is a position's index."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.vectors.chunk import Chunk
from epic_bench.vectors.faults import Fault, FaultLog
from epic_bench.vectors.vector import Length, Vector

NOT_A_MASK = Fault("which is neither 0 nor 1", "A mask has 1 for the positions to score, and 0 for the rest.")


def _bytes_for(bits: int) -> int:
    """The number of bytes that hold this many bits."""
    return (bits + 7) // 8


@dataclass(frozen=True)
class Mask:
    """Which positions are selected. Each byte of `bits` holds eight, with the first in its lowest bit."""

    bits: NDArray[np.uint8]

    @classmethod
    def everything(cls, length: int) -> Self:
        """The mask that selects all of `length` positions. It takes no memory."""
        return cls(np.broadcast_to(np.uint8(0xFF), _bytes_for(length)))

    def inverted(self) -> Self:
        """The mask that selects exactly the positions that this one does not."""
        return type(self)(~self.bits)

    def between(self, start: int, stop: int) -> NDArray[np.bool_]:
        """Whether each offset from `start` up to `stop` is selected."""
        first_byte, first_bit = divmod(start, 8)
        unpacked = np.unpackbits(self.bits[first_byte : _bytes_for(stop)], bitorder="little")
        return unpacked[first_bit : first_bit + stop - start].view(bool)

    def at(self, offsets: Array) -> NDArray[np.bool_]:
        """Whether each of these offsets is selected."""
        # An offset's byte is `offset // 8`, and its bit is `offset % 8`.
        their_bytes = self.bits[offsets >> 3]
        bit_numbers = (offsets & 7).astype(np.uint8)
        return np.asarray((their_bytes >> bit_numbers) & 1, bool)


def _set_bits(bits: NDArray[np.uint8], chunk: Chunk) -> None:
    """Sets the bit in `bits` of each position at which the chunk's value is not zero."""
    # The chunk may start inside a byte that the previous chunk has begun, hence the padding and the OR.
    first_byte, first_bit = divmod(chunk.start, 8)
    padded = np.zeros(first_bit + chunk.size, bool)
    selected = padded[first_bit:]
    if chunk.at is None:
        selected[:] = chunk.data != 0
    else:
        selected[:] = chunk.fill != 0
        selected[chunk.at] = chunk.data != 0
    packed = np.packbits(padded, bitorder="little")
    bits[first_byte : first_byte + len(packed)] |= packed


def read_mask(vector: Vector, length: Length) -> Mask:
    """The mask that a vector of zeros and ones stands for. Any other value is an error."""
    fault_log = FaultLog()
    bits = np.zeros(_bytes_for(length.values), np.uint8)
    for chunk in vector.chunks(fault_log, length):
        one = TOP_LEVEL if chunk.are_levels else 1
        if np.any((chunk.data != 0) & (chunk.data != one)):
            chunk.report(fault_log, NOT_A_MASK, np.flatnonzero(~np.isin(chunk.values(), (0, 1))))
        _set_bits(bits, chunk)
    return Mask(bits)
