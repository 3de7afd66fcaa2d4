"""Tracks of read counts, as `prepare` takes them."""

import numpy as np
import pytest

from challenge import naive
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.errors import InputError
from epic_bench.reads.count_track import read_count_tracks
from epic_bench.storage.store import scratch
from epic_bench.tracks.tables import RECORD
from epic_bench.tracks.track import TrackFiles


@pytest.fixture
def read_track():
    """Reads the files of one sample, on a genome of one contig."""
    with scratch(np.uint8) as letters, scratch(RECORD) as rows:

        def read(plus, minus, contig="a", length=1000):
            genome = JoinedGenome([(contig, bytearray(b"N") * length)], letters)
            (track,) = read_count_tracks(TrackFiles(plus, minus), genome, rows, as_given=False)
            return track

        yield read


@pytest.fixture
def read_plus_rows(read_track, tmp_path):
    """Reads a track whose plus strand has these starts, ends and counts on the contig `a`."""

    def read(rows):
        plus = naive.write_table(tmp_path / "plus", [("a", *row) for row in rows])
        return read_track(plus, naive.write_table(tmp_path / "minus", []))

    return read


def test_a_row_gives_its_count_to_each_base_that_it_spans(read_plus_rows):
    track = read_plus_rows([(4, 6, 2), (1, 3, 5), (3, 4, 0)])
    places, counts = track.counts(["a"], "+")
    assert (places - track.genome.origins["a"]).tolist() == [1, 2, 4, 5]
    assert counts.tolist() == [5, 5, 2, 2]


COVERAGE = [*range(1, 31), *range(29, 0, -1)]


@pytest.mark.parametrize(
    ("rows", "width"),
    [
        pytest.param([(0, 50, 3), (50, 100, 4)], 88, id="bins"),
        pytest.param([(base, base + 2, 3) for base in range(0, 60, 4)], 2, id="pairs of bases"),
        pytest.param(
            [(base, base + 1, count) for base, count in enumerate(COVERAGE)], 30, id="reads of 30 bases"
        ),
    ],
)
def test_counts_that_span_bases_are_no_five_prime_ends(read_plus_rows, rows, width):
    with pytest.raises(InputError, match=f"A read spans about {width} bases.*genomecov -5"):
        read_plus_rows(rows)


def test_real_five_prime_ends_pass_unremarked(shared, read_track, caplog):
    native = shared / "raw/native"
    track = read_track(native / "pl.chr22.bw", native / "mn.chr22.bw", "chr22", 51_304_566)
    _, plus = track.counts(["chr22"], "+")
    _, minus = track.counts(["chr22"], "-")
    assert plus.sum() == 362_895
    assert minus.sum() == 353_607
    assert not caplog.text


def test_a_real_ctss_file_has_its_published_totals(shared, read_track):
    file = shared / "raw/native/Zf.prim6.rep1.chr17.ctss"
    track = read_track(file, file, "chr17", 50_000_000)
    _, plus = track.counts(["chr17"], "+")
    _, minus = track.counts(["chr17"], "-")
    assert len(plus) + len(minus) == 7273
    assert plus.sum() + minus.sum() == 34_053
