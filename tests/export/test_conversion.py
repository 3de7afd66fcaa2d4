import gzip
import json
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pybigtools
import pytest

from challenge import lab, naive
from epic_bench import api
from epic_bench.challenge import template
from epic_bench.errors import InputError
from epic_bench.export import conversion
from epic_bench.vectors import binary
from places import ROOT
from saved import room_for

WORDS = {"+": "plus", "-": "minus"}
_rng = np.random.default_rng(0)
# Runs of equal values and of zeros, which cross the whitelist's gaps.
ARRAYS = {
    (contig, strand): np.repeat(_rng.integers(-30_000, 100_001, length // 4).clip(0) / 1e5, 4)
    for contig, length in lab.LENGTHS.items()
    for strand in WORDS
}
NAMED = {f"{contig}.{WORDS[strand]}": array for (contig, strand), array in ARRAYS.items()}
BY_SITE = {site: ARRAYS[site[0], site[2]][site[1]] for site in lab.SITES}


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return lab.challenge(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def vector(challenge):
    return naive.in_template_order(challenge, ARRAYS)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(template, "CHUNK_BASES", 301)
    monkeypatch.setattr(binary, "CHUNK_VALUES", 1000)


def saved(path, array):
    np.save(path, array)
    return path


def as_npz(folder, arrays=NAMED):
    np.savez_compressed(folder / "scores.npz", **arrays)
    return folder / "scores.npz"


def as_folder(folder):
    for name, array in NAMED.items():
        np.save(folder / f"{name}.npy", array)
    return folder


FORMS = {
    "array": lambda folder, vector: vector,
    "float32 .npy": lambda folder, vector: saved(folder / "scores.npy", vector.astype(np.float32)),
    "text": lambda folder, vector: naive.write_table(folder / "scores.txt", vector[:, None]),
    "dictionary": lambda folder, vector: ARRAYS,
    ".npz": lambda folder, vector: as_npz(folder),
    "folder": lambda folder, vector: as_folder(folder),
    "BED6": lambda folder, vector: api.TrackFiles(*[lab.write_bed6(folder / "both.bed", BY_SITE)] * 2),
    "bedGraph": lambda folder, vector: api.TrackFiles(
        lab.write_bedgraph(folder / "plus", BY_SITE, "+"),
        lab.write_bedgraph(folder / "minus", BY_SITE, "-", -1),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_scores_gives_one_submission(challenge, vector, tmp_path, caplog, form):
    record = api.convert(FORMS[form](tmp_path, vector), challenge, output := tmp_path / "out/lab.txt.gz")
    assert naive.read_text(output) == "".join(f"{value:.5f}\n" for value in vector)
    assert (record["map"], record["files"], caplog.text) == ("round", [str(output)], "")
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
    rows = naive.read_table(tmp_path / "out.bed")
    found = [
        ((c, at, s), float(value))
        for c, start, end, _, value, s in rows
        for at in range(int(start), int(end))
    ]
    assert sorted(found) == sorted((site, BY_SITE[site]) for site in naive.sites(challenge) if BY_SITE[site])
    assert len(rows) < len(found) / 3


def test_bigwigs_hold_each_strand(challenge, vector, tmp_path):
    api.convert(vector, challenge, tmp_path / "out.bw")
    scored = set(naive.sites(challenge))
    for strand, word in WORDS.items():
        with pybigtools.open(str(tmp_path / f"out.{word}.bw")) as bigwig:
            for contig in lab.TEST_CONTIGS:
                expected = [
                    value * ((contig, at, strand) in scored)
                    for at, value in enumerate(ARRAYS[contig, strand])
                ]
                found = np.zeros(bigwig.chroms()[contig])
                for start, end, value in bigwig.records(contig):
                    found[start:end] = value
                assert np.array_equal(found, np.float32(expected))


def bases_in(files):
    """The value at each site of a BED, or of a pair of bigWigs."""
    if len(files) == 1:
        rows = [(c, int(a), int(b), float(x), s) for c, a, b, _, x, s in naive.read_table(Path(files[0]))]
    else:
        opened = zip(map(pybigtools.open, files), WORDS, strict=True)
        rows = [(c, *row, s) for bigwig, s in opened for c in bigwig.chroms() for row in bigwig.records(c)]
    return {(c, at, s): value for c, start, end, value, s in rows for at in range(start, end) if value}


@pytest.mark.parametrize("name", ["train.bed", "train.bw"])
def test_train_counts_with_the_minus_strand_negated(challenge, tmp_path, caplog, name):
    counts = challenge / "for_participants/csRNA-train.txt.gz"
    with pytest.raises(InputError, match="Add `part='train'`"):
        api.convert(counts, challenge, tmp_path / name)
    files = api.convert(counts, challenge, tmp_path / name, part="train", negate_minus=True)["files"]
    reads = {s: lab.reads(1).get(s, 0) + lab.reads(2).get(s, 0) for s in naive.sites(challenge, "train")}
    assert bases_in(files) == {site: -n if site[2] == "-" else n for site, n in reads.items() if n}
    assert not caplog.text


def test_bigwig_rounds_ordinary_floats_and_says_so(challenge, vector, tmp_path, caplog):
    scores = np.r_[1e-60, np.random.default_rng(0).normal(size=len(vector) - 1)]
    files = api.convert(scores, challenge, tmp_path / "out.bw", negate_minus=True)["files"]
    sites = zip(naive.sites(challenge)[1:], np.float32(scores[1:]).tolist(), strict=True)
    assert bases_in(files) == {site: -value if site[2] == "-" else value for site, value in sites}
    assert f"{len(scores)} values were rounded to about seven digits. 1 of them were too" in caplog.text
    assert "Some values were negative already" in caplog.text


def test_rows_do_not_depend_on_the_pieces(challenge, vector, tmp_path, monkeypatch):
    for size in (7, 10**6):
        monkeypatch.setattr(binary, "CHUNK_VALUES", size)
        api.convert(vector, challenge, tmp_path / f"{size}.bed")
    assert len({file.read_bytes() for file in tmp_path.iterdir()}) == 1


def test_scratch_for_a_track_follows_its_rows(challenge, vector, tmp_path):
    with room_for(200):
        api.convert(np.arange(len(vector)) % 1000 == 0, challenge, tmp_path / "out.bed")
    assert bases_in([tmp_path / "out.bed"]) == dict.fromkeys(naive.sites(challenge)[::1000], 1)


@pytest.mark.parametrize("name", ["out.bed.gz", "out.bw"])
@pytest.mark.parametrize("kind", ["submission", "truth", "empty minus strand"])
def test_the_round_trip_is_exact(challenge, vector, tmp_path, name, kind):
    source = challenge / "ground_truth/csRNA-test.txt.gz"
    if kind != "truth":
        is_kept = (np.arange(len(vector)) < len(vector) / 2) | (kind == "submission")
        source = naive.write_levels(tmp_path / "in.txt.gz", vector * is_kept)
    files = api.convert(source, challenge, tmp_path / name)["files"]
    api.convert(api.TrackFiles(files[0], files[-1]), challenge, tmp_path / "back.txt.gz", raw=kind == "truth")
    assert naive.read_text(tmp_path / "back.txt.gz") == naive.read_text(source)


def with_nan(array):
    return np.where(np.arange(len(array)) == 151, np.nan, array)


def track(folder, counts):
    return api.TrackFiles(*[lab.write_bed6(folder / "track.bed", counts)] * 2)


REFUSED = {
    "is one strand missing": lambda folder, vector: vector[: len(vector) // 2],
    r"shape \(3, 1172\)": lambda folder, vector: vector.reshape(3, -1),
    r"chr10:172:\+": lambda folder, vector: with_nan(vector),
    "no array chr10.plus": lambda folder, vector: as_npz(folder, {"chr1.plus": vector}),
    "chr1.minus has a NaN .* index 151": lambda folder, _: (
        ARRAYS | {("chr1", "-"): with_nan(ARRAYS["chr1", "-"])}
    ),
    "each of the contig's 1100 bases": lambda folder, vector: ARRAYS | {("chr1", "-"): vector[:1078]},
    "no .npz file": lambda folder, vector: naive.write_table(folder / "scores.npz", [[1]]),
    "cannot be opened": lambda folder, vector: folder / "absent.npy",
    "past the contig's end": lambda folder, vector: track(folder, {("chr1", 1100, "+"): 1}),
    "shares no contig": lambda folder, vector: track(folder, {("7", 0, "+"): 1}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_scores_leave_the_earlier_output(challenge, vector, tmp_path, message):
    (output := tmp_path / "out" / "lab.txt.gz").parent.mkdir()
    output.write_text("earlier")
    with pytest.raises(InputError, match=message):
        api.convert(REFUSED[message](tmp_path, vector), challenge, output)
    assert naive.snapshot(output.parent) == {"lab.txt.gz": b"earlier"}


@pytest.mark.parametrize(
    ("name", "choices", "message"),
    [
        ("out.txt", {}, "must end in .txt.gz"),
        ("out.bed", {"rank_power": 0.5}, "A map is for a submission"),
        ("out.txt.gz", {"raw": True, "divide": True}, "A map is for a submission"),
        ("in.txt.gz", {}, "is the input too"),
        ("out.bw", {}, r"1e\+39 is too large for bigWig"),
        ("out.txt.gz", {"negate_minus": True}, "`negate_minus` is for tracks"),
        ("out.txt.gz", {"part": "train"}, "A submission is of the test part.*`raw=True`"),
        ("out.bw", {"part": "all"}, "train or test"),
    ],
)
def test_outputs_that_are_refused(challenge, vector, tmp_path, name, choices, message):
    (source := tmp_path / "in.txt.gz").write_bytes(gzip.compress(b"1e39\n" * len(vector)))
    before = naive.snapshot(tmp_path)
    with pytest.raises(InputError, match=message):
        api.convert(source, challenge, tmp_path / name, **choices)
    assert naive.snapshot(tmp_path) == before


def test_the_command_takes_scores_in_one_way(challenge, tmp_path, cli):
    chosen = ["--both", __file__, "--challenge", challenge, "--output", tmp_path / "out.txt.gz"]
    assert "in one way" in cli("convert", "scores.npy", *chosen, status=1).stderr


def test_only_a_submission_can_come_through_a_pipe(challenge, vector, tmp_path):
    output = tmp_path / "out.txt.gz"
    command = [
        sys.executable,
        ROOT / "bin/epic-bench",
        "convert",
        "-",
        "--challenge",
        challenge,
        "--output",
        output,
    ]
    raw, ready = ("".join(f"{value:.5f}\n" for value in vector * factor) for factor in (2, 1))
    assert "not standard input" in subprocess.run(command, input=raw, text=True, capture_output=True).stderr
    subprocess.run(command, input=ready, text=True, check=True)
    assert naive.read_text(output) == ready


def test_a_genome_needs_no_index(challenge, vector, tmp_path):
    bare = shutil.copytree(challenge, tmp_path / "lab", ignore=shutil.ignore_patterns("*.fai"))
    api.convert(ARRAYS, bare, tmp_path / "out.txt.gz")
    assert np.array_equal(naive.read_vector(tmp_path / "out.txt.gz"), vector)


def test_ranking_holds_no_copy_of_the_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "CHUNK_VALUES", 1 << 15)
    # Tracing the writer's table of levels is slow, and that table does not grow.
    monkeypatch.setattr(conversion, "write_submission", lambda path, pieces: sum(map(len, pieces)))
    peaks, step = [], 2_200_000
    (tmp_path / "for_participants").mkdir()
    for length in (2 * step, 3 * step):
        rows = [("a", 0, length // 2, ".", 0, strand) for strand in WORDS]
        naive.write_table(tmp_path / "for_participants/template.test.bed.gz", rows)
        scores = saved(tmp_path / "scores.npy", np.random.default_rng(0).random(length))
        tracemalloc.start()
        api.convert(scores, tmp_path, tmp_path / "out.txt.gz", rank_power=0.7)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[1] - peaks[0]) / step < 1
