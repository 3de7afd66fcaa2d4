"""Scores as models leave them. `naive` lays them out, so the reader has no part in what is expected."""

import io
import random
import tracemalloc
import zipfile
from collections import defaultdict

import numpy as np
import pybigtools
import pytest
from click.testing import CliRunner

from challenge import lab, naive
from epic_bench import api
from epic_bench.challenge import template
from epic_bench.challenge.folder import Challenge
from epic_bench.cli import main
from epic_bench.errors import InputError
from epic_bench.opening.predictions import open_predictions
from epic_bench.opening.raw import TypedFile
from epic_bench.tracks import bigwig
from epic_bench.vectors import binary
from saved import bin_bytes, save

WORDS = {"+": "plus", "-": "minus"}
TYPES = ["f2", "f4", ">f4", "f8", "u1", "i2", "i8", "?"]


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return Challenge.at(lab.challenge(tmp_path_factory.mktemp("lab")))


@pytest.fixture(scope="module")
def vector(challenge):
    return np.random.default_rng(0).random(challenge.template.length, np.float32)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(template, "CHUNK_BASES", 301)
    monkeypatch.setattr(binary, "CHUNK_VALUES", 1000)


def read(scores, challenge):
    with open_predictions(scores, challenge) as predictions:
        first, again = (np.concatenate(list(predictions.finite())) for _ in range(2))
    assert np.array_equal(first, again)
    return first


def padded(rng, array):
    """With sides of 1 anywhere, in either order in memory."""
    for _ in range(rng.randrange(3)):
        array = np.expand_dims(array, rng.randint(0, array.ndim))
    return np.array(array, order=rng.choice("CF"))


def joined(rng, plus, minus, may_be_flat=True):
    shapes = [np.stack, np.column_stack, np.concatenate][: 2 + may_be_flat]
    return padded(rng, rng.choice(shapes)([plus, minus]))


def named(rng, contig, plus, minus):
    if contig and rng.random() < 0.4:
        return {contig: joined(rng, plus, minus)}
    pattern = rng.choice(
        ["{}.{word}", "{}_{word}", "{}{sign}", "{}:{sign}"] if contig else ["{word}", "{sign}"]
    )
    return {
        pattern.format(contig, word=rng.choice([word, word.title()]), sign=sign): padded(rng, values)
        for (sign, word), values in zip(WORDS.items(), (plus, minus), strict=True)
    }


def stored(rng, folder, arrays):
    form = rng.choice(["mapping", "folder", np.savez, np.savez_compressed])
    if form == "mapping":
        return arrays
    if form != "folder":
        form(folder / "scores.npz", **arrays)
        return folder / "scores.npz"
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    return folder


