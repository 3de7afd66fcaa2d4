import gzip
import io

import numpy as np
import pytest

from epic_bench.errors import InputError
from epic_bench.reads.count_track import CountTrack
from epic_bench.storage.store import Store
from epic_bench.tracks import tables
from epic_bench.tracks.bigwig import Runs, write_bigwig
from epic_bench.tracks.track import TrackFiles, pair_files, read_tracks

LENGTHS = {"a": 1000, "b": 1000}


def track_in(files, lengths=LENGTHS, **choices):
    (track,) = read_tracks(files, Store(io.BytesIO(), tables.RECORD), lengths, **choices)
    return track


@pytest.fixture
def load(tmp_path):
    def track_of(plus, minus=None, lengths=LENGTHS):
        files = [tmp_path / "plus", tmp_path / ("plus" if minus is None else "minus")]
        for file, text in zip(files, (plus, plus if minus is None else minus), strict=True):
            file.write_text(text.replace(" ", "\t").replace("/", "\n"))
        return track_in(TrackFiles(*files), lengths)

    return track_of


def values(track, contig, strand, are_counts=True):
    track.check_rows(contig, 1000, are_counts=are_counts)
    return track.values_at(contig, strand, np.arange(6)).tolist()


@pytest.mark.parametrize("block", [1, 1000])
def test_unsorted_rows_that_span_bases_with_a_negative_minus_strand(load, monkeypatch, block):
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", block)
    track = load("a 4 6 2/b 1 2 9/a 1 3 5/a 3 4 0", "b 0 2 -7/a 5 6 -1/a 0 5 0")
    assert values(track, "a", "+") == [0, 5, 5, 0, 2, 2]
    assert values(track, "b", "+") == [0, 9, 0, 0, 0, 0]
    assert values(track, "a", "-") == [0, 0, 0, 0, 0, 1]
    assert values(track, "b", "-") == [7, 7, 0, 0, 0, 0]
    assert values(track, "c", "-") == [0] * 6
    positions, counts = CountTrack(track).counts("a", "+")
    assert (positions.tolist(), counts.tolist()) == ([1, 2, 4, 5], [5, 5, 2, 2])


@pytest.mark.parametrize(
    ("plus", "minus", "expected"),
    [
        ("a 0 1 -2", "a 0 2 -3", [-3, -3]),
        ("a 0 1 2/a 1 2 -1", "a 0 1 -3/a 1 2 4", [-3, 4]),
        ("b 0 1 nan", "a 0 2 -3", [3, 3]),
    ],
)
def test_scores_keep_their_sign_unless_only_the_minus_strand_is_negative(load, plus, minus, expected):
    assert values(load(plus, minus), "a", "-", are_counts=False)[:2] == expected


@pytest.mark.parametrize(
    ("plus", "minus", "message"),
    [
        ("a 0 1 nan", "", "not a finite number"),
        ("a 0 1 -2", "a 0 1 2", "plus, line 1: .* is negative.* swapped"),
        ("a 0 1 2", "a 0 1 2/a 1 2 -2", "minus, line 2: .* is negative"),
        ("a 0 3 2/a 2 4 2", "", "line 2: .* overlaps"),
        ("a 1 + 2/a 1 - 2/a 1 + 2", None, "line 3: .* overlaps"),
        ("a 0 1 2", None, "line 1 names no strand"),
        ("a 1 + 2/a 2 - 2", "a 2 - 2", "line 2: a row of the other strand.* both files of `TrackFiles`"),
    ],
)
def test_what_is_no_count_is_refused(load, plus, minus, message):
    with pytest.raises(InputError, match=message):
        [values(load(plus, minus), "a", strand) for strand in "+-"]


def test_a_score_of_zero_is_listed_and_other_bases_are_not(tmp_path):
    (file := tmp_path / "scores.bed").write_text("a 0 2 . 0 +\na 3 4 . 2 +\nb 0 1 . -3 -\nb 1 5 . 0 -\n")
    track = track_in(TrackFiles(file, file), keep_zeros=True)
    assert track.values_at("a", "+", np.arange(5), -np.inf).tolist() == [0, 0, -np.inf, 2, -np.inf]
    assert track.values_at("b", "-", np.arange(2), -np.inf).tolist() == [3, 0]


def rows(scores):
    return "/".join(f"a {at} {at + 1} {score}" for at, score in enumerate(scores))


RISING = list(range(1, 41))
FALLING = [-score for score in RISING]
NOISY = [0.01, -0.01] * 19 + [5, 7]


@pytest.mark.parametrize(
    ("plus", "minus", "expected"),
    [
        ([*RISING, -0.0001], FALLING, [1, 2]),
        ([*RISING, -1e9], FALLING, [1, 2]),
        (RISING, [0.5, *FALLING], [-0.5, 1]),
    ],
)
def test_a_negated_minus_strand_survives_a_stray_sign(load, caplog, plus, minus, expected):
    (track := load(rows(plus), rows(minus))).check_signs()
    assert values(track, "a", "-", are_counts=False)[:2] == expected
    assert "taken as negated" in caplog.text
    assert "count as negative scores (1 in all)" in caplog.text


