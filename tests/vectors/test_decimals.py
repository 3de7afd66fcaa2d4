"""Long decimals against Python's `float` and NumPy's own shortest digits."""

import gzip

import numpy as np
import pytest

from epic_bench.errors import InputError
from epic_bench.vectors import counts
from epic_bench.vectors.counts import Counts, write_counts
from epic_bench.vectors.decimals import parse_decimals, shortest
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.vector import Vector
from saved import write

RNG = np.random.default_rng(0)
RANDOM_BITS = np.frombuffer(RNG.bytes(8 * 3000))
EDGES = np.array([2.0**53, *(float(f"1e{exponent}") for exponent in range(-323, 309))])
FLOATS = {
    "any bits": RANDOM_BITS[np.isfinite(RANDOM_BITS)],
    "at powers of ten": np.r_[EDGES, np.nextafter(EDGES, 0), -np.nextafter(EDGES, np.inf), 5e-324],
    "probabilities": np.exp(RNG.normal(-10, 3, 3000)).astype(np.float32),
    "whole numbers": np.array([3, 10.05, -100, 0, 0.5, 20]),
    "all tiny": np.array([1e-7, -2.5e-7, 3e-70]),
}


def spelled(value):
    """The shortest digits that NumPy itself finds, with no exponent."""
    return (f"{value:.0f}" if value.is_integer() else np.format_float_positional(value)).encode()


@pytest.mark.parametrize("kind", FLOATS)
def test_the_shortest_digits_have_no_exponent(kind):
    assert shortest(FLOATS[kind]) == list(map(spelled, FLOATS[kind].tolist()))


@pytest.mark.parametrize("kind", FLOATS)
@pytest.mark.parametrize("spelling", ["{!r}", "{:.18e}", "{:.9G}", "{:.30f}", "{:.0f}"])
def test_lines_are_read_as_float_reads_them(kind, spelling):
    lines = [spelling.format(value) for value in FLOATS[kind].tolist()]
    assert parse_decimals("\n".join([*lines, ""]).encode()).tolist() == list(map(float, lines))


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b"0,123456", "a decimal comma"),
        (b"true", "a True/False value"),
        (b"null", "a missing value"),
        (b"[0.5]", "not a number"),
        (b"", "a blank line"),
        (b"1e999", "infinite"),
        (b"0." + b"1" * 999, "longer than the limit"),
    ],
    ids=["two numbers", "true", "null", "a list", "nothing", "too large", "too long"],
)
def test_a_line_that_json_might_take_is_still_refused(tmp_path, line, fault):
    file = write(tmp_path / "p.txt", b"0.1234567\n" * 70 + line + b"\n0.1234567\n" * 70)
    with pytest.raises(InputError, match=f"line 71.*{fault}"):
        list(Vector.of(file).chunks(FaultLog()))


def test_counts_are_written_with_their_zeros(tmp_path, monkeypatch):
    monkeypatch.setattr(counts, "_LINES_AT_ONCE", 10)
    monkeypatch.setattr(counts, "_COUNTS_AT_ONCE", 2)
    values = np.zeros(45)
    values[[0, 9, 10, 11, 13, 44]] = 7, 0.5, -1e-7, 120, 1, 3
    pieces = [Counts(len(each), np.flatnonzero(each), each[each != 0]) for each in (values, np.zeros(3))]
    write_counts(tmp_path / "counts.txt.gz", pieces)
    lines = gzip.decompress((tmp_path / "counts.txt.gz").read_bytes()).split(b"\n")
    assert lines == [*map(spelled, values.tolist()), b"0", b"0", b"0", b""]
