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
    return "".join(spell(value) + end for value in np.asarray(values, float).tolist()).encode()


def write(path, content):
    path.write_bytes(gzip.compress(content, 1) if path.suffix == ".gz" else content)
    return path


def bin_bytes(values, dtype="<f8"):
    return len(values).to_bytes(8, "little") + np.asarray(values, dtype).tobytes()


def save(path, values, spell=repr, end="\n", dtype="<f8"):
    """In the format that the name asks for."""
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
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def use_small_chunks(monkeypatch, size):
    """So that a small file crosses many boundaries."""
    monkeypatch.setattr(text, "BLOCK_BYTES", size)
    monkeypatch.setattr(streams, "READ_BYTES", 3 * size + 1)
    monkeypatch.setattr(binary, "CHUNK_VALUES", size)
