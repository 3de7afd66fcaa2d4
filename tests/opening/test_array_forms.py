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
from epic_bench.challenge.folder import Challenge
from epic_bench.cli import main
from epic_bench.errors import InputError
from epic_bench.opening import chunks
from epic_bench.opening.predictions import open_predictions
from epic_bench.opening.raw import TypedFile
from epic_bench.tracks import stored_rows
from epic_bench.tracks.bigwig import reading
from epic_bench.vectors import binary
from opening.toy_scores import STRAND_WORDS, bare_challenge
from saved import bin_bytes, save

TYPES = ["float16", "float32", ">f4", "float64", "uint8", "int16", "int64", "bool"]
CONTIG_PATTERNS = ["{contig}.{word}", "{contig}_{word}", "{contig}{sign}", "{contig}:{sign}"]
STRAND_PATTERNS = ["{word}", "{sign}"]


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return Challenge.at(lab.challenge(tmp_path_factory.mktemp("lab")))


@pytest.fixture(scope="module")
def vector(challenge):
    return np.random.default_rng(0).random(challenge.template.length, np.float32)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BASES", 301)
    monkeypatch.setattr(binary, "CHUNK_VALUES", 1000)


def read(scores, challenge):
    """The scores in template order, which a second reading must give again."""
    with open_predictions(scores, challenge) as predictions:
        first = np.concatenate(list(predictions.read_finite()))
        second = np.concatenate(list(predictions.read_finite()))
    assert np.array_equal(first, second)
    return first


def one_contig(folder, length, scored, name="a"):
    """A challenge that scores the first bases of its one contig."""
    return Challenge.at(bare_challenge(folder, [(name, 0, scored)], {name: length}))


def padded(rng, array):
    """The array with sides of 1 anywhere, in either order in memory."""
    for _ in range(rng.randrange(3)):
        array = np.expand_dims(array, rng.randint(0, array.ndim))
    return np.array(array, order=rng.choice("CF"))


def joined(rng, plus, minus):
    """Both strands in one array, as rows, columns or halves."""
    join = rng.choice([np.stack, np.column_stack, np.concatenate])
    return padded(rng, join([plus, minus]))


def named_strands(rng, plus, minus, contig=None):
    """An array for each strand of a contig or of the template, under one of the names that it may have."""
    pattern = rng.choice(CONTIG_PATTERNS if contig else STRAND_PATTERNS)
    arrays = {}
    for sign, values in {"+": plus, "-": minus}.items():
        word = rng.choice([STRAND_WORDS[sign], STRAND_WORDS[sign].title()])
        arrays[pattern.format(contig=contig, word=word, sign=sign)] = padded(rng, values)
    return arrays


def stored(rng, folder, arrays):
    """The named arrays as a dict, a folder or an `.npz`."""
    form = rng.choice(["dict", "folder", np.savez, np.savez_compressed])
    if form == "dict":
        return arrays
    if form == "folder":
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)
        return folder
    form(folder / "scores.npz", **arrays)
    return folder / "scores.npz"


def genome_wide_scores(seed):
    """Scores by contig and strand, in a type that the seed chooses."""
    dtype = TYPES[seed % len(TYPES)]
    rng = np.random.default_rng(seed)
    above_highest = 2 if dtype == "bool" else 200
    return {
        (contig, strand): rng.integers(0, above_highest, length).astype(dtype)
        for contig, length in lab.LENGTHS.items()
        for strand in "+-"
    }


@pytest.mark.parametrize("form", ["array", "file with no ending", "lone name", "challenge's id", "strands"])
@pytest.mark.parametrize("seed", range(len(TYPES)))
def test_any_form_of_the_whole_template_gives_the_same_scores(challenge, tmp_path, form, seed):
    rng = random.Random(f"{form} {seed}")
    expected = naive.in_template_order(challenge.folder, genome_wide_scores(seed))
    plus, minus = np.split(expected.astype(TYPES[seed]), 2)
    whole = joined(rng, plus, minus)
    forms = {
        "array": lambda: whole,
        "file with no ending": lambda: save(tmp_path / "scores.npy", whole).rename(tmp_path / "scores"),
        "lone name": lambda: stored(rng, tmp_path, {"scores": whole}),
        "challenge's id": lambda: stored(rng, tmp_path, {"fly": np.flip(whole), "lab": whole}),
        "strands": lambda: stored(rng, tmp_path, named_strands(rng, plus, minus)),
    }
    assert np.array_equal(read(forms[form](), challenge), expected)


