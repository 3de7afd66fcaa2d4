import io

import numpy as np
import pybigtools
import pytest

from epic_bench.errors import InputError
from epic_bench.formats import tables
from epic_bench.formats.store import Store
from epic_bench.formats.tracks import Track, TrackFiles, covered_bases, pair_files, values_at


@pytest.fixture
def load(tmp_path):
    def track_of(plus, minus=None):
        files = [tmp_path / "plus", tmp_path / ("plus" if minus is None else "minus")]
        for file, text in zip(files, (plus, plus if minus is None else minus), strict=True):
            file.write_text(text.replace(" ", "\t").replace("/", "\n"))
        return Track(TrackFiles(*files), Store(io.BytesIO(), tables.RECORD))

    return track_of


def values(track, contig, strand, are_counts=True):
    return values_at(track.records(contig, strand, are_counts=are_counts), np.arange(6)).tolist()


@pytest.mark.parametrize("block", [1, 1000])
def test_unsorted_rows_that_span_bases_with_a_negative_minus_strand(load, monkeypatch, block):
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", block)
    track = load("a 4 6 2/b 1 2 9/a 1 3 5/a 3 4 0", "b 0 2 -7/a 5 6 -1/a 0 5 0")
    assert values(track, "a", "+") == [0, 5, 5, 0, 2, 2]
    assert values(track, "b", "+") == [0, 9, 0, 0, 0, 0]
    assert values(track, "a", "-") == [0, 0, 0, 0, 0, 1]
    assert values(track, "b", "-") == [7, 7, 0, 0, 0, 0]
    assert values(track, "c", "-") == [0] * 6
    positions, counts = covered_bases(track.records("a", "+", are_counts=True))
    assert (positions.tolist(), counts.tolist()) == ([1, 2, 4, 5], [5, 5, 2, 2])


@pytest.mark.parametrize(
    ("plus", "minus", "expected"),
    [
        ("a 0 1 -2", "a 0 2 -3", [-3, -3]),
        ("a 0 1 2", "a 0 1 -3/a 1 2 4", [-3, 4]),
        ("b 0 1 nan", "a 0 2 -3", [3, 3]),
    ],
)
def test_scores_keep_their_sign_unless_only_the_minus_strand_is_negative(load, plus, minus, expected):
    assert values(load(plus, minus), "a", "-", are_counts=False)[:2] == expected


@pytest.mark.parametrize(
    ("plus", "minus", "message"),
    [
        ("a 0 1 2/a 1 2 0.5", "", "plus, line 2: the row a 1 2 with value 0.5 is not a count"),
        ("a 0 1 nan", "", "not a finite number"),
        ("a 0 1 -2", "a 0 1 2", "plus, line 1: .* is negative.* swapped"),
        ("a 0 1 2", "a 0 1 2/a 1 2 -2", "minus, line 2: .* is negative"),
        ("a 0 3 2/a 2 4 2", "", "line 2: .* overlaps"),
        ("a 1 + 2/a 1 - 2/a 1 + 2", None, "line 3: .* overlaps"),
        ("a 0 1 2", None, "line 1 names no strand"),
        ("a 1 + 2/a 2 - 2", "a 2 - 2", "line 2: a row of the other strand.* --both"),
    ],
)
def test_what_is_no_count_is_refused(load, plus, minus, message):
    with pytest.raises(InputError, match=message):
        [values(load(plus, minus), "a", strand) for strand in "+-"]


def test_a_row_may_reach_the_contigs_end_but_not_pass_it(load):
    track = load("a 0 1 2", "a 4 6 2")
    track.check_ends("a", 6)
    with pytest.raises(InputError, match=r"minus, line 1: .* past the contig's end at 5"):
        track.check_ends("a", 5)


@pytest.mark.parametrize(("theirs", "ours"), [("chr1", "1"), ("1", "chr1"), ("Chr1", "chr1"), ("MT", "chrM")])
def test_another_spelling_of_a_contig_is_named(load, theirs, ours):
    with pytest.raises(InputError, match=f"says {theirs} where the genome says {ours}"):
        load(f"a 1 + 2/{theirs} 1 - 2").check_names({"a": 5, ours: 5})


def test_contigs_that_the_genome_lacks_are_counted(load, caplog):
    track = load("a 1 + 2/spike 1 + 2/spike 1 - 2/phage 3 - 1")
    track.check_names({"a": 5})
    assert "3 rows on 2 contigs that the genome lacks, such as spike" in caplog.text
    with pytest.raises(InputError, match="shares no contig"):
        track.check_names({"z": 5})


@pytest.fixture
def bigwigs(tmp_path):
    files = TrackFiles(tmp_path / "plus.any", tmp_path / "minus.any")
    for file, sign in zip(files, (1, -1), strict=True):
        pybigtools.open(str(file.with_suffix(".bw")), "w").write({"a": 6}, iter([("a", 1, 3, sign * 4.0)]))
        file.with_suffix(".bw").rename(file)
    return files


def test_bigwig_is_known_by_its_content_and_another_length_is_a_warning(bigwigs, caplog):
    track = Track(bigwigs, Store(io.BytesIO(), tables.RECORD))
    assert values(track, "a", "+") == values(track, "a", "-") == [0, 4, 4, 0, 0, 0]
    track.check_names({"a": 6})
    assert not caplog.text
    track.check_names({"a": 5})
    assert "gives a the length 6, but the genome gives it 5" in caplog.text


def test_a_cut_bigwig_is_refused(bigwigs):
    bigwigs.minus.write_bytes(bigwigs.minus.read_bytes()[:200])
    with pytest.raises(InputError, match=r"minus\.any: the bigWig is damaged"):
        Track(bigwigs, Store(io.BytesIO(), tables.RECORD))


def test_files_pair_up_in_order():
    assert pair_files(["p1", "p2"], ["m1", "m2"], ["b"]) == [("p1", "m1"), ("p2", "m2"), ("b", "b")]
    with pytest.raises(InputError, match="2 plus and 1 minus"):
        pair_files(["p1", "p2"], ["m1"])
    with pytest.raises(InputError, match="Give a track"):
        pair_files([], [])


def test_a_real_ctss_file_has_its_published_totals(shared):
    file = shared / "raw/native/Zf.prim6.rep1.chr17.ctss"
    track = Track(TrackFiles(file, file), Store(io.BytesIO(), tables.RECORD))
    counts = np.concatenate([track.records("chr17", strand, are_counts=True)["value"] for strand in "+-"])
    assert (len(counts), counts.sum()) == (7273, 34_053)
