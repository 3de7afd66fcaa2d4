"""Tracks of counts and scores: their rows, their signs and their contigs."""

import gzip
import io

import numpy as np
import pytest

from epic_bench.errors import InputError
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.store import Store
from epic_bench.tracks import stored_rows, tables
from epic_bench.tracks.bigwig import Runs, write_bigwig
from epic_bench.tracks.track import Bases, TrackFiles, pair_files, read_tracks, track_rows

LENGTHS = {"a": 1000, "b": 1000}
FIRST_SIX_BASES = np.arange(6)

RISING = list(range(1, 41))
FALLING = [-score for score in RISING]
PEAKS_IN_NOISE = [0.01, -0.01] * 19 + [5, 7]


def track_in(files, lengths=LENGTHS, **choices):
    (track,) = read_tracks(files, Store(io.BytesIO(), tables.RECORD), lengths, **choices)
    return track


@pytest.fixture
def load(tmp_path):
    """Reads a track from the text of its files, in which a slash ends a line. One text holds both strands."""

    def write(name, text):
        (tmp_path / name).write_text(text.replace(" ", "\t").replace("/", "\n"))
        return tmp_path / name

    def track_of(plus, minus=None, lengths=LENGTHS):
        plus_file = write("plus", plus)
        minus_file = plus_file if minus is None else write("minus", minus)
        return track_in(TrackFiles(plus_file, minus_file), lengths)

    return track_of


def values_at(track, contig, strand, positions, unlisted=0):
    bases = Bases([contig], np.array([0, len(positions)]), np.array(positions))
    return track.values_at(strand, bases, unlisted).tolist()


def first_values(track, contig, strand, are_counts=True):
    """The values of a contig's first six bases, once its rows have been checked."""
    track.check({contig: 1000}, are_counts=are_counts)
    return values_at(track, contig, strand, FIRST_SIX_BASES)


def one_row_each(scores):
    """A bedGraph that gives the scores to the first bases of the contig a."""
    return "/".join(f"a {base} {base + 1} {score}" for base, score in enumerate(scores))


def negated(scores):
    return [-score for score in scores]


@pytest.mark.parametrize("block_characters", [1, 1000])
def test_unsorted_rows_that_span_bases_with_a_negative_minus_strand(load, monkeypatch, block_characters):
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", block_characters)
    track = load("a 4 6 2/b 1 2 9/a 1 3 5/a 3 4 0", "b 0 2 -7/a 5 6 -1/a 0 5 0")
    assert first_values(track, "a", "+") == [0, 5, 5, 0, 2, 2]
    assert first_values(track, "b", "+") == [0, 9, 0, 0, 0, 0]
    assert first_values(track, "a", "-") == [0, 0, 0, 0, 0, 1]
    assert first_values(track, "b", "-") == [7, 7, 0, 0, 0, 0]
    assert first_values(track, "c", "-") == [0] * 6


@pytest.mark.parametrize("joined_rows", [1, 1000])
def test_many_contigs_are_read_at_once_in_the_order_that_is_asked_for(load, monkeypatch, joined_rows):
    monkeypatch.setattr(stored_rows, "JOINED_ROWS", joined_rows)
    track = load("a 4 6 2/b 1 2 9/a 1 3 5", "")
    bases = Bases(["b", "a", "c", "a"], np.array([0, 2, 4, 5, 7]), np.array([0, 1, 3, 4, 1, 2, 0]))
    assert track.values_at("+", bases, unlisted=-1).tolist() == [-1, 9, -1, 2, -1, 5, -1]

    row_contigs, records = track.by_strand["+"].records_of(["b", "c", "a"])
    assert row_contigs.tolist() == [0, 2, 2]
    assert records[["start", "end", "value"]].tolist() == [(1, 2, 9), (1, 3, 5), (4, 6, 2)]


@pytest.mark.parametrize("joined_rows", [1, 1000])
def test_rows_overlap_only_within_a_contig(load, monkeypatch, joined_rows):
    monkeypatch.setattr(stored_rows, "JOINED_ROWS", joined_rows)
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", 1)
    load("a 0 9 2/b 0 9 2", "").check(LENGTHS, are_counts=True)
    with pytest.raises(InputError, match=r"line 3: the row b 8 9 .* overlaps"):
        load("a 0 9 2/b 0 9 2/b 8 9 1", "").check(LENGTHS, are_counts=True)


