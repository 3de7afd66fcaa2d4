"""Where each mistake moves a value, against the same mistake made on plain arrays."""

import numpy as np
import pytest

from epic_bench.advice.mistakes import LOST, REVERSED_IN_GENOME, Rearrangements
from epic_bench.challenge.initiator import UNKNOWN
from epic_bench.challenge.template import Template

MINUS = 1
NOT_KNOWN = np.empty(0, np.int64)


@pytest.mark.parametrize(
    ("mistake", "order"),
    [
        pytest.param("sorted_by_name", ["chr1", "chr10", "chr2", "chrX"], id="by name"),
        pytest.param("sorted_by_number", ["chr1", "chr2", "chr10", "chrX"], id="by number"),
    ],
)
def test_where_a_file_with_sorted_contigs_holds_each_value(mistake, order):
    sizes = {"chr10": 3, "chrX": 1, "chr2": 4, "chr1": 2}
    template = Template.of(sizes, [0, 0, 0, 0], list(sizes.values()))
    rearrangements = Rearrangements(template, NOT_KNOWN, NOT_KNOWN)
    # Each value of the minus strand is its own right offset.
    right_values = {"chr10": [10, 11, 12], "chrX": [13], "chr2": [14, 15, 16, 17], "chr1": [18, 19]}
    minus_offsets = np.arange(10, 20)
    minus_in_file = np.concatenate([right_values[contig] for contig in order])

    held_at = rearrangements.moves(minus_offsets, MINUS)[mistake]
    assert minus_in_file[held_at - 10].tolist() == minus_offsets.tolist()
    belong_at = rearrangements.moves(minus_offsets, MINUS, undo=True)[mistake]
    assert belong_at.tolist() == minus_in_file.tolist()


def test_a_contig_that_is_turned_round_loses_the_values_that_land_in_gaps_or_on_n():
    lengths = {"long": 300, "short": 90}
    rows = [("long", 200, 290), ("short", 0, 40), ("short", 55, 80), ("long", 3, 120)]
    template = Template.of(*zip(*rows, strict=True))
    sites = [(contig, position) for contig, start, end in rows for position in range(start, end)]
    n_site = ("long", 50)
    classes = np.array([UNKNOWN if site == n_site else 0 for site in sites])

    expected = []
    for contig, position in sites:
        mirrored = (contig, lengths[contig] - 1 - position)
        is_lost = mirrored not in sites or mirrored == n_site
        expected.append(LOST if is_lost else len(sites) + sites.index(mirrored))

    rearrangements = Rearrangements(template, np.array(list(lengths.values())), classes)
    moved = rearrangements.moves(len(sites) + np.arange(len(sites)), MINUS)
    assert moved[REVERSED_IN_GENOME].tolist() == expected
    assert 0 < expected.count(LOST) < len(expected)
