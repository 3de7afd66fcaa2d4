import numpy as np
import pytest

from epic_bench.scoring.slips import NUMBERED, SORTED, Layout

SIZES = {"chr10": 3, "chrX": 1, "chr2": 4, "chr1": 2}
EDGES = np.cumsum([0, *SIZES.values()])


@pytest.mark.parametrize(
    ("slip", "order"), [(SORTED, "chr1 chr10 chr2 chrX"), (NUMBERED, "chr1 chr2 chr10 chrX")]
)
def test_where_a_file_with_sorted_contigs_holds_each_value(slip, order):
    layout, offsets = Layout(EDGES, EDGES, list(SIZES)), np.arange(10, 20)
    pieces = dict(zip(SIZES, np.split(offsets, EDGES[1:-1]), strict=True))
    minus = np.concatenate([pieces[contig] for contig in order.split()])
    assert minus[layout.moves(offsets, 1)[slip] - 10].tolist() == offsets.tolist()
    assert layout.moves(offsets, 1, undo=True)[slip].tolist() == minus.tolist()