@pytest.mark.parametrize(
    ("plus", "minus", "expected"),
    [
        pytest.param("a 0 1 -2", "a 0 2 -3", [-3, -3], id="all negative"),
        pytest.param("a 0 1 2/a 1 2 -1", "a 0 1 -3/a 1 2 4", [-3, 4], id="both signs on both strands"),
        pytest.param("a 0 1 2/b 0 1 nan", "a 0 2 -3", [3, 3], id="only minus is negative"),
    ],
)
def test_scores_keep_their_sign_unless_only_the_minus_strand_is_negative(load, plus, minus, expected):
    track = load(plus, minus)
    track.check_signs()
    assert first_values(track, "a", "-", are_counts=False)[:2] == expected


def test_a_minus_strand_that_is_saved_over_while_the_plus_is_read_is_refused(tmp_path):
    files = TrackFiles(tmp_path / "plus", tmp_path / "minus")
    for file in files:
        file.write_text("a\t0\t1\t2\n")

    def saving_over_minus(path, stated_lengths):
        if path == files.plus:
            files.minus.write_text("a\t0\t1\t30\n")
        return track_rows(path, stated_lengths)

    with watching_inputs(), pytest.raises(InputError, match="minus changed while it was being read"):
        track_in(files, reader=saving_over_minus)


def test_a_negated_minus_strand_is_not_undone_in_silence(load, caplog):
    caplog.set_level("INFO")
    load(one_row_each(RISING), one_row_each(FALLING)).check_signs()
    assert "the minus strand is written as negative numbers" in caplog.text


@pytest.mark.parametrize(
    "scores",
    [
        pytest.param(RISING, id="positive"),
        pytest.param(FALLING, id="negative"),
        pytest.param(PEAKS_IN_NOISE, id="noisy"),
        pytest.param([*RISING, -1e9], id="one huge negative"),
        pytest.param([*FALLING, 3], id="one positive"),
    ],
)
def test_scores_that_are_alike_on_both_strands_pass_unremarked(load, caplog, scores):
    caplog.set_level("INFO")
    track = load(one_row_each(scores[:-1]), one_row_each(scores))
    track.check_signs()
    assert first_values(track, "a", "-", are_counts=False) == scores[:6]
    assert not caplog.text


@pytest.mark.parametrize(
    ("plus", "minus"),
    [
        pytest.param(FALLING, RISING, id="plus is negated"),
        pytest.param(PEAKS_IN_NOISE, negated(PEAKS_IN_NOISE), id="negated peaks in noise"),
        pytest.param(RISING + FALLING[:10], FALLING + RISING[:10], id="negated logits"),
        pytest.param([*RISING, -0.0001], FALLING, id="a stray sign on plus"),
        pytest.param(RISING, [0.5, *FALLING], id="a stray sign on minus"),
        pytest.param([], FALLING, id="negated, or logarithms on minus alone"),
    ],
)
def test_scores_that_may_or_may_not_be_negated_are_refused(load, plus, minus):
    with pytest.raises(InputError, match="the sign is ambiguous"):
        load(one_row_each(plus), one_row_each(minus)).check_signs()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["Unix", "Windows"])
@pytest.mark.parametrize(("words", "expected"), [("negated", [3, -1]), ("not negated", [-3, 1])])
def test_a_note_says_what_the_signs_cannot(tmp_path, words, expected, line_end):
    file = tmp_path / "scores.bed"
    note = f"# EPIC Bench: the values of the minus strand are {words}."
    rows = ["a 0 1 . 3 +", "a 1 2 . -1 +", "a 0 1 . -3 -", "a 1 2 . 1 -"]
    file.write_text("\n".join([note, *rows]), newline=line_end)
    track = track_in(TrackFiles(file, file))
    track.check_signs()
    assert values_at(track, "a", "-", [0, 1]) == expected


@pytest.mark.parametrize(
    ("plus", "minus", "message"),
    [
        pytest.param("a 0 1 nan", "", "not a finite number", id="NaN"),
        pytest.param("a 0 1 -2", "a 0 1 2", "plus, line 1: .* is negative.* swapped", id="swapped"),
        pytest.param("a 0 1 2", "a 0 1 2/a 1 2 -2", "minus, line 2: .* is negative", id="both signs"),
        pytest.param("a 0 3 2/a 2 4 2", "", "line 2: .* overlaps", id="overlap"),
        pytest.param("a 1 + 2/a 1 - 2/a 1 + 2", None, "line 3: .* overlaps", id="a site twice"),
        pytest.param("a 0 1 2", None, "line 1 names no strand", id="one bedGraph for both strands"),
        pytest.param(
            "a 1 + 2/a 2 - 2",
            "a 2 - 2",
            "line 2: a row of the other strand.* both files of `TrackFiles`",
            id="both strands given as one",
        ),
        pytest.param(
            one_row_each(RISING),
            one_row_each([*FALLING, 1]),
            "minus, line 41: .* is positive, but the rest",
            id="a stray sign on minus",
        ),
        pytest.param(
            one_row_each([*RISING, -1]),
            one_row_each(FALLING),
            "plus, line 41: .* is negative",
            id="a stray sign on plus",
        ),
    ],
)
def test_what_is_no_count_is_refused(load, plus, minus, message):
    with pytest.raises(InputError, match=message):
        load(plus, minus).check(LENGTHS, are_counts=True)


