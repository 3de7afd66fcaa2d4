"""A genome at one byte per base, in a cache file that any number of processes can memory-map.

The cache is needed because gzip allows no random access. The file holds every contig's codes (indices in
ACGTN) end to end, and then a line of JSON with the contigs' lengths.
"""

import json
import mmap
import os
from pathlib import Path
from typing import Any, Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.genome import N, base_codes, read_contigs
from epic_bench.errors import InputError
from epic_bench.storage.outputs import replacing
from epic_bench.storage.streams import checksum

VERSION = 1
_NAME_DIGITS = 32


def default_cache() -> Path:
    """The folder `epic-bench` in the user's cache folder."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(user_cache, "epic-bench")


def _write_cache_file(genome: Path, path: Path) -> None:
    """Unpacks the FASTA file `genome` to `path`: all its codes, and then a line with the contigs' lengths."""
    lengths = {}
    with replacing(path) as unfinished, unfinished.open("wb") as file:
        for contig, letters in read_contigs(genome):
            lengths[contig] = len(letters)
            file.write(base_codes(letters, margin=0).data)
            # This may be a whole chromosome, which would otherwise stay in memory while the next is read.
            letters.clear()
        file.write(b"\n" + json.dumps(lengths).encode())


class MappedGenome:
    """The genome in the cache file at `path`. `lengths` has the length of each contig."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            # The last newline follows the codes, so its index is the number of bases.
            bases = content.rfind(b"\n")
            if bases < 0:
                raise ValueError("the line with the lengths is missing")
            self.lengths: dict[str, int] = json.loads(content[bases + 1 :])
        except ValueError as fault:
            raise InputError(f"{path} is damaged. Delete it, and it will be made again.") from fault
        self._codes = np.frombuffer(content, np.uint8, bases)
        self._origins: dict[str, int] = {}
        origin = 0
        for contig, length in self.lengths.items():
            self._origins[contig] = origin
            origin += length

    @classmethod
    def of(cls, genome: Path, cache: Path) -> Self:
        """The mapped genome of the FASTA file `genome`, unpacked into the folder `cache` on first use.

        The cache file is named after the FASTA file's checksum, so a copy of the genome shares the cache file
        and an edited genome gets a new one.
        """
        if not genome.is_file():
            raise InputError(f"{genome} is missing, and a network needs the sequence.")
        path = cache.absolute() / f"genome-{checksum(genome)[:_NAME_DIGITS]}.v{VERSION}"
        if not path.exists():
            try:
                _write_cache_file(genome, path)
            except OSError as fault:
                raise InputError(
                    f"The genome cannot be unpacked in {cache}: {fault} Name another folder as `cache`."
                ) from fault
        return cls(path)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles only the path, so that a worker process maps the file for itself."""
        return type(self), (self.path,)

    def codes(self, contig: str, start: int, stop: int) -> Array:
        """A new array of the codes from `start` up to `stop`, with N past the contig's ends."""
        codes = np.full(stop - start, N, np.uint8)
        first = max(start, 0)
        last = min(stop, self.lengths[contig])
        if first < last:
            origin = self._origins[contig]
            codes[first - start : last - start] = self._codes[origin + first : origin + last]
        return codes
