"""Tracks of read counts, as `prepare` takes them."""

import pytest

from epic_bench.errors import InputError
from epic_bench.reads.count_track import CountTrack
from epic_bench.tracks.track import TrackFiles
from tracks.test_tracks import load, one_row_each, track_in  # noqa: F401 (`load` is a fixture)


def test_a_row_gives_its_count_to_each_base_that_it_spans(load):  # noqa: F811
    positions, counts = CountTrack(load("a 4 6 2/a 1 3 5/a 3 4 0", "")).counts("a", "+")
    assert positions.tolist() == [1, 2, 4, 5]
    assert counts.tolist() == [5, 5, 2, 2]


@pytest.mark.parametrize(
    ("plus", "width"),
    [
        pytest.param("a 0 50 3/a 50 100 4", 88, id="bins"),
        pytest.param("/".join(f"a {base} {base + 2} 3" for base in range(0, 60, 4)), 2, id="pairs of bases"),
        pytest.param(
            one_row_each([*range(1, 31), *range(29, 0, -1)]), 30, id="coverage of reads of 30 bases"
        ),
    ],
)
def test_counts_that_span_bases_are_no_five_prime_ends(load, plus, width):  # noqa: F811
    with pytest.raises(InputError, match=f"A read spans about {width} bases.*genomecov -5"):
        CountTrack(load(plus, "")).check_single_bases()


def test_real_five_prime_ends_pass_unremarked(shared, caplog):
    files = TrackFiles(shared / "raw/native/pl.chr22.bw", shared / "raw/native/mn.chr22.bw")
    track = CountTrack(track_in(files, {"chr22": 51_304_566}))
    track.check_single_bases()
    totals = [track.counts("chr22", strand)[1].sum() for strand in "+-"]
    assert totals == [362_895, 353_607]
    assert not caplog.text


def test_a_real_ctss_file_has_its_published_totals(shared):
    file = shared / "raw/native/Zf.prim6.rep1.chr17.ctss"
    track = CountTrack(track_in(TrackFiles(file, file), {"chr17": 10**8}))
    counts = [count for strand in "+-" for count in track.counts("chr17", strand)[1]]
    assert len(counts) == 7273
    assert sum(counts) == 34_053
