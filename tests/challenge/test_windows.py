import gzip
import multiprocessing
import pickle
import random
import shutil
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from challenge import lab, naive
from epic_bench import api

READS = Counter(lab.reads(1)) + Counter(lab.reads(2))
PARTS = {"train": ["chr2", "scaffold.7", "chrX"], "test": ["chr10", "chr1"]}
SCORED = {(contig, at) for contig, start, end in lab.WHITELIST for at in range(start, end)}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/epic-bench"


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return lab.challenge(tmp_path_factory.mktemp("lab"))


def expected(contig, start, input_length, width, is_reversed=False):
    """Codes, counts and scored bases, a base at a time, as read along one strand."""
    margin = (input_length - width) // 2
    positions = list(range(start, start + width))
    strands = "+-"
    if is_reversed:
        positions.reverse()
        strands = "-+"
    word = naive.word_at(lab.GENOME, (contig, positions[0], strands[0]), margin, width - 1 + margin)
    codes = ["ACGTN".index(base) for base in word]
    scored = [(contig, at) in SCORED for at in positions]
    counts = [
        [READS[contig, at, strand] if (contig, at) in SCORED else 0 for at in positions] for strand in strands
    ]
    return [codes, counts, scored]


def plain(window):
    """Its three arrays as lists."""
    return [array.tolist() for array in window]


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize(("input_length", "width"), [(30, 10), (1, 1), (64, 64), (2114, 1000), (21, 7)])
def test_windows_are_the_tiles_that_hold_a_scored_base(challenge, part, input_length, width):
    windows = api.Windows(challenge, part, input_length, width, encoding="codes")
    tiles = list(
        dict.fromkeys((contig, at // width * width) for contig, at, _ in naive.sites(challenge, part))
    )
    assert [windows.locate(i) for i in range(len(windows))] == tiles
    assert list(map(plain, windows)) == [expected(*tile, input_length, width) for tile in tiles]
    assert plain(windows[np.int64(-1)]) == expected(*tiles[-1], input_length, width)
    with pytest.raises(IndexError):
        windows[len(tiles)]


@pytest.mark.parametrize("encoding", ["one-hot", "one-hot-last", "codes"])
def test_a_model_is_asked_about_the_sequences_that_it_was_trained_on(challenge, encoding, tmp_path):
    asked = []

    def network(batch):
        asked.extend(batch.copy())
        return np.zeros((len(batch), 2, 100))

    api.predict(api.Model(network, 140, 100, encoding=encoding), challenge, tmp_path / "entry.txt.gz")
    sequences = [sequence for sequence, _, _ in api.Windows(challenge, "test", 140, 100, encoding=encoding)]
    assert sorted(map(bytes, sequences)) == sorted(map(bytes, asked[-len(sequences) :]))
    assert sequences[0].dtype == asked[-1].dtype
    assert sequences[0].shape == asked[-1].shape


def test_rows_in_any_order_give_the_same_windows(challenge, tmp_path):
    copy = shutil.copytree(challenge, tmp_path / "lab")
    rows = [row for row in lab.WHITELIST if row[0] in PARTS["train"]]
    random.Random(0).shuffle(rows)
    text = "".join(f"{c}\t{start}\t{end}\t.\t0\t{strand}\n" for strand in "+-" for c, start, end in rows)
    (copy / "for_participants/template.train.bed.gz").write_bytes(gzip.compress(text.encode()))
    counts = "".join(f"{READS[site]}\n" for site in naive.sites(copy, "train"))
    (copy / "for_participants/csRNA-train.txt.gz").write_bytes(gzip.compress(counts.encode()))
    shuffled = api.Windows(copy, "train", 80, 60)
    ordered = api.Windows(challenge, "train", 80, 60)
    assert sorted(map(plain, shuffled)) == sorted(map(plain, ordered))


def test_moved_and_turned_windows_keep_their_counts_on_their_bases(challenge):
    still = api.Windows(challenge, "train", 30, 10)
    windows = api.Windows(challenge, "train", 30, 10, encoding="codes", jitter=12, reverse_complement=True)
    everyone = range(len(windows))
    for i, window in enumerate(windows):
        assert plain(window) == expected(*windows.locate(i), 30, 10, windows.is_reversed(i))
        assert [array.dtype for array in window] == [np.uint8, np.float32, bool]
        assert all(array.flags.c_contiguous and array.flags.writeable for array in window)
    assert {windows.locate(i)[1] - still.locate(i)[1] for i in everyone} == set(range(-12, 13))
    assert 0.4 < np.mean([windows.is_reversed(i) for i in everyone]) < 0.6


def test_draws_follow_the_seed_and_the_epoch(challenge):
    def places(windows):
        return [windows.locate(i) for i in range(len(windows))]

    first = api.Windows(challenge, "train", 30, 10, jitter=5, seed=1)
    again = api.Windows(challenge, "train", 30, 10, jitter=5, seed=1)
    other = api.Windows(challenge, "train", 30, 10, jitter=5, seed=2)
    assert places(first) == places(again)
    assert places(first) != places(other)
    assert places(first.for_epoch(1)) != places(first)
    assert places(first.for_epoch(1)) == places(again.for_epoch(1))


def test_a_share_of_the_windows_is_replaced_by_tiles_with_reads(challenge):
    def share(favour):
        windows = api.Windows(challenge, "train", 1, 1, favour_reads=favour)
        return np.mean([counts.any() for _, counts, _ in windows])

    assert share(1) == 1
    assert share(0.5) == pytest.approx(0.5 + share(0) / 2, abs=0.04)


def test_a_worker_process_gives_the_same_windows_and_is_sent_no_genome(challenge):
    windows = api.Windows(challenge, "train", 30, 10, encoding="codes", jitter=3, reverse_complement=True)
    assert bytes(windows.sequence("chr2")[:50]) not in pickle.dumps(windows)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        assert list(map(plain, worker.submit(list, windows).result())) == list(map(plain, windows))


def test_a_whole_contig(challenge):
    windows = api.Windows(challenge, "train", 30, 10)
    codes, counts, scored = expected("chrX", 0, 800, 800)
    assert windows.contigs == {contig: lab.LENGTHS[contig] for contig in PARTS["train"]}
    assert windows.sequence("chrX").tolist() == [[code == base for code in codes] for base in range(4)]
    assert windows.counts("chrX").tolist() == counts
    assert windows.scored("chrX").tolist() == scored
    assert windows.sequence("chr1", "codes").tolist() == expected("chr1", 0, 1100, 1100)[0]
    with pytest.raises(api.InputError, match="no contig 'chr1' in this part, which has: chr2"):
        windows.counts("chr1")


def test_the_cache_lies_outside_and_follows_the_genomes_content(challenge, cache, tmp_path):
    before = naive.snapshot(challenge)
    copy = shutil.copytree(challenge, tmp_path / "lab")
    api.Windows(challenge, "train", 30, 10)
    api.Windows(copy, "test", 10, 10)
    (file,) = cache.iterdir()
    assert naive.snapshot(challenge) == before

    genome = copy / "genome/genome.fa.gz"
    genome.write_bytes(gzip.compress(naive.read_text(genome).replace("A", "C").encode()))
    assert not api.Windows(copy, "train", 30, 10).sequence("chr2")[0, :200].any()

    for size in (1000, 0):
        file.write_bytes(file.read_bytes()[:size])
        with pytest.raises(api.InputError, match="is damaged"):
            api.Windows(challenge, "train", 30, 10)


def test_a_truth_that_lies_apart(tmp_path):
    lab.prepare(tmp_path, secret_output=tmp_path / "secret")
    with pytest.raises(api.InputError, match="the test part of lab has no read counts"):
        api.Windows(tmp_path / "ref/lab", "test", 30, 10)
    windows = api.Windows(
        tmp_path / "ref/lab", "test", 30, 10, encoding="codes", gold=tmp_path / "secret/lab"
    )
    assert plain(windows[0]) == expected("chr10", 0, 30, 10)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        pytest.param({"part": "valid"}, "train or test, not 'valid'", id="part"),
        pytest.param({"output_length": 11}, "longer by an even number", id="output_length"),
        pytest.param({"encoding": "onehot"}, "one of one-hot, one-hot-last, codes", id="encoding"),
        pytest.param({"jitter": -1}, "jitter must be a whole number", id="jitter"),
        pytest.param({"favour_reads": 50}, "a share from 0 to 1", id="favour_reads"),
        pytest.param({"cache": __file__}, "Name another folder as `cache`", id="a file as cache"),
    ],
)
def test_a_wrong_argument_is_named(challenge, given, message):
    with pytest.raises(api.InputError, match=message):
        api.Windows(challenge, **{"part": "train", "input_length": 30, "output_length": 10} | given)


def test_real_windows_hold_every_read(shared):
    yeast = shared / "epic-layout/sacCer3"
    windows = api.Windows(yeast, "test", 2114, 1000, encoding="codes")
    counts = np.hstack([counts[:, scored] for _, counts, scored in windows])
    truth = naive.read_text(yeast / "ground_truth/csRNA-test.txt.gz")
    assert np.array_equal(counts.ravel(), np.fromstring(truth, sep=" "))