@pytest.mark.parametrize("seed", range(32))
def test_any_form_of_arrays_by_contig_gives_the_same_scores(challenge, tmp_path, seed):
    rng = random.Random(seed)
    every_base = genome_wide_scores(seed)
    scored_bases = defaultdict(list)
    for contig, base, strand in naive.sites(challenge.folder):
        scored_bases[contig, strand].append(every_base[contig, strand][base])

    arrays = {}
    for contig in rng.sample(list(lab.LENGTHS), len(lab.LENGTHS)):
        source = rng.choice([every_base, scored_bases]) if contig in lab.TEST_CONTIGS else every_base
        plus = np.array(source[contig, "+"])
        minus = np.array(source[contig, "-"])
        if rng.random() < 0.4:
            arrays[contig] = joined(rng, plus, minus)
        else:
            arrays |= named_strands(rng, plus, minus, contig)
    expected = naive.in_template_order(challenge.folder, every_base)
    assert np.array_equal(read(stored(rng, tmp_path, arrays), challenge), expected)


@pytest.mark.parametrize("has_every_base", [True, False])
def test_many_short_contigs_in_any_order_and_type_keep_their_five_decimals(tmp_path, has_every_base):
    rng = np.random.default_rng(0)
    contigs = [f"s{number}" for number in range(100)]
    rows = [(contig, start, start + 3) for contig in contigs for start in (1, 6)]
    rows += [(contig, 10, 12) for contig in contigs[:30]]
    challenge = Challenge.at(bare_challenge(tmp_path, rows, dict.fromkeys(contigs, 12)))
    levels = {contig: rng.integers(100_001, size=(2, 12)) for contig in contigs}

    arrays = {}
    for contig in contigs:
        scored = [base for name, start, end in rows if name == contig for base in range(start, end)]
        values = levels[contig] if has_every_base else levels[contig][:, scored]
        arrays[contig] = (values / 1e5).astype(rng.choice(["float32", "float64"]))
    np.savez(tmp_path / "scores.npz", **arrays)

    expected = np.hstack([levels[contig][:, start:end] for contig, start, end in rows]).ravel()
    with open_predictions(tmp_path / "scores.npz", challenge) as predictions:
        for _ in range(2):
            assert np.array_equal(np.concatenate(list(predictions.levels())), expected)


@pytest.mark.parametrize("shape", [(1758,), (2, 1757), (1758, 3), (4, 879), (2, 2, 879), (0,), ()], ids=str)
def test_any_other_shape_is_refused_and_named(challenge, tmp_path, shape):
    rng = random.Random(str(shape))
    array = padded(rng, np.zeros(shape))
    with pytest.raises(InputError, match=r"\(2, 1758\)") as refusal:
        read(stored(rng, tmp_path, {"scores": array}), challenge)
    assert f"float64 in the shape {array.shape}" in str(refusal.value)


def test_arrays_may_spell_their_contigs_another_way(challenge, vector):
    arrays = {contig: np.random.default_rng(0).random((2, length)) for contig, length in lab.LENGTHS.items()}
    without_chr = {contig.removeprefix("chr"): array for contig, array in arrays.items()}
    assert np.array_equal(read(without_chr, challenge), read(arrays, challenge))
    assert np.array_equal(read({"1": vector}, challenge), vector)
    with pytest.raises(InputError, match="chr1 and 1 name the same values"):
        read(arrays | {"1": arrays["chr1"]}, challenge)


@pytest.mark.parametrize(
    ("contig", "prefix"),
    [
        pytest.param("ctg1/arrow", "", id="a slash in the contig's name"),
        pytest.param("ctg1", "scores/", id="a zipped folder"),
        pytest.param("ctg1", "runs/7/", id="a zipped folder in a folder"),
    ],
)
def test_a_key_of_an_npz_may_have_a_slash(tmp_path, contig, prefix):
    arrays = {f"{prefix}{contig}.plus": [1, 2, 3], f"{prefix}{contig}.minus": [4, 5, 6]}
    np.savez(tmp_path / "scores.npz", **arrays)
    assert read(tmp_path / "scores.npz", one_contig(tmp_path, 3, 3, contig)).tolist() == [1, 2, 3, 4, 5, 6]


