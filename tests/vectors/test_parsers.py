"""The fast parser against the general one, and both against EPIC's grammar and Python's `float`."""

import codecs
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


def line_of(level):
    return b"%d.%05d" % divmod(level, 100_000)


def damaged(line, rng):
    """The line with one byte changed, added or dropped."""
    at = rng.integers(len(line) + 1)
    choice = rng.integers(len(NEAR_MISSES) + 1)
    new_byte_or_nothing = NEAR_MISSES[choice : choice + 1]
    bytes_dropped = rng.integers(2)
    return line[:at] + new_byte_or_nothing + line[at + bytes_dropped :]


def generated_lines(rng, count):
    """Lines that EPIC takes, some of them damaged. Their widths and their commonest line vary by seed."""
    is_fixed_width = rng.random() < 0.4
    damaged_share = rng.choice([0, 0.002, 0.05, 0.6])
    common_line = bytes(rng.choice([b"0", b"1", b"0.0", b"1.0", b"0.00000"]))
    common_share = rng.choice([0, 0.8, 0.99])
    for level in rng.choice([0, 100_000, *rng.integers(100_000, size=8)], count):
        width = 7 if is_fixed_width else rng.integers(1, 8)
        line = common_line if rng.random() < common_share else line_of(level)[:width]
        yield damaged(line, rng) if rng.random() < damaged_share else line


def test_every_level_is_read_in_both_widths():
    fixed = [line_of(level) for level in range(100_001)]
    trimmed = [line.rstrip(b"0") or b"0" for line in fixed]
    for lines in (fixed, trimmed):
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

    fault_log = FaultLog()
    assert parse_block(text, 0, 1, "file", fault_log).values().tolist() == general.tolist()
    lines_by_error = {fault: at for fault, at in faults.items() if fault.is_error and len(at)}
    assert {fault for fault in fault_log.first if fault.is_error} == lines_by_error.keys()
    for fault, indices in lines_by_error.items():
        assert fault_log.first[fault].number == indices[0] + 1
        assert fault_log.counts[fault] == len(indices)


@pytest.mark.parametrize("ending", [b"\n", b".0\n"])
@pytest.mark.parametrize("stranger", [b"1", b"2", b"10", b"101", b"0.1", b"1.5", b"01"])
def test_a_mask_like_block_with_one_other_line(ending, stranger):
    lines = [b"0" + ending] * 5 + [stranger + b"\n"] + [b"1" + ending] * 4
    values = parse_block(b"".join(lines), 0, 1, "file", FaultLog()).values()
    assert values.tolist() == [float(line) for line in lines]


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("last_ends", [0, 1, 4])
def test_a_block_may_end_anywhere(tmp_path, monkeypatch, end, last_ends):
    lines = [b"0.12345", b"0", b"1e-05", b" 1 ", b"0.5", b"-17.25", b"1.00000"]
    file = write(tmp_path / "p.txt", codecs.BOM_UTF8 + end.join(lines) + end * last_ends)
    for size in range(1, 24):
        use_small_chunks(monkeypatch, size)
        values = np.concatenate([chunk.values() for chunk in Vector.of(file).chunks(FaultLog())])
        assert values.tolist() == [0.12345, 0, 0.00001, 1, 0.5, -17.25, 1]