@pytest.mark.parametrize("seed", range(60))
def test_any_shape_name_type_and_container_gives_the_same_scores(challenge, tmp_path, seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    kind = rng.choice(TYPES)
    full = {
        (contig, strand): numbers.integers(0, 2 if kind == "?" else 200, length).astype(kind)
        for contig, length in lab.LENGTHS.items()
        for strand in WORDS
    }
    scored = defaultdict(list)
    for contig, at, strand in naive.sites(challenge.folder):
        scored[contig, strand].append(full[contig, strand][at])
    expected = naive.in_template_order(challenge.folder, full).astype(kind)
    whole = joined(rng, *np.split(expected, 2))
    if seed % 6 == 0:
        scores = rng.choice([whole, save(tmp_path / "scores.npy", whole).rename(tmp_path / "scores")])
    elif seed % 6 == 1:
        scores = stored(rng, tmp_path, rng.choice([{"scores": whole}, {"fly": whole[::-1], "lab": whole}]))
    elif seed % 6 == 2:
        scores = stored(rng, tmp_path, named(rng, "", *np.split(expected, 2)))
    else:
        arrays = {}
        for contig in rng.sample(list(lab.LENGTHS), len(lab.LENGTHS)):
            source = rng.choice([full, scored]) if contig in lab.TEST_CONTIGS else full
            arrays |= named(rng, contig, *(np.array(source[contig, strand], kind) for strand in WORDS))
        scores = stored(rng, tmp_path, arrays)
    assert np.array_equal(read(scores, challenge), expected)


@pytest.mark.parametrize("seed", range(20))
def test_any_other_shape_is_refused_and_named(challenge, vector, tmp_path, seed):
    rng, half = random.Random(seed), len(vector) // 2
    shape = rng.choice([(half,), (2, half - 1), (half, 3), (4, half // 2), (2, 2, half // 2), (0,), ()])
    array = padded(rng, np.zeros(shape))
    with pytest.raises(InputError, match=rf"\(2, {half}\)") as refusal:
        read(stored(rng, tmp_path, {"scores": array}), challenge)
    assert f"float64 in the shape {array.shape}" in str(refusal.value)


def test_arrays_may_spell_their_contigs_another_way(challenge, vector):
    arrays = {contig: np.random.default_rng(0).random((2, length)) for contig, length in lab.LENGTHS.items()}
    bare = {contig.removeprefix("chr"): array for contig, array in arrays.items()}
    assert np.array_equal(read(bare, challenge), read(arrays, challenge))
    assert np.array_equal(read({"1": vector}, challenge), vector)
    with pytest.raises(InputError, match="chr1 and 1 name the same values"):
        read(arrays | {"1": arrays["chr1"]}, challenge)


def test_a_mapping_may_be_nested_or_have_pairs_for_keys(challenge):
    arrays = {(c, s): np.arange(lab.LENGTHS[c]) + 9 * (s == "-") for c in lab.TEST_CONTIGS for s in WORDS}
    expected = naive.in_template_order(challenge.folder, arrays)
    nested = {contig: {strand: arrays[contig, strand] for strand in WORDS} for contig in lab.TEST_CONTIGS}
    for scores in (nested, {(contig, WORDS[strand]): each for (contig, strand), each in arrays.items()}):
        assert np.array_equal(read(scores, challenge), expected)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"logits": (3516,), "truth": (2, 1758)}, r"Found: logits \(3516,\), truth \(2, 1758\)\."),
        ({"10+": (700,)}, r"shape \(700,\)"),
        ({"plus": (1758,)}, "there is no array minus"),
        ({"chr10+": (700,), "chr10.plus": (700,)}, r"chr10\+ and chr10.plus name the same values"),
        ({"chr10": (700,)}, "in two rows or two columns"),
        ({"chr10+": (2, 700)}, "each of the contig's 700 bases, or of its 679 scored ones"),
        ({}, "Found: no array"),
    ],
)
def test_a_refusal_says_what_was_found(challenge, shapes, message):
    with pytest.raises(InputError, match=message):
        read({name: np.zeros(shape) for name, shape in shapes.items()}, challenge)


def bare(folder, length, scored):
    """A challenge of one contig, with a template and no more."""
    for name in ("for_participants", "genome"):
        (folder / name).mkdir(exist_ok=True)
    naive.write_table(
        folder / "for_participants/template.test.bed.gz", [("a", 0, scored, ".", 0, s) for s in WORDS]
    )
    naive.write_table(folder / "genome/genome.fa.fai", [("a", length)])
    return Challenge.at(folder)


def test_a_shape_with_two_readings_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"shape \(2, 2\)"):
        read(np.eye(2), bare(tmp_path, 2, 2))
    with pytest.raises(InputError, match=r"shape \(10,\)"):
        read({"a": np.arange(10)}, bare(tmp_path, 10, 5))


@pytest.mark.parametrize(
    "finite", [[0, 1.5, 9], [-7, -3, 0], [0.2, 0.5, 0.9], [-4, -4, -4], [-1e300, -2, -1]]
)
@pytest.mark.parametrize("form", ["array", "contigs", "s.txt", "s.bin", "s.npy", "track"])
def test_minus_infinity_is_below_every_other_score(tmp_path, finite, form):
    challenge, scores = bare(tmp_path, 3, 3), np.array([-np.inf, *finite, -np.inf, finite[0]])
    sites = [("a", at, strand) for strand in WORDS for at in range(3)]
    forms = {
        "array": lambda: scores,
        "contigs": lambda: {"a+": scores[:3], "a-": scores[3:]},
        "track": lambda: api.TrackFiles(
            *[lab.write_bed6(tmp_path / "t", dict(zip(sites, scores, strict=True)))] * 2
        ),
    }
    found = read(forms.get(form, lambda: save(tmp_path / form, scores))(), challenge)
    assert found[[1, 2, 3]].tolist() == finite
    assert -np.inf < found[0] == found[4] < min(finite)