def test_a_score_of_zero_is_listed_and_other_bases_are_not(tmp_path):
    file = tmp_path / "scores.bed"
    file.write_text("a 0 2 . 0 +\na 3 4 . 2 +\nb 0 1 . -3 -\nb 1 5 . 0 -\n")
    track = track_in(TrackFiles(file, file), keep_zeros=True)
    assert values_at(track, "a", "+", range(5), unlisted=-np.inf) == [0, 0, -np.inf, 2, -np.inf]
    assert values_at(track, "b", "-", range(2), unlisted=-np.inf) == [3, 0]


@pytest.mark.parametrize("seed", range(5))
def test_rows_in_any_order_and_any_blocks_give_each_base_its_value(load, monkeypatch, seed):
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", 60)
    rng = np.random.default_rng(seed)
    edges = np.sort(rng.choice(300, 61, replace=False))
    scores = rng.integers(0, 4, 60)
    expected = np.zeros(300)
    expected[edges[0] : edges[-1]] = np.repeat(scores, np.diff(edges))
    row_order = range(60) if seed == 0 else rng.permutation(60)
    base_order = rng.permutation(300) if seed == 1 else np.arange(300)
    lines = [f"a {edges[row]} {edges[row + 1]} {scores[row]}" for row in row_order]

    track = load("/".join(lines), "")
    track.check(LENGTHS, are_counts=True)
    for positions in np.split(base_order, 10):
        assert values_at(track, "a", "+", positions) == expected[positions].tolist()
    with pytest.raises(InputError, match="overlaps"):
        load("/".join([*lines, "a 0 300 1"]), "").check(LENGTHS, are_counts=True)


@pytest.mark.parametrize(
    "wig",
    [
        pytest.param("variableStep chrom=a/2 5/3 5/5 2/6 2", id="variableStep"),
        pytest.param(
            "\ufefftrack type=wiggle_0/# by hand//variableStep chrom=a span=2\r/2 5.0\r/ 5 2\r/",
            id="a span, saved on Windows",
        ),
        pytest.param("fixedStep chrom=a start=1 step=1/0/5/5/0/2/2", id="fixedStep"),
        pytest.param(
            'fixedStep chrom="a" start=2 step=3 span=2/5/2/variableStep chrom=b/1 9', id="both kinds"
        ),
        pytest.param(
            "fixedstep chrom=a start=5/2/2/track name=more/variableStep chrom=a span=2/2 5", id="unsorted"
        ),
    ],
)
@pytest.mark.parametrize("block_characters", [1, 1000])
def test_wig_is_read_by_its_coordinates(load, monkeypatch, wig, block_characters):
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", block_characters)
    assert first_values(load(wig, ""), "a", "+") == [0, 5, 5, 0, 2, 2]


@pytest.mark.parametrize(
    "wig",
    [
        pytest.param("variableStep chrom=a/0 5", id="position 0"),
        pytest.param("variableStep chrom=a/2", id="no value"),
        pytest.param("variableStep chrom=a/2 1,5", id="decimal comma"),
        pytest.param("variableStep chrom=a/2 1_0", id="underscore"),
        pytest.param("variableStep chrom=a/2 NA", id="NA"),
        pytest.param("variableStep chrom=a/a 1 2 3", id="a row of bedGraph"),
        pytest.param("#/fixedStep chrom=a step=1", id="no start"),
        pytest.param("#/fixedStep chrom=a start=1 step=0", id="step 0"),
        pytest.param("#/fixedStep chrom=a start=1 spam=2", id="an unknown setting"),
        pytest.param("#/variableStep span=1", id="no contig"),
        pytest.param("fixedStep chrom=a start=1 step=1/2 5", id="a position under fixedStep"),
    ],
)
def test_a_damaged_wig_names_its_line(load, wig):
    with pytest.raises(InputError, match=r"plus, line 2: found .* which is not WIG"):
        load(wig, "")


