"""bigWig through `pybigtools`, which panics on damage and hides every fault of its writing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epic_bench.errors import InputError, OutputError
from epic_bench.formats.streams import open_bytes
from epic_bench.formats.tables import RECORD, Rows
from epic_bench.scoring.tally import Array

BATCH_ROWS = 200_000
MAGIC = (bytes.fromhex("26fc8f88"), bytes.fromhex("888ffc26"))


class Runs(NamedTuple):
    """Rows on one contig, 0-based and half-open."""

    contig: str
    starts: Array
    ends: Array
    values: Array


def is_bigwig(path: Path) -> bool:
    # A look into a pipe would take its first rows away.
    if not path.is_file():
        return False
    with open_bytes(path) as stream:
        return stream.read(4) in MAGIC


@contextmanager
def _failing_as(error: Exception) -> Iterator[None]:
    """The library's Rust prints a trace to standard error when it panics, and raises no `Exception`."""
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as fault:
        raise error from fault
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)


def read_bigwig(path: Path, lengths: dict[str, int]) -> Iterator[Rows]:
    """Fills in the `lengths` that the file states."""
    import pybigtools

    damaged = InputError(f"{path}: the bigWig is damaged, cut short or gzipped. Write or copy it again.")

    def batches() -> Iterator[Rows]:
        with pybigtools.open(file) as bigwig:
            lengths.update(bigwig.chroms())
            for contig in lengths:
                records = ((0, *record) for record in bigwig.records(contig))
                while len(batch := np.fromiter(islice(records, BATCH_ROWS), RECORD)):
                    yield Rows([contig], np.zeros(len(batch), int), np.full(len(batch), "."), batch)

    with path.open("rb") as file:
        # The guard holds only while a batch is read, so that the caller's messages still show.
        yield from iter(partial(_failing_as(damaged)(next), batches(), None), None)


def _read_back(path: Path, bases: int) -> None:
    """The zoom levels pass through TMPDIR, and may be lost from a file that ends as it should."""
    import pybigtools

    with path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        is_whole = file.read() in MAGIC
        file.seek(0)
        bigwig = pybigtools.open(file)
        for contig in bigwig.chroms():
            (covered,) = bigwig.values(contig, bins=1, summary="bases_covered", exact=True, fillna=0)
            bases -= covered
            for level in bigwig.zooms() if covered else ():
                is_whole &= sum(1 for _ in bigwig.zoom_records(level, contig)) > 0
    if bases or not is_whole:
        raise EOFError(path)


def write_bigwig(path: Path, lengths: dict[str, int], batches: Iterable[Runs], name: Path) -> None:
    """The rows are sorted by contig name and position. Messages call the file `name`."""
    import pybigtools

    faults: list[BaseException] = []
    given = 0

    def watched() -> Iterator[tuple[str, int, int, float] | None]:
        nonlocal given
        try:
            yield None
            for contig, starts, ends, values in batches:
                given += int(np.sum(ends - starts))
                yield from zip(repeat(contig), starts.tolist(), ends.tolist(), values.tolist())
            if not given:  # The library cannot write a file without rows.
                given = 1
                yield next(iter(lengths)), 0, 1, 0.0
        except GeneratorExit:
            raise
        except BaseException as fault:
            faults.append(fault)

    rows = watched()
    next(rows)  # From here on, a signal finds it inside its `try`.
    cut = OutputError(f"{name} could not be written whole. Is its disk full, or that of TMPDIR?")
    try:
        with _failing_as(cut):
            pybigtools.open(str(path), "w").write(lengths, rows)
    finally:
        if faults:
            raise faults[0]
    with _failing_as(cut):
        _read_back(path, given)
