"""Vectors saved in each format and spelling, without the package's own writers."""

import gzip
import resource
from contextlib import contextmanager

import numpy as np

from epic_bench.storage import streams
from epic_bench.vectors import binary, text

# Each gives back the very float that was written, if that has five decimals at most.
SPELLINGS = {
    "fixed": "{:.5f}".format,
    "trimmed": lambda value: f"{value:.5f}".rstrip("0").rstrip("."),
    "repr": repr,
    "savetxt": "{:.18e}".format,
    "padded": "  {!r}\t".format,
    "cell": '"{!r}",'.format,
    "signed": "{:+.6f}".format,
}


def lines(values, spell=repr, end="\n"):
    """The values as text, one on each line."""
    return "".join(spell(value) + end for value in np.asarray(values, float).tolist()).encode()


def write(path, content):
    """Writes the bytes, gzipped if the name ends in .gz, and returns the path."""
    path.write_bytes(gzip.compress(content, 1) if path.suffix == ".gz" else content)
    return path


def bin_bytes(values, dtype="<f8"):
    return len(values).to_bytes(8, "little") + np.asarray(values, dtype).tobytes()


def save(path, values, spell=repr, end="\n", dtype="<f8"):
    """Saves the values in the format that the name asks for, and returns the path."""
    if ".npy" in path.suffixes:
        np.save(path, values)
    elif ".bin" in path.suffixes:
        write(path, bin_bytes(values, dtype))
    elif ".wig" in path.suffixes:
        for strand, own in zip(("plus", "minus"), np.array_split(values, 2), strict=True):
            head = f"fixedStep chrom=chr1 start=1 step=1{end}".encode()
            rows = b"".join(head + lines(row, spell, end) for row in np.array_split(own, 3))
            write(path.with_name(path.name.replace(".wig", f".{strand}.wig")), rows)
    else:
        write(path, lines(values, spell, end))
    return path


@contextmanager
def room_for(size):
    """No file can grow past `size` bytes, as on a full disk."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))


def use_small_chunks(monkeypatch, size):
    """Makes the readers take `size` bytes or values at a time, so that a small file has many chunks."""
    monkeypatch.setattr(text, "BLOCK_BYTES", size)
    monkeypatch.setattr(streams, "READ_BYTES", 3 * size + 1)
    monkeypatch.setattr(binary, "CHUNK_VALUES", size)