@pytest.mark.parametrize("scores", [RISING, FALLING, NOISY, [*RISING, -1e9], [*FALLING, 3]])
def test_scores_that_are_alike_on_both_strands_pass_unremarked(load, caplog, scores):
    (track := load(rows(scores[:-1]), rows(scores))).check_signs()
    assert (values(track, "a", "-", are_counts=False), caplog.text) == (scores[:6], "")


@pytest.mark.parametrize("scores", [FALLING, NOISY, RISING + FALLING[:10]])
def test_a_strand_of_signed_scores_that_may_be_negated_is_refused(load, scores):
    with pytest.raises(InputError, match="the sign is ambiguous"):
        load(rows(scores), rows(-score for score in scores)).check_signs()


def test_among_counts_it_is_the_stray_row_that_is_named(load):
    with pytest.raises(InputError, match=r"minus, line 41: .* is positive, but the rest"):
        values(load(rows(RISING), rows([*FALLING, 1])), "a", "-")
    with pytest.raises(InputError, match=r"plus, line 41: .* is negative"):
        values(load(rows([*RISING, -1]), rows(FALLING)), "a", "-")


@pytest.mark.parametrize(
    ("plus", "width"),
    [
        ("a 0 50 3/a 50 100 4", 88),
        ("/".join(f"a {at} {at + 2} 3" for at in range(0, 60, 4)), 2),
        (rows([*range(1, 31), *range(29, 0, -1)]), 30),  # Reads of 30 bases that start at 30 neighbours.
    ],
)
def test_counts_that_span_bases_are_no_five_prime_ends(load, plus, width):
    with pytest.raises(InputError, match=f"A read spans about {width} bases.*genomecov -5"):
        CountTrack(load(plus, "")).check_single_bases()


@pytest.mark.parametrize("seed", range(5))
def test_rows_in_any_order_and_any_blocks_give_each_base_its_value(load, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", 60)
    edges = np.sort(rng.choice(300, 61, replace=False))
    scores, expected = rng.integers(0, 4, 60), np.zeros(300)
    expected[edges[0] : edges[-1]] = np.repeat(scores, np.diff(edges))
    lines = [f"a {edges[n]} {edges[n + 1]} {scores[n]}" for n in (rng.permutation(60) if seed else range(60))]
    track = load("/".join(lines), "")
    track.check_rows("a", 1000, are_counts=True)
    for positions in np.split(rng.permutation(300) if seed == 1 else np.arange(300), 10):
        assert np.array_equal(track.values_at("a", "+", positions), expected[positions])
    with pytest.raises(InputError, match="overlaps"):
        load("/".join([*lines, "a 0 300 1"]), "").check_rows("a", 1000, are_counts=True)


@pytest.mark.parametrize(
    "wig",
    [
        "variableStep chrom=a/2 5/3 5/5 2/6 2",
        "\ufefftrack type=wiggle_0/# by hand//variableStep chrom=a span=2\r/2 5.0\r/ 5 2\r/",
        "fixedStep chrom=a start=1 step=1/0/5/5/0/2/2",
        'fixedStep chrom="a" start=2 step=3 span=2/5/2/variableStep chrom=b/1 9',
        "fixedstep chrom=a start=5/2/2/track name=more/variableStep chrom=a span=2/2 5",
    ],
)
@pytest.mark.parametrize("block", [1, 1000])
def test_wig_is_read_by_its_coordinates(load, monkeypatch, wig, block):
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", block)
    assert values(load(wig, ""), "a", "+") == [0, 5, 5, 0, 2, 2]


@pytest.mark.parametrize(
    "wig",
    [
        *(f"variableStep chrom=a/{line}" for line in ("0 5", "2", "2 1,5", "2 1_0", "2 NA", "a 1 2 3")),
        *(f"#/fixedStep chrom=a {rest}" for rest in ("step=1", "start=1 step=0", "start=1 spam=2")),
        "#/variableStep span=1",
        "fixedStep chrom=a start=1 step=1/2 5",
    ],
)
def test_a_damaged_wig_names_its_line(load, wig):
    with pytest.raises(InputError, match=r"plus, line 2: found .* which is not WIG"):
        load(wig, "")


def test_a_row_may_reach_the_contigs_end_but_not_pass_it(load):
    track = load("a 0 1 2", "a 4 6 2")
    track.check_rows("a", 6, are_counts=True)
    with pytest.raises(InputError, match=r"minus, line 1: .* past the contig's end at 5"):
        track.check_rows("a", 5, are_counts=True)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("chr1", "1"), ("I", "chrI"), ("Chr1", "chr1"), ("MT", "chrM"), ("Mito", "chrmt"), ("gi%7C7", "gi|7")],
)
def test_another_spelling_of_a_contig_is_matched(load, caplog, theirs, ours):
    track = load(f"a 1 + 2/{theirs} 2 - 7", lengths={"a": 6, ours: 6})
    assert (values(track, ours, "-"), caplog.text) == ([0, 7, 0, 0, 0, 0], "")


