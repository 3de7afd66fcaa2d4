"""Skipping runs of zeros changes no count and no message."""

import numpy as np
import pytest

from epic_bench.errors import InputError
from epic_bench.storage import streams
from epic_bench.vectors import sparse_counts
from epic_bench.vectors.counts import read_counts
from epic_bench.vectors.mask import Mask
from epic_bench.vectors.vector import Length, Vector
from saved import write

SIZE = 6000


def made_up(seed):
    """Zeros in runs of any length, runs of equal counts, and counts that end or start like a zero."""
    rng = np.random.default_rng(seed)
    values = rng.choice([0, 0, 0, 0, 1, 2, 10, 100_000_000_000, 0.5, 10.05], SIZE)
    return np.repeat(values, rng.choice([1, 1, 2, 5, 12, 13, 90], SIZE))[:SIZE]


def text_of(counts, spelling="{:.12g}"):
    return "".join(f"{spelling.format(count)}\n" for count in counts.tolist()).encode()


@pytest.mark.parametrize("spelling", ["{:.12g}", "{!r}"])
@pytest.mark.parametrize("read_bytes", [61, 1000, 1 << 21])
def test_a_clean_file_is_read_the_quick_way(tmp_path, monkeypatch, spelling, read_bytes):
    monkeypatch.setattr(streams, "READ_BYTES", read_bytes)
    monkeypatch.delattr(sparse_counts, "read_counts")
    counts, is_kept = made_up(read_bytes), np.arange(SIZE) % 700 < 500
    write(file := tmp_path / "counts.txt.gz", text_of(counts, spelling))
    found = sparse_counts.read_secret_counts(file, SIZE, Mask(np.packbits(is_kept, bitorder="little")))
    assert found.offsets.tolist() == np.flatnonzero(counts * is_kept).tolist()
    assert found.values.tolist() == counts[found.offsets].tolist()


CLEAN = text_of(made_up(0))
ZEROS = b"0\n" * 50


@pytest.mark.parametrize(
    "text", [CLEAN[:-1], CLEAN + b"\n", b"\xef\xbb\xbf" + CLEAN, CLEAN.replace(b"\n", b"\r\n")], ids=len
)
def test_a_file_as_saved_gives_the_same_counts(tmp_path, text):
    write(file := tmp_path / "counts.txt.gz", text)
    found = sparse_counts.read_secret_counts(file, SIZE, None)
    assert dict(zip(found.offsets, found.values, strict=True)) == {
        i: c for i, c in enumerate(made_up(0)) if c
    }


@pytest.mark.parametrize(
    "text",
    [
        b"",
        CLEAN + ZEROS,
        ZEROS,
        *(ZEROS + bad + ZEROS * 118 + ZEROS[2:] for bad in (b"\n", b"-3\n", b"1.2.3\n")),
    ],
    ids=len,
)
def test_a_faulty_file_gets_the_usual_message(tmp_path, text):
    write(file := tmp_path / "counts.txt.gz", text)
    with pytest.raises(InputError) as usual:
        read_counts(Vector.of(file), Length(SIZE), secret=True)
    with pytest.raises(InputError) as quick:
        sparse_counts.read_secret_counts(file, SIZE, None)
    assert str(quick.value) == str(usual.value)
