"""A genome at a byte a base, in a cache file that any number of processes map. Gzip cannot be read at random.

The file holds every contig's codes end to end, and then a line of JSON with the contigs' lengths.
"""

import json
import mmap
import os
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.genome import N, base_codes, read_contigs
from epic_bench.errors import InputError
from epic_bench.storage.streams import checksum, replacing

VERSION = 1


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "epic-bench")


def _write(genome: Path, path: Path) -> None:
    lengths = {}
    with replacing(path) as unfinished, unfinished.open("wb") as file:
        for contig, letters in read_contigs(genome):
            lengths[contig] = file.write(base_codes(letters, 0).data)
            letters.clear()  # or it would be held while the next contig is read
        file.write(b"\n" + json.dumps(lengths).encode())


class MappedGenome:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            size = content.rfind(b"\n")
            self.lengths: dict[str, int] = json.loads(content[size + 1 :] if size >= 0 else b"")
        except ValueError as fault:
            raise InputError(f"{path} is damaged. Delete it, and it will be made again.") from fault
        self._codes = np.frombuffer(content, np.uint8, size)
        self._starts = dict(zip(self.lengths, accumulate(self.lengths.values(), initial=0), strict=False))

    @classmethod
    def of(cls, genome: Path, cache: Path) -> Self:
        """The cache file is named by the genome's content, so a copy shares it and an edit does not."""
        if not genome.is_file():
            raise InputError(f"{genome} is missing, and a network needs the sequence.")
        if not (path := cache.absolute() / f"genome-{checksum(genome)[:32]}.v{VERSION}").exists():
            try:
                _write(genome, path)
            except OSError as fault:
                raise InputError(
                    f"The genome cannot be unpacked in {cache}: {fault} Name another folder as `cache`."
                ) from fault
        return cls(path)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process maps the file for itself."""
        return type(self), (self.path,)

    def codes(self, contig: str, start: int, stop: int) -> Array:
        """A copy, with N past the contig's ends."""
        codes = np.full(stop - start, N, np.uint8)
        first, last, origin = max(start, 0), min(stop, self.lengths[contig]), self._starts[contig]
        if first < last:
            codes[first - start : last - start] = self._codes[origin + first : origin + last]
        return codes
