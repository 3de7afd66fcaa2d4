import numpy as np
import pytest

from epic_bench.advice.mistakes import moves
from epic_bench.challenge.template import Template

SIZES = {"chr10": 3, "chrX": 1, "chr2": 4, "chr1": 2}
EDGES = np.cumsum([0, *SIZES.values()])


@pytest.mark.parametrize(
    ("mistake", "order"),
    [("sorted_by_name", "chr1 chr10 chr2 chrX"), ("sorted_by_number", "chr1 chr2 chr10 chrX")],
)
def test_where_a_file_with_sorted_contigs_holds_each_value(mistake, order):
    template, offsets = Template.of(SIZES, [0] * 4, list(SIZES.values())), np.arange(10, 20)
    pieces = dict(zip(SIZES, np.split(offsets, EDGES[1:-1]), strict=True))
    minus = np.concatenate([pieces[contig] for contig in order.split()])
    assert minus[moves(template, offsets, 1)[mistake] - 10].tolist() == offsets.tolist()
    assert moves(template, offsets, 1, undo=True)[mistake].tolist() == minus.tolist()
