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
    assert template.offsets.tolist() == [0, 3, 4, 8, 10]
    assert template.length == 20
    assert template.contig_ends == {"b": 21, "a": 4}
    assert template.contig_runs == {"b": [(0, 4), (8, 10)], "a": [(4, 8)]}
    assert template.contig_sizes == {"b": 6, "a": 4}


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(stranded(ROWS, "+"), id="one strand"),
        pytest.param(stranded(ROWS, "-") + stranded(ROWS, "+"), id="minus first"),
        pytest.param(stranded(ROWS, "+") + stranded(ROWS[::-1], "-"), id="minus reversed"),
        pytest.param(stranded(ROWS, "+") + stranded(ROWS[:-1], "-"), id="a row missing"),
        pytest.param(sorted(stranded(ROWS, "+") + stranded(ROWS, "-")), id="sorted"),
    ],
)
def test_another_order_is_refused(tmp_path, rows):
    with pytest.raises(InputError, match=r"as \+, then the same rows"):
        read_template(naive.write_table(tmp_path / "t", rows))


@pytest.mark.parametrize("chunk_bases", [1, 3, 100])
@pytest.mark.parametrize("chosen", [pytest.param(None, id="all contigs"), "b"])
def test_chunks_give_every_base_its_offset(monkeypatch, chunk_bases, chosen):
    monkeypatch.setattr(module, "CHUNK_BASES", chunk_bases)
    found = [
        (offset, contig, position)
        for contig, first_offset, positions in TEMPLATE.chunks(chosen)
        for offset, position in enumerate(positions.tolist(), first_offset)
    ]
    assert found == [
        (offset, contig, position)
        for offset, (contig, position) in enumerate(BASES)
        if chosen in (None, contig)
    ]


def test_a_part_between_two_offsets():
    assert list(TEMPLATE.between(2, 6).rows()) == [("b", 12, 13), ("b", 20, 21), ("a", 0, 2)]


def test_offsets_are_located_on_both_strands_and_past_32_bits():
    expected = [f"{contig}:{at + 1}:{strand}, 1-based" for strand in "+-" for contig, at in BASES]
    assert [TEMPLATE.locate(offset) for offset in range(21)] == [*expected, None]
    large = Template.of("ab", [0, 5], [3 * 10**9, 2 * 10**9])
    assert large.locate(large.length - 1) == "b:2000000000:-, 1-based"