def test_logarithms_of_zeros_rank_as_the_zeros_do(challenge, vector, tmp_path):
    counts = np.floor(vector * 5)
    with np.errstate(divide="ignore"):
        for name, scores in {"counts.txt.gz": counts, "logs.txt.gz": np.log(counts)}.items():
            api.convert(scores, challenge.folder, tmp_path / name, rank_power=0.5)
    assert naive.read_text(tmp_path / "logs.txt.gz") == naive.read_text(tmp_path / "counts.txt.gz")
    with pytest.raises(InputError, match="infinite"):
        read(np.where(counts, counts, np.inf), challenge)


@pytest.mark.parametrize("name", ["scores.dat", "scores.bin"])
def test_raw_binary_takes_its_type(challenge, vector, tmp_path, name):
    vector.tofile(path := tmp_path / name)
    command = ["convert", str(path), f"--challenge={challenge.folder}", f"--output={tmp_path / 'o.txt.gz'}"]
    for wrong in ([], ["--dtype=float64"]):
        assert "4 for each, so try --dtype float32" in CliRunner().invoke(main, command + wrong).stderr
    assert CliRunner().invoke(main, [*command, "--dtype=float32", "--round"]).exit_code == 0
    assert np.array_equal(naive.read_vector(tmp_path / "o.txt.gz"), vector.astype(float).round(5))


def test_a_type_is_also_that_of_a_bin_but_never_that_of_text(challenge, vector, tmp_path):
    (path := tmp_path / "s.bin").write_bytes(bin_bytes(vector, "<f4"))
    assert np.array_equal(read(TypedFile(str(path), "float32"), challenge), vector)
    text = save(tmp_path / "s.txt", vector, "{:.5f}".format)
    with pytest.raises(InputError, match="cannot be read as raw float64"):
        read(TypedFile(str(text), "float64"), challenge)


def npy_header(text, length=None):
    return b"\x93NUMPY\x02\x00" + (length or len(text)).to_bytes(4, "little") + text.encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy_header(" " * 20_000, 2**32 - 1), "header is past the limit of 10,000 bytes"),
        (npy_header("(" * 4000 + ")" * 4000), "numbers"),
        (npy_header("-" * 9000 + "1"), "numbers"),
        *(
            (npy_header(str({"descr": "<f8", "fortran_order": False, "shape": shape})), "does not make its")
            for shape in [(10**12,), (-1, 0), (0, 10**30), (3516,)]
        ),
    ],
    ids=range(7),
)
def test_a_header_is_not_trusted(challenge, tmp_path, content, message):
    (tmp_path / "s.npy").write_bytes(content)
    with zipfile.ZipFile(tmp_path / "s.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("scores.npy", content)
    for name in ("s.npy", "s.npz"):
        with pytest.raises(InputError, match=message):
            read(tmp_path / name, challenge)


def test_a_damaged_npz_gives_the_right_scores_or_a_message(challenge, vector, tmp_path):
    np.savez_compressed(buffer := io.BytesIO(), scores=vector)
    content, refused = buffer.getvalue(), 0
    for at in [*range(0, 200, 7), 5000, *range(len(content) - 80, len(content), 3)]:
        (tmp_path / "s.npz").write_bytes(content[:at] + bytes([content[at] ^ 0x41]) + content[at + 1 :])
        try:
            assert np.array_equal(read(tmp_path / "s.npz", challenge), vector)
        except InputError:
            refused += 1
    assert refused > 20


def test_memory_does_not_follow_a_dense_bigwig(tmp_path, monkeypatch):
    monkeypatch.setattr(bigwig, "BATCH_ROWS", 1000)
    monkeypatch.setattr(template, "CHUNK_BASES", 2000)
    peaks, files = [], api.TrackFiles(tmp_path / "plus.bw", tmp_path / "minus.bw")
    for length in (5000, 25_000):
        challenge = bare(tmp_path, length, length)
        for file in files:
            pybigtools.open(str(file), "w").write(
                {"a": length}, (("a", n, n + 1, n % 5.0) for n in range(length))
            )
        tracemalloc.start()
        with open_predictions(files, challenge) as predictions:
            assert sum(values.sum() for values in predictions.finite()) == 4 * length
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 4 * 20_000