def test_contigs_are_matched_only_one_to_one(load):
    track = load("1 1 + 2/chr1 1 + 3", lengths={"chr1": 6, "1": 6})
    assert [values(track, contig, "+")[0] for contig in ("1", "chr1")] == [2, 3]
    with pytest.raises(InputError, match="says Chr1, but the genome has chr1 and 1"):
        load("Chr1 1 + 2", lengths={"chr1": 6, "1": 6})
    with pytest.raises(InputError, match="has both 1 and chr1 for chr1"):
        load("1 1 + 2/chr1 1 - 3", lengths={"chr1": 6})


def test_contigs_that_the_genome_lacks_are_counted(load, caplog):
    load(text := "a 1 + 2/spike 1 + 2/spike 1 - 2/phage 3 - 1")
    assert "3 rows on 2 contigs that match none of the genome's, such as spike" in caplog.text
    with pytest.raises(InputError, match="shares no contig"):
        load(text, lengths={"z": 5})


@pytest.mark.parametrize(
    ("start", "message"), [(b"BAM\1", "prepare --bam"), (b"\xeb\xf2\x89\x87", "bigBedToBed")]
)
def test_a_binary_file_is_named_with_the_way_out(tmp_path, start, message):
    (file := tmp_path / "file").write_bytes(gzip.compress(start + b"\xff" * 9))
    with pytest.raises(InputError, match=message):
        track_in(TrackFiles(file, file))


def save_bigwig(file, length, rows):
    write_bigwig(file, {"a": length}, [Runs("a", *map(np.array, zip(*rows, strict=True)))])


@pytest.fixture
def bigwigs(tmp_path):
    files = TrackFiles(tmp_path / "plus.any", tmp_path / "minus.any")
    for file, sign in zip(files, (1, -1), strict=True):
        save_bigwig(file, 6, [(1, 3, sign * 4.0)])
    return files


def test_bigwig_is_known_by_its_content_and_another_length_is_another_assembly(bigwigs):
    track = track_in(bigwigs, {"a": 6})
    assert values(track, "a", "+") == values(track, "a", "-") == [0, 4, 4, 0, 0, 0]
    with pytest.raises(InputError, match="gives a the length 6, but the genome gives it 5"):
        track_in(bigwigs, {"a": 5})


def test_a_bigwig_whose_contigs_end_with_their_rows_is_read(bigwigs, caplog):
    for file in bigwigs:
        save_bigwig(file, 3, [(1, 3, 4.0)])
    track_in(bigwigs, {"a": 6})
    assert "gives a the length 3, but the genome gives it 6" in caplog.text


def test_nan_in_a_bigwig_is_a_gap_unless_a_score_is_needed_there(bigwigs):
    save_bigwig(bigwigs.plus, 6, [(0, 2, np.nan), (2, 3, 4.0)])
    assert values(track_in(bigwigs, {"a": 6}), "a", "+") == [0, 0, 4, 0, 0, 0]
    scores = track_in(bigwigs, {"a": 6}, keep_zeros=True)
    scores.check_rows("a", 6, are_counts=False)
    assert scores.values_at("a", "+", np.arange(2, 4)).tolist() == [4, 0]
    with pytest.raises(InputError, match=r"the row a 0 2 .*is not a finite number"):
        scores.values_at("a", "+", np.arange(1, 3))


def test_a_cut_bigwig_is_refused(bigwigs):
    bigwigs.minus.write_bytes(bigwigs.minus.read_bytes()[:200])
    with pytest.raises(InputError, match=r"minus\.any: the bigWig is damaged"):
        track_in(bigwigs)


def test_files_pair_up_in_order():
    assert pair_files(["p1", "p2"], ["m1", "m2"], ["b"]) == [("p1", "m1"), ("p2", "m2"), ("b", "b")]
    with pytest.raises(InputError, match="2 plus and 1 minus"):
        pair_files(["p1", "p2"], ["m1"])
    with pytest.raises(InputError, match="Give a track"):
        pair_files([], [])


def test_real_five_prime_ends_pass_unremarked(shared, caplog):
    track = track_in(
        TrackFiles(shared / "raw/native/pl.chr22.bw", shared / "raw/native/mn.chr22.bw"),
        {"chr22": 51_304_566},
    )
    track.check_signs()
    CountTrack(track).check_single_bases()
    totals = [CountTrack(track).counts("chr22", strand)[1].sum() for strand in "+-"]
    assert (totals, caplog.text) == ([362_895, 353_607], "")


def test_a_real_ctss_file_has_its_published_totals(shared):
    file = shared / "raw/native/Zf.prim6.rep1.chr17.ctss"
    track = track_in(TrackFiles(file, file), {"chr17": 10**8})
    counts = np.concatenate([CountTrack(track).counts("chr17", strand)[1] for strand in "+-"])
    assert (len(counts), counts.sum()) == (7273, 34_053)