def test_the_end_of_another_contigs_name_is_not_taken_for_a_contig(tmp_path):
    np.savez(tmp_path / "scores.npz", **{"ctg1/arrow": np.ones((2, 3)), "ctg2/quiver": np.ones((2, 3))})
    with pytest.raises(InputError, match=r"there is no array arrow\.plus"):
        read(tmp_path / "scores.npz", one_contig(tmp_path, 3, 3, "arrow"))


def test_a_mapping_may_be_nested_or_have_pairs_for_keys(challenge):
    arrays = genome_wide_scores(seed=1)
    nested = {contig: {strand: arrays[contig, strand] for strand in "+-"} for contig in lab.TEST_CONTIGS}
    by_pair = {(contig, STRAND_WORDS[strand]): array for (contig, strand), array in arrays.items()}
    expected = naive.in_template_order(challenge.folder, arrays)
    assert np.array_equal(read(nested, challenge), expected)
    assert np.array_equal(read(by_pair, challenge), expected)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        pytest.param(
            {"logits": (3516,), "truth": (2, 1758)},
            r"Found: logits \(3516,\), truth \(2, 1758\)\.",
            id="two whole arrays",
        ),
        pytest.param({"10+": (700,)}, r"shape \(700,\)", id="one strand of a contig"),
        pytest.param({"plus": (1758,)}, "there is no array minus", id="one strand"),
        pytest.param(
            {"chr10+": (700,), "chr10.plus": (700,)},
            r"chr10\+ and chr10.plus name the same values",
            id="a strand twice",
        ),
        pytest.param(
            {"chr10": (2, 700), "chr10.plus": (700,)},
            r"chr10.plus and chr10 name the same values",
            id="a contig and one of its strands",
        ),
        pytest.param(
            {"chr10": (2, 700), "plus": (1758,)},
            "chr10 and plus name the same values",
            id="a contig and a whole strand",
        ),
        pytest.param({"chr10": (700,)}, "in two rows or two columns", id="a contig with one strand"),
        pytest.param(
            {"chr10+": (2, 700)},
            "each of the contig's 700 bases, or of its 679 scored ones",
            id="a strand with two rows",
        ),
        pytest.param({}, "Found: no array", id="none"),
    ],
)
def test_a_refusal_says_what_was_found(challenge, shapes, message):
    with pytest.raises(InputError, match=message):
        read({name: np.zeros(shape) for name, shape in shapes.items()}, challenge)


def test_a_shape_with_two_readings_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"shape \(2, 2\)"):
        read(np.eye(2), one_contig(tmp_path, length=2, scored=2))
    with pytest.raises(InputError, match=r"shape \(10,\)"):
        read({"a": np.arange(10)}, one_contig(tmp_path, length=10, scored=5))


@pytest.mark.parametrize(
    "finite", [[0, 1.5, 9], [-7, -3, 0], [0.2, 0.5, 0.9], [-4, -4, -4], [-1e300, -2, -1]], ids=str
)
@pytest.mark.parametrize("form", ["array", "contigs", "track", "s.txt", "s.bin", "s.npy"])
def test_minus_infinity_is_below_every_other_score(tmp_path, finite, form):
    scores = np.array([-np.inf, *finite, -np.inf, finite[0]])
    if form == "array":
        given = scores
    elif form == "contigs":
        given = {"a+": scores[:3], "a-": scores[3:]}
    elif form == "track":
        sites = [("a", base, strand) for strand in "+-" for base in range(3)]
        given = lab.write_bed6(tmp_path / "track.bed", dict(zip(sites, scores, strict=True)))
    else:
        given = save(tmp_path / form, scores)
    found = read(given, one_contig(tmp_path, 3, 3))
    assert found[1:4].tolist() == finite
    assert -np.inf < found[0] == found[4] < min(finite)


def test_logarithms_of_zeros_rank_as_the_zeros_do(challenge, vector, tmp_path):
    counts = np.floor(vector * 5)
    with np.errstate(divide="ignore"):
        logarithms = np.log(counts)
    api.convert(counts, challenge.folder, tmp_path / "counts.txt.gz", rank_power=0.5)
    api.convert(logarithms, challenge.folder, tmp_path / "logs.txt.gz", rank_power=0.5)
    assert naive.read_text(tmp_path / "logs.txt.gz") == naive.read_text(tmp_path / "counts.txt.gz")
    with pytest.raises(InputError, match="infinite"):
        read(np.where(counts == 0, np.inf, counts), challenge)


