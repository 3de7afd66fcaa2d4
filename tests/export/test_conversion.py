"""`convert`: from each form of scores to a submission, a vector of counts or tracks for a browser."""

import gzip
import json
import logging
import shutil
import tempfile
import tracemalloc
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pybigtools
import pytest

from challenge import lab, naive
from epic_bench import api
from epic_bench.errors import InputError, OutputError
from epic_bench.export import conversion
from epic_bench.opening import chunks
from epic_bench.opening.raw import TypedFile
from epic_bench.vectors import binary
from opening.toy_scores import STRAND_WORDS, bare_challenge
from saved import room_for, save

RNG = np.random.default_rng(0)
# Runs of four equal values, and of zeros, which cross the whitelist's gaps.
ARRAYS = {
    (contig, strand): np.repeat(RNG.integers(-30_000, 100_001, length // 4).clip(0) / 1e5, 4)
    for contig, length in lab.LENGTHS.items()
    for strand in "+-"
}
BY_NAME = {f"{contig}.{STRAND_WORDS[strand]}": array for (contig, strand), array in ARRAYS.items()}
BY_SITE = {(contig, base, strand): ARRAYS[contig, strand][base] for contig, base, strand in lab.SITES}


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return lab.challenge(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def vector(challenge):
    return naive.in_template_order(challenge, ARRAYS)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BASES", 301)
    monkeypatch.setattr(binary, "CHUNK_VALUES", 1000)


def warnings_in(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def as_npz(folder, arrays=BY_NAME):
    np.savez_compressed(folder / "scores.npz", **arrays)
    return folder / "scores.npz"


def as_folder(folder):
    for name, array in BY_NAME.items():
        np.save(folder / f"{name}.npy", array)
    return folder


def as_bed(folder, values_by_site=BY_SITE):
    file = lab.write_bed6(folder / "track.bed", values_by_site)
    return api.TrackFiles(file, file)


def as_bedgraphs_with_minus_negated(folder):
    plus = lab.write_bedgraph(folder / "plus", BY_SITE, "+")
    minus = lab.write_bedgraph(folder / "minus", BY_SITE, "-", -1)
    return api.TrackFiles(plus, minus)


def listed_values(files):
    """The value at each site that has a row, in one BED or in a pair of bigWigs."""
    rows = []
    if len(files) == 1:
        for contig, start, end, _, value, strand in naive.read_table(Path(files[0])):
            rows.append((contig, strand, int(start), int(end), float(value)))
    else:
        for file, strand in zip(files, "+-", strict=True):
            bigwig = pybigtools.open(str(file))
            rows += [(contig, strand, *row) for contig in bigwig.chroms() for row in bigwig.records(contig)]
    pairs = [
        ((contig, base, strand), value)
        for contig, strand, start, end, value in rows
        for base in range(start, end)
    ]
    values = dict(pairs)
    assert len(values) == len(pairs), "A site has two rows."
    return values


def with_minus_negated(values_by_site):
    return {
        (contig, base, strand): -value if strand == "-" else value
        for (contig, base, strand), value in values_by_site.items()
    }


FORMS = {
    "array": lambda folder, vector: vector,
    "float32 .npy": lambda folder, vector: save(folder / "scores.npy", vector.astype(np.float32)),
    "text": lambda folder, vector: save(folder / "scores.txt", vector, "{:.5f}".format),
    "dictionary": lambda folder, vector: ARRAYS,
    ".npz": lambda folder, vector: as_npz(folder),
    "folder": lambda folder, vector: as_folder(folder),
    "BED6": lambda folder, vector: as_bed(folder),
    "bedGraph": lambda folder, vector: as_bedgraphs_with_minus_negated(folder),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_scores_gives_one_submission(challenge, vector, tmp_path, caplog, form):
    output = tmp_path / "out/lab.txt.gz"
    record = api.convert(FORMS[form](tmp_path, vector), challenge, output)
    assert naive.read_text(output) == "".join(f"{value:.5f}\n" for value in vector)
    assert record["map"] == "round"
    assert record["files"] == [str(output)]
    assert not warnings_in(caplog)
    assert api.validate(output, len(vector)).is_ok(strict=True)


def test_the_command_rescales_ranks_on_a_held_out_challenge(challenge, vector, tmp_path, cli):
    held = api.holdout(challenge, tmp_path / "held", contigs="chrX")
    chosen = ["--public-ref-dir", held.parent, "--challenge", "lab", "--rank-power", 0.7]
    done = cli("convert", as_npz(tmp_path), *chosen, "--output", tmp_path / "out.txt.gz")
    expected = naive.rank_power(naive.in_template_order(held, ARRAYS), 0.7, len(vector))
    assert np.array_equal(naive.read_vector(tmp_path / "out.txt.gz"), expected / 1e5)
    assert json.loads(done.stdout)["rank_length"] == len(vector)


def test_bed_has_a_row_for_each_run(challenge, vector, tmp_path):
    api.convert(vector, challenge, tmp_path / "out.bed")
    expected = {site: BY_SITE[site] for site in naive.sites(challenge) if BY_SITE[site]}
    assert listed_values([tmp_path / "out.bed"]) == expected
    assert len(naive.read_table(tmp_path / "out.bed")) < len(expected) / 3


def test_bigwigs_hold_each_strand(challenge, vector, tmp_path):
    api.convert(vector, challenge, tmp_path / "out.bw")
    files = [tmp_path / "out.plus.bw", tmp_path / "out.minus.bw"]
    expected = {site: float(np.float32(BY_SITE[site])) for site in naive.sites(challenge) if BY_SITE[site]}
    assert listed_values(files) == expected
    for file in files:
        assert pybigtools.open(str(file)).chroms() == lab.LENGTHS


@pytest.mark.parametrize("name", ["train.bed", "train.bw"])
def test_train_counts_with_the_minus_strand_negated(challenge, tmp_path, caplog, name):
    counts = challenge / "for_participants/csRNA-train.txt.gz"
    with pytest.raises(InputError, match="Add `part='train'`"):
        api.convert(counts, challenge, tmp_path / name)
    files = api.convert(counts, challenge, tmp_path / name, part="train", negate_minus=True)["files"]
    first = lab.reads(1)
    second = lab.reads(2)
    reads = {site: first.get(site, 0) + second.get(site, 0) for site in naive.sites(challenge, "train")}
    assert listed_values(files) == with_minus_negated({site: count for site, count in reads.items() if count})
    assert not caplog.text


def test_bigwig_rounds_ordinary_floats_and_says_so(challenge, vector, tmp_path, caplog):
    scores = np.random.default_rng(0).normal(size=len(vector))
    scores[0] = 1e-60
    files = api.convert(scores, challenge, tmp_path / "out.bw", negate_minus=True)["files"]
    rounded = dict(zip(naive.sites(challenge), np.float32(scores).tolist(), strict=True))
    assert listed_values(files) == with_minus_negated(rounded)
    assert f"{len(scores)} values were rounded to about seven digits. 1 of them were too" in caplog.text
    assert "Some values were negative already" in caplog.text


SIGNED = {
    "all zeros": ([0, 0, 0], [0, 0, 0]),
    "zeros on plus": ([0, 0, 0], [0, 2, 3]),
    "zeros on minus": ([0, 2, 3], [0, 0, 0]),
    "logarithms on minus alone": ([0, 0, 0], [-1, -2, -3]),
    "a sign for each strand": ([1, 2, 3], [-1, -2, 0]),
    "logarithms": ([-1, -2, -3], [-4, -5, -6]),
    "logits": ([-2, 0, 2], [3, -3, 0]),
}


@pytest.mark.parametrize("negate_minus", [False, True], ids=["as they are", "negated"])
@pytest.mark.parametrize("name", ["out.bed", "out.bed.gz", "out.bw"])
@pytest.mark.parametrize("signs", SIGNED)
def test_a_track_reads_back_whatever_its_signs(tmp_path, signs, name, negate_minus):
    challenge = bare_challenge(tmp_path, [("a", 0, 3)], {"train": 9, "a": 3})
    plus, minus = SIGNED[signs]
    api.convert(plus + minus, challenge, tmp_path / name, negate_minus=negate_minus)
    api.convert(tmp_path / name, challenge, tmp_path / "back.txt.gz", raw=True)
    assert naive.read_vector(tmp_path / "back.txt.gz").tolist() == plus + minus


def test_zeros_still_tie_after_a_bigwig_with_an_empty_strand(tmp_path):
    challenge = bare_challenge(tmp_path, [("a", 0, 3)], {"a": 3})
    scores = np.array([0, 0, 7, 0, 0, 0])
    api.convert(scores, challenge, tmp_path / "out.bw")
    api.convert(tmp_path / "out.bw", challenge, tmp_path / "back.txt.gz")
    expected = naive.rank_power(scores, 0.3, len(scores)) / 1e5
    assert np.array_equal(naive.read_vector(tmp_path / "back.txt.gz"), expected)


def test_a_negated_file_is_not_taken_for_the_plus_strand(tmp_path):
    challenge = bare_challenge(tmp_path, [("a", 0, 2)], {"a": 2})
    plus, minus = api.convert([-2, 2, 3, -3], challenge, tmp_path / "out.bw", negate_minus=True)["files"]
    with pytest.raises(InputError, match=r"out.minus.bw holds a negated minus strand"):
        api.convert(api.TrackFiles(minus, plus), challenge, tmp_path / "back.txt.gz")


def test_a_bin_of_a_type_that_epic_lacks_is_named_as_such(tmp_path):
    challenge = bare_challenge(tmp_path, [("a", 0, 3)], {"a": 3})
    file = tmp_path / "scores.bin"
    file.write_bytes((6).to_bytes(8, "little") + np.ones(6, np.float16).tobytes())
    with pytest.raises(InputError, match=r"not 6 raw values of float16.* holds only float64"):
        api.convert(TypedFile(str(file), "float16"), challenge, tmp_path / "out.txt.gz")


def test_raw_scores_are_written_only_once(challenge, vector, tmp_path, monkeypatch):
    write_submission = Mock(wraps=conversion.write_submission)
    monkeypatch.setattr(conversion, "write_submission", write_submission)
    api.convert(vector + 2, challenge, tmp_path / "out.txt.gz")
    assert write_submission.call_count == 1


def test_a_contig_may_be_as_long_as_bigwig_allows_and_no_longer(tmp_path):
    longest = 2**32 - 1
    challenge = bare_challenge(tmp_path, [("a", longest - 2, longest)], {"a": longest})
    files = api.convert([1, 2, 3, 4], challenge, tmp_path / "out.bw")["files"]
    assert pybigtools.open(files[0]).chroms() == {"a": longest}
    api.convert(tmp_path / "out.bw", challenge, tmp_path / "back.txt.gz", raw=True)
    assert naive.read_vector(tmp_path / "back.txt.gz").tolist() == [1, 2, 3, 4]

    bare_challenge(tmp_path, [("a", 0, 2)], {"a": 2, "unscored": longest + 1})
    with pytest.raises(InputError, match=r"unscored has 4,294,967,296 bases, but bigWig cannot .* Write BED"):
        api.convert([1, 2, 3, 4], challenge, tmp_path / "out.bw")


def test_a_template_whose_rows_do_not_ascend_can_be_written_only_as_bed(tmp_path):
    challenge = bare_challenge(tmp_path, [("a", 5, 6), ("b", 0, 1), ("a", 0, 1)], {"a": 9, "b": 9})
    scores = [1, 2, 3, 4, 5, 6]
    with pytest.raises(InputError, match="rows ascend within each contig"):
        api.convert(scores, challenge, tmp_path / "out.bw")
    api.convert(scores, challenge, tmp_path / "out.bed")
    api.convert(tmp_path / "out.bed", challenge, tmp_path / "back.txt.gz", raw=True)
    assert naive.read_vector(tmp_path / "back.txt.gz").tolist() == scores


def test_rows_do_not_depend_on_the_chunks(challenge, vector, tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "CHUNK_VALUES", 7)
    api.convert(vector, challenge, tmp_path / "small.bed")
    monkeypatch.setattr(binary, "CHUNK_VALUES", 10**6)
    api.convert(vector, challenge, tmp_path / "large.bed")
    assert (tmp_path / "small.bed").read_bytes() == (tmp_path / "large.bed").read_bytes()


def test_scratch_for_a_track_follows_its_rows(challenge, vector, tmp_path):
    is_called = np.arange(len(vector)) % 1000 == 0
    with room_for(200):
        api.convert(is_called, challenge, tmp_path / "out.bed")
    called_sites = [naive.sites(challenge)[offset] for offset in np.flatnonzero(is_called)]
    assert listed_values([tmp_path / "out.bed"]) == dict.fromkeys(called_sites, 1)


@pytest.mark.parametrize("form", ["one large array", "small arrays", "long decimals", "track"])
def test_a_full_scratch_disk_is_named_and_not_the_output(challenge, vector, tmp_path, monkeypatch, form):
    raw = vector * np.pi
    forms = {
        "one large array": lambda: as_npz(tmp_path, {"scores": raw}),
        "small arrays": lambda: as_npz(tmp_path),
        "long decimals": lambda: save(tmp_path / "scores.txt", raw),
        "track": lambda: as_bed(tmp_path),
    }
    scores = forms[form]()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with room_for(5000), pytest.raises(OutputError) as refusal:
        api.convert(scores, challenge, tmp_path / "roomy/out.txt.gz")
    assert str(refusal.value).startswith(f"A scratch file in TMPDIR ({tmp_path}) could not be written")


@pytest.mark.parametrize("name", ["out.bed.gz", "out.bw"])
@pytest.mark.parametrize("kind", ["submission", "truth", "empty minus strand"])
def test_the_round_trip_is_exact(challenge, vector, tmp_path, name, kind):
    is_on_plus = np.arange(len(vector)) < len(vector) / 2
    sources = {
        "submission": naive.write_levels(tmp_path / "in.txt.gz", vector),
        "truth": challenge / "ground_truth/csRNA-test.txt.gz",
        "empty minus strand": naive.write_levels(tmp_path / "plus.txt.gz", np.where(is_on_plus, vector, 0)),
    }
    files = api.convert(sources[kind], challenge, tmp_path / name)["files"]
    api.convert(api.TrackFiles(files[0], files[-1]), challenge, tmp_path / "back.txt.gz", raw=kind == "truth")
    assert naive.read_text(tmp_path / "back.txt.gz") == naive.read_text(sources[kind])


def with_nan_at_151(array):
    return np.where(np.arange(len(array)) == 151, np.nan, array)


# By the message that they must get.
BAD_SCORES = {
    "is one strand missing": lambda folder, vector: vector[: len(vector) // 2],
    r"shape \(3, 1172\)": lambda folder, vector: vector.reshape(3, -1),
    "must be real numbers": lambda folder, vector: vector.astype(complex),
    r"chr10:172:\+": lambda folder, vector: with_nan_at_151(vector),
    "no array chr10.plus": lambda folder, vector: as_npz(folder, {"chr1.plus": vector}),
    "chr1.minus has a NaN .* index 151": lambda folder, vector: (
        ARRAYS | {("chr1", "-"): with_nan_at_151(ARRAYS["chr1", "-"])}
    ),
    "each of the contig's 1100 bases": lambda folder, vector: ARRAYS | {("chr1", "-"): vector[:1078]},
    "no .npz file": lambda folder, vector: naive.write_table(folder / "scores.npz", [[1]]),
    "cannot be opened": lambda folder, vector: folder / "absent.npy",
    "past the contig's end": lambda folder, vector: as_bed(folder, {("chr1", 1100, "+"): 1}),
    "shares no contig": lambda folder, vector: as_bed(folder, {("7", 0, "+"): 1}),
}


@pytest.mark.parametrize("message", BAD_SCORES)
def test_bad_scores_leave_the_earlier_output(challenge, vector, tmp_path, message):
    output = tmp_path / "out" / "lab.txt.gz"
    output.parent.mkdir()
    output.write_text("earlier")
    with pytest.raises(InputError, match=message):
        api.convert(BAD_SCORES[message](tmp_path, vector), challenge, output)
    assert naive.snapshot(output.parent) == {"lab.txt.gz": b"earlier"}


@pytest.mark.parametrize(
    ("name", "choices", "message"),
    [
        pytest.param("out.txt", {}, "must end in .txt.gz", id="no known ending"),
        pytest.param("out.bed", {"rank_power": 0.5}, "A map is for a submission", id="a mapped track"),
        pytest.param(
            "out.txt.gz", {"raw": True, "divide": True}, "A map is for a submission", id="mapped counts"
        ),
        pytest.param("in.txt.gz", {}, "is the input too", id="the input"),
        pytest.param("out.bw", {}, r"1e\+39 is too large for bigWig", id="beyond single precision"),
        pytest.param(
            "out.txt.gz", {"negate_minus": True}, "`negate_minus` is for tracks", id="a negated submission"
        ),
        pytest.param(
            "out.txt.gz",
            {"part": "train"},
            "A submission is of the test part.*`raw=True`",
            id="a submission of the train part",
        ),
        pytest.param("out.bw", {"part": "all"}, "train or test", id="no known part"),
    ],
)
def test_outputs_that_are_refused(challenge, vector, tmp_path, name, choices, message):
    source = tmp_path / "in.txt.gz"
    source.write_bytes(gzip.compress(b"1e39\n" * len(vector)))
    before = naive.snapshot(tmp_path)
    with pytest.raises(InputError, match=message):
        api.convert(source, challenge, tmp_path / name, **choices)
    assert naive.snapshot(tmp_path) == before


def test_the_command_takes_scores_in_one_way(challenge, tmp_path, cli):
    chosen = ["--both", __file__, "--challenge", challenge, "--output", tmp_path / "out.txt.gz"]
    assert "in one way" in cli("convert", "scores.npy", *chosen, status=1).stderr


def test_only_a_submission_can_come_through_a_pipe(challenge, vector, tmp_path, cli):
    output = tmp_path / "out.txt.gz"
    command = ["convert", "-", "--challenge", challenge, "--output", output]
    submission = "".join(f"{value:.5f}\n" for value in vector)
    raw = "".join(f"{2 * value:.5f}\n" for value in vector)
    assert "not standard input" in cli(*command, input=raw, status=1).stderr
    cli(*command, input=submission)
    assert naive.read_text(output) == submission


def test_a_genome_needs_no_index(challenge, vector, tmp_path):
    bare = shutil.copytree(challenge, tmp_path / "lab", ignore=shutil.ignore_patterns("*.fai"))
    api.convert(ARRAYS, bare, tmp_path / "out.txt.gz")
    assert np.array_equal(naive.read_vector(tmp_path / "out.txt.gz"), vector)


def peak_memory_of_ranking(folder, length):
    challenge = bare_challenge(folder, [("a", 0, length // 2)], {"a": length})
    scores = save(folder / "scores.npy", np.random.default_rng(0).random(length))
    tracemalloc.start()
    api.convert(scores, challenge, folder / "out.txt.gz", rank_power=0.7)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def test_ranking_holds_no_copy_of_the_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "CHUNK_VALUES", 1 << 15)
    # Tracing the writer's table of levels is slow, and that table does not grow.
    monkeypatch.setattr(conversion, "write_submission", lambda path, pieces: sum(map(len, pieces)))
    smaller = peak_memory_of_ranking(tmp_path, 4_400_000)
    larger = peak_memory_of_ranking(tmp_path, 6_600_000)
    bytes_per_score = (larger - smaller) / 2_200_000
    assert bytes_per_score < 1
