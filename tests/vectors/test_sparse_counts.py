"""Skipping runs of zeros changes no count and no message."""

import codecs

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
    counts = made_up(seed=read_bytes)
    is_kept = np.arange(SIZE) % 700 < 500
    file = write(tmp_path / "counts.txt.gz", text_of(counts, spelling))
    found = sparse_counts.read_secret_counts(file, SIZE, Mask(np.packbits(is_kept, bitorder="little")))
    assert found.offsets.tolist() == np.flatnonzero((counts != 0) & is_kept).tolist()
    assert found.values.tolist() == counts[found.offsets].tolist()


CLEAN = text_of(made_up(0))
ZEROS = b"0\n" * 50


def among_zeros(line):
    """A file of the right length, in which only this line is not 0."""
    return ZEROS + line + b"0\n" * (SIZE - 51)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN[:-1], id="no last line end"),
        pytest.param(CLEAN + b"\n", id="a blank last line"),
        pytest.param(codecs.BOM_UTF8 + CLEAN, id="a byte order mark"),
        pytest.param(CLEAN.replace(b"\n", b"\r\n"), id="CRLF"),
    ],
)
def test_a_file_as_saved_gives_the_same_counts(tmp_path, text):
    file = write(tmp_path / "counts.txt.gz", text)
    found = sparse_counts.read_secret_counts(file, SIZE, None)
    counts = made_up(0)
    assert found.offsets.tolist() == np.flatnonzero(counts).tolist()
    assert found.values.tolist() == counts[counts != 0].tolist()


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(b"", id="empty"),
        pytest.param(CLEAN + ZEROS, id="too long"),
        pytest.param(ZEROS, id="too short"),
        pytest.param(among_zeros(b"\n"), id="a blank line"),
        pytest.param(among_zeros(b"-3\n"), id="a negative count"),
        pytest.param(among_zeros(b"1.2.3\n"), id="no number"),
    ],
)
def test_a_faulty_file_gets_the_usual_message(tmp_path, text):
    file = write(tmp_path / "counts.txt.gz", text)
    with pytest.raises(InputError) as usual:
        read_counts(Vector.of(file), Length(SIZE), secret=True)
    with pytest.raises(InputError) as quick:
        sparse_counts.read_secret_counts(file, SIZE, None)
    assert str(quick.value) == str(usual.value)