@pytest.mark.parametrize("name", ["scores.dat", "scores.bin"])
def test_the_type_of_raw_binary_must_be_stated(challenge, vector, tmp_path, name):
    path = tmp_path / name
    output = tmp_path / "out.txt.gz"
    vector.tofile(path)
    command = ["convert", str(path), f"--challenge={challenge.folder}", f"--output={output}"]
    advice = "4 for each, so state their type, as in --dtype float32. It may also be int32"
    assert advice in CliRunner().invoke(main, command).stderr
    assert advice in CliRunner().invoke(main, [*command, "--dtype=float64"]).stderr
    assert CliRunner().invoke(main, [*command, "--dtype=float32", "--round"]).exit_code == 0
    assert np.array_equal(naive.read_vector(output), vector.astype(float).round(5))


def test_a_type_is_also_that_of_a_bin_but_never_that_of_text(challenge, vector, tmp_path):
    with_header = tmp_path / "s.bin"
    with_header.write_bytes(bin_bytes(vector, "<f4"))
    assert np.array_equal(read(TypedFile(str(with_header), "float32"), challenge), vector)
    text = save(tmp_path / "s.txt", vector, "{:.5f}".format)
    with pytest.raises(InputError, match="cannot be read as raw float64"):
        read(TypedFile(str(text), "float64"), challenge)


def npy_header(text, stated_length=None):
    return b"\x93NUMPY\x02\x00" + (stated_length or len(text)).to_bytes(4, "little") + text.encode()


def header_for_shape(shape):
    return npy_header(str({"descr": "<f8", "fortran_order": False, "shape": shape}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(npy_header(" " * 20_000, 2**32 - 1), "header", id="endless"),
        pytest.param(npy_header("(" * 4000 + ")" * 4000), "numbers", id="deep brackets"),
        pytest.param(npy_header("-" * 9000 + "1"), "numbers", id="deep signs"),
        pytest.param(header_for_shape((10**12,)), "does not make its", id="huge"),
        pytest.param(header_for_shape((-1, 0)), "does not make its", id="negative"),
        pytest.param(header_for_shape((0, 10**30)), "does not make its", id="huge and empty"),
        pytest.param(header_for_shape((3516,)), "does not make its", id="no values"),
    ],
)
def test_a_header_is_not_trusted(challenge, tmp_path, content, message):
    (tmp_path / "s.npy").write_bytes(content)
    with zipfile.ZipFile(tmp_path / "s.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("scores.npy", content)
    for name in ("s.npy", "s.npz"):
        with pytest.raises(InputError, match=rf"{name}: .*{message}"):
            read(tmp_path / name, challenge)


def test_a_damaged_npz_gives_the_right_scores_or_a_message(challenge, vector, tmp_path):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, scores=vector)
    content = buffer.getvalue()
    in_headers = range(0, 200, 7)
    in_listing = range(len(content) - 80, len(content), 3)
    refused = 0
    for offset in [*in_headers, 5000, *in_listing]:
        damaged = bytearray(content)
        damaged[offset] ^= 0x41
        (tmp_path / "s.npz").write_bytes(damaged)
        try:
            assert np.array_equal(read(tmp_path / "s.npz", challenge), vector)
        except InputError:
            refused += 1
    assert refused > 20


def peak_memory_of_a_dense_bigwig(folder, length):
    challenge = one_contig(folder, length, length)
    files = api.TrackFiles(folder / "plus.bw", folder / "minus.bw")
    for file in files:
        rows = (("a", base, base + 1, base % 5.0) for base in range(length))
        pybigtools.open(str(file), "w").write({"a": length}, rows)
    tracemalloc.start()
    with open_predictions(files, challenge) as predictions:
        assert sum(values.sum() for values in predictions.read_finite()) == 4 * length
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def test_memory_does_not_follow_a_dense_bigwig(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ROWS", 1000)
    monkeypatch.setattr(stored_rows, "JOINED_ROWS", 1000)
    monkeypatch.setattr(chunks, "CHUNK_BASES", 2000)
    smaller = peak_memory_of_a_dense_bigwig(tmp_path, 5000)
    larger = peak_memory_of_a_dense_bigwig(tmp_path, 25_000)
    assert larger - smaller < 4 * 20_000
