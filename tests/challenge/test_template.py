import pytest

from challenge import naive
from epic_bench.challenge import template as module
from epic_bench.challenge.template import Template, read_template
from epic_bench.errors import InputError

ROWS = [("b", 10, 13), ("b", 20, 21), ("a", 0, 4), ("b", 2, 4)]
BASES = [(contig, position) for contig, start, end in ROWS for position in range(start, end)]
TEMPLATE = Template.of(*zip(*ROWS, strict=True))


def stranded(rows, strand):
    return [(*row, ".", "0.0", strand) for row in rows]


def test_rows_keep_the_files_order(tmp_path):
    template = read_template(naive.write_table(tmp_path / "t", stranded(ROWS, "+") + stranded(ROWS, "-")))
    assert list(template.rows()) == ROWS
    assert (template.offsets.tolist(), template.length) == ([0, 3, 4, 8, 10], 20)
    assert template.contig_sizes == {"b": 6, "a": 4}


@pytest.mark.parametrize(
    "rows",
    [
        stranded(ROWS, "+"),
        stranded(ROWS, "-") + stranded(ROWS, "+"),
        stranded(ROWS, "+") + stranded(ROWS[::-1], "-"),
        stranded(ROWS, "+") + stranded(ROWS[:-1], "-"),
        sorted(stranded(ROWS, "+") + stranded(ROWS, "-")),
    ],
)
def test_another_order_is_refused(tmp_path, rows):
    with pytest.raises(InputError, match=r"as \+, then the same rows"):
        read_template(naive.write_table(tmp_path / "t", rows))


@pytest.mark.parametrize("size", [1, 3, 100])
def test_stretches_give_every_base_its_offset(monkeypatch, size):
    monkeypatch.setattr(module, "CHUNK_BASES", size)
    for chosen in (None, "b"):
        found = [
            (offset, (contig, position))
            for contig, first, positions in TEMPLATE.chunks(chosen)
            for offset, position in enumerate(positions.tolist(), first)
        ]
        assert found == [each for each in enumerate(BASES) if chosen in (None, each[1][0])]


def test_a_part_between_two_offsets():
    assert list(TEMPLATE.between(2, 6).rows()) == [("b", 12, 13), ("b", 20, 21), ("a", 0, 2)]


def test_offsets_are_located_on_both_strands_and_past_32_bits():
    expected = [f"{contig}:{at + 1}:{strand}, 1-based" for strand in "+-" for contig, at in BASES]
    assert [TEMPLATE.locate(offset) for offset in range(21)] == [*expected, None]
    large = Template.of("ab", [0, 5], [3 * 10**9, 2 * 10**9])
    assert large.locate(large.length - 1) == "b:2000000000:-, 1-based"
