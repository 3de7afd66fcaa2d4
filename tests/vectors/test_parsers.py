"""The fast parser against the general one, and both against EPIC's grammar and Python's `float`."""

import re

import numpy as np
import pytest

from epic_bench.vectors.fast_parser import parse_words
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.spelling import parse_lines
from epic_bench.vectors.text import parse_block
from epic_bench.vectors.vector import Vector
from saved import use_small_chunks, write

UPLOADABLE = re.compile(rb"0(\.\d{0,5})?|1(\.0{0,5})?")
NEAR_MISSES = b"0000011259..-+e ,_/:\t\x00\x80\xb0\xff"


def generated_lines(rng, count):
    """Lines that EPIC takes, some of them with a byte changed, added or dropped."""
    fixed_width, damaged = rng.random() < 0.4, rng.choice([0, 0.002, 0.05, 0.6])
    common, common_share = rng.choice([b"0", b"1", b"0.0", b"1.0", b"0.00000"]), rng.choice([0, 0.8, 0.99])
    for level in rng.choice([0, 100_000, *rng.integers(100_000, size=8)], count):
        line = (b"%d.%05d" % divmod(level, 100_000))[: 7 if fixed_width else rng.integers(1, 8)]
        line = bytes(common) if rng.random() < common_share else line
        if rng.random() < damaged:
            at, byte = rng.integers(len(line) + 1), rng.integers(len(NEAR_MISSES) + 1)
            line = line[:at] + NEAR_MISSES[byte : byte + 1] + line[at + rng.integers(2) :]
        yield line


def test_every_level_is_read_in_both_widths():
    fixed = [b"%d.%05d" % divmod(level, 100_000) for level in range(100_001)]
    for lines in (fixed, [line.rstrip(b"0") or b"0" for line in fixed]):
        levels, left_alone = parse_words(b"\n".join(lines) + b"\n")
        assert np.array_equal(levels, np.arange(100_001))
        assert not len(left_alone)


def test_any_byte_in_any_column_is_taken_only_if_epic_takes_it():
    lines = [
        sound[:at] + bytes([byte]) + sound[at + 1 :]
        for sound in (b"0.12345", b"1.00000")
        for at in range(7)
        for byte in range(256)
        if byte != ord("\n")
    ]
    _, left_alone = parse_words(b"\n".join(lines) + b"\n")
    assert left_alone.tolist() == [i for i, line in enumerate(lines) if not UPLOADABLE.fullmatch(line)]


@pytest.mark.parametrize("seed", range(60))
def test_fast_and_general_parsers_agree(seed):
    rng = np.random.default_rng(seed)
    lines = list(generated_lines(rng, rng.choice([1, 4, 9, 1200])))
    text = b"\n".join(lines) + b"\n"
    general, faults = parse_lines(text, np.arange(len(lines)), FaultLog())

    levels, left_alone = parse_words(text)
    taken = np.array([bool(UPLOADABLE.fullmatch(line)) for line in lines])
    assert left_alone.tolist() == np.flatnonzero(~taken).tolist()
    assert (levels[taken] / 1e5).tolist() == [float(line) for line in lines if UPLOADABLE.fullmatch(line)]

    findings = FaultLog()
    assert parse_block(text, 0, 1, "file", findings).values().tolist() == general.tolist()
    errors = {fault: (at[0] + 1, len(at)) for fault, at in faults.items() if fault.is_error and len(at)}
    found = {fault: (place.number, findings.counts[fault]) for fault, place in findings.first.items()}
    assert {fault: where for fault, where in found.items() if fault.is_error} == errors


@pytest.mark.parametrize("ending", [b"\n", b".0\n"])
@pytest.mark.parametrize("stranger", [b"1", b"2", b"10", b"101", b"0.1", b"1.5", b"01"])
def test_a_mask_like_block_with_one_other_line(ending, stranger):
    lines = [b"0" + ending] * 5 + [stranger + b"\n"] + [b"1" + ending] * 4
    values = parse_block(b"".join(lines), 0, 1, "file", FaultLog()).values()
    assert values.tolist() == [float(line) for line in lines]


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("tail", [0, 1, 4])
def test_a_block_may_end_anywhere(tmp_path, monkeypatch, end, tail):
    lines = [b"0.12345", b"0", b"1e-05", b" 1 ", b"0.5", b"-17.25", b"1.00000"]
    file = write(tmp_path / "p.txt", b"\xef\xbb\xbf" + end.join(lines) + end * tail)
    for size in range(1, 24):
        use_small_chunks(monkeypatch, size)
        values = np.concatenate([chunk.values() for chunk in Vector.of(file).chunks(FaultLog())])
        assert values.tolist() == [0.12345, 0, 0.00001, 1, 0.5, -17.25, 1]