def test_a_row_may_reach_the_contigs_end_but_not_pass_it(load):
    track = load("a 0 1 2", "a 4 6 2")
    track.check({"a": 6}, are_counts=True)
    with pytest.raises(InputError, match=r"minus, line 1: .* past the contig's end at 5"):
        track.check({"a": 5}, are_counts=True)


@pytest.mark.parametrize(
    ("in_file", "in_genome"),
    [("chr1", "1"), ("I", "chrI"), ("Chr1", "chr1"), ("MT", "chrM"), ("Mito", "chrmt"), ("gi%7C7", "gi|7")],
)
def test_another_spelling_of_a_contig_is_matched(load, caplog, in_file, in_genome):
    track = load(f"a 1 + 2/{in_file} 2 - 7", lengths={"a": 6, in_genome: 6})
    assert first_values(track, in_genome, "-") == [0, 7, 0, 0, 0, 0]
    assert not caplog.text


def test_contigs_are_matched_only_one_to_one(load):
    track = load("1 1 + 2/chr1 1 + 3", lengths={"chr1": 6, "1": 6})
    assert first_values(track, "1", "+")[0] == 2
    assert first_values(track, "chr1", "+")[0] == 3
    with pytest.raises(InputError, match="says Chr1, but the genome has chr1 and 1"):
        load("Chr1 1 + 2", lengths={"chr1": 6, "1": 6})
    with pytest.raises(InputError, match="has both 1 and chr1 for chr1"):
        load("1 1 + 2/chr1 1 - 3", lengths={"chr1": 6})


def test_contigs_that_the_genome_lacks_are_counted(load, caplog):
    text = "a 1 + 2/spike 1 + 2/spike 1 - 2/phage 3 - 1"
    load(text)
    assert "3 rows on 2 contigs that match none of the genome's, such as spike" in caplog.text
    with pytest.raises(InputError, match="shares no contig"):
        load(text, lengths={"z": 5})


@pytest.mark.parametrize(
    ("magic", "message"),
    [
        pytest.param(b"BAM\1", "prepare --bam", id="BAM"),
        pytest.param(b"\xeb\xf2\x89\x87", "bigBedToBed", id="bigBed"),
    ],
)
def test_a_binary_file_is_named_with_the_way_out(tmp_path, magic, message):
    file = tmp_path / "file"
    file.write_bytes(gzip.compress(magic + b"\xff" * 9))
    with pytest.raises(InputError, match=message):
        track_in(TrackFiles(file, file))


def save_bigwig(file, length, rows):
    """A bigWig with one contig, a, and these rows of a start, an end and a value."""
    starts, ends, values = (np.array(column) for column in zip(*rows, strict=True))
    write_bigwig(file, {"a": length}, [Runs("a", starts, ends, values)])


@pytest.fixture
def bigwigs(tmp_path):
    """A pair whose names do not say what they are, with a negated minus strand."""
    files = TrackFiles(tmp_path / "plus.any", tmp_path / "minus.any")
    save_bigwig(files.plus, 6, [(1, 3, 4.0)])
    save_bigwig(files.minus, 6, [(1, 3, -4.0)])
    return files


def test_bigwig_is_known_by_its_content_and_another_length_is_another_assembly(bigwigs):
    track = track_in(bigwigs, {"a": 6})
    assert first_values(track, "a", "+") == [0, 4, 4, 0, 0, 0]
    assert first_values(track, "a", "-") == [0, 4, 4, 0, 0, 0]
    with pytest.raises(InputError, match="gives a the length 6, but the genome gives it 5"):
        track_in(bigwigs, {"a": 5})


def test_a_bigwig_whose_contigs_end_with_their_rows_is_read(bigwigs, caplog):
    for file in bigwigs:
        save_bigwig(file, 3, [(1, 3, 4.0)])
    track_in(bigwigs, {"a": 6})
    assert "gives a the length 3, but the genome gives it 6" in caplog.text


def test_nan_in_a_bigwig_is_no_row_unless_a_score_is_needed_there(bigwigs):
    save_bigwig(bigwigs.plus, 6, [(0, 2, np.nan), (2, 3, 4.0)])
    counts = track_in(bigwigs, {"a": 6})
    assert first_values(counts, "a", "+") == [0, 0, 4, 0, 0, 0]

    scores = track_in(bigwigs, {"a": 6}, keep_zeros=True)
    scores.check({"a": 6}, are_counts=False)
    assert values_at(scores, "a", "+", [2, 3]) == [4, 0]
    with pytest.raises(InputError, match=r"the row a 0 2 .*is not a finite number"):
        values_at(scores, "a", "+", [1, 2])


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
