"""`score` and its Python API give EPIC's numbers, in EPIC's JSON."""

import gzip
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from click.testing import CliRunner

import oracle
from epic_bench import api
from epic_bench.cli import main
from epic_bench.errors import InputError
from epic_bench.evaluation import vectors
from oracle import close_to
from places import ROOT, TEST_DATA
from saved import SPELLINGS, bin_bytes, lines, save, use_small_chunks, write

# The worked example of the organisers' scorer.
COUNTS = np.array([0, 1, 5, 0, 2, 4])
SCORES = np.array([0.1, 0.2, 0.9, 0.3, 0.5, 0.4])
EXAMPLE = {"rocauc": 0.875, "prauc": 0.95, "pearson": 0.8062257748298549, "spearman": 0.8}
MASK = np.array([1, 1, 1, 0, 0, 0])
FORMATS = [".txt", ".txt.gz", ".bin", ".bin.gz", ".wig", ".wig.gz", ".npy"]


def score(truth, predictions, *flags):
    arguments = ["score", "--ground-truth", truth, "--predictions", predictions, *flags]
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    assert done.stdout.count("\n") == 1
    return json.loads(done.stdout)


class ExampleFiles(NamedTuple):
    truth: Path
    scores: Path


@pytest.fixture
def example(tmp_path):
    return ExampleFiles(save(tmp_path / "y.txt", COUNTS), save(tmp_path / "p.txt", SCORES))


def random_counts(rng):
    """Counts of a random length, whole or in halves, of which few or most are above 0."""
    size = rng.choice([7, 60, 1500], p=[0.1, 0.3, 0.6])
    counts = np.ceil(rng.pareto(1, size) * 2) / rng.choice([1, 2])
    has_reads = rng.random(size) < rng.choice([0.02, 0.2, 0.9])
    return np.where(has_reads, counts, 0)


def random_scores(rng, counts, are_levels):
    """Scores with many ties, of which none or most are 0."""
    size = len(counts)
    scores = rng.random(size) ** (1 / (1 + counts))
    if are_levels:
        decimals = rng.choice([1, 2, 5])
        scores = np.rint(np.round(scores, decimals) * 1e5) / 1e5
    else:
        # Some stretches stay levels, so that the two ways of counting meet in one file.
        is_float = np.arange(size) // 100 % 2 == 0
        scores = np.where(is_float, rng.choice(rng.normal(size=size), size), scores.round(1))
    scores[rng.random(size) < rng.choice([0, 0.95])] = 0
    return scores


def random_mask(rng, size):
    """Zeros and ones in runs of a random length."""
    return np.repeat(rng.integers(2, size=size), rng.choice([1, 13, 700]))[:size]


@pytest.mark.parametrize("seed", range(84))
def test_any_format_spelling_and_chunking_agrees_with_the_oracle(tmp_path, monkeypatch, seed):
    """The seeds go twice through every combination of levels or floats, streaming or not, and format."""
    rng = np.random.default_rng(seed)
    are_levels = seed % 2 == 0
    is_streamed = seed % 3 == 0
    scores_ending = FORMATS[seed % len(FORMATS)]
    counts = random_counts(rng)
    scores = random_scores(rng, counts, are_levels)
    mask = random_mask(rng, len(counts))
    threshold = rng.choice([0, 1, 2.5])
    line_end = rng.choice(["\n", "\r\n"])

    flags = ["--noise-threshold", threshold, "--mask-mode", "all"]
    as_scored = scores
    if is_streamed:
        scale = rng.choice([100_000, 1000, 7, 10**7])
        flags += ["--streaming", "--score-scale", scale]
        scores = scores.clip(0, 1)
        as_scored = np.rint(scores * scale) / scale

    def saved(name, ending, values, spellings, **how):
        return save(tmp_path / f"{name}{ending}", values, SPELLINGS[rng.choice(spellings)], line_end, **how)

    exact_spellings = list(SPELLINGS) if are_levels else ["repr", "savetxt", "padded"]
    truth_file = saved("y", rng.choice(FORMATS), counts, list(SPELLINGS))
    scores_file = saved("p", scores_ending, scores, exact_spellings)
    mask_file = saved("m", rng.choice(FORMATS), mask, list(SPELLINGS), dtype="u1")
    use_small_chunks(monkeypatch, int(rng.choice([251, 1024, 1 << 18])))
    monkeypatch.setattr(vectors, "SMALLEST_BATCH_BYTES", 400)
    found = score(truth_file, scores_file, "--mask", mask_file, *flags)
    assert found == close_to(oracle.parts(counts, as_scored, mask, threshold))


@pytest.mark.parametrize("spelling", ["fixed", "trimmed"])
def test_files_of_several_real_chunks(tmp_path, spelling):
    truth = TEST_DATA / "toyFly/ground_truth/csRNA-test.txt.gz"
    mask = TEST_DATA / "toyFly/scoring/mask1-test.txt.gz"
    scores = oracle.read_vector(TEST_DATA / "entries/motif-scan/toyFly.txt.gz")
    saved = save(tmp_path / "p.txt.gz", scores, SPELLINGS[spelling])
    expected = oracle.parts(oracle.read_vector(truth), scores, oracle.read_vector(mask))
    assert api.score_parts(truth, saved, mask) == close_to(expected)


def test_the_real_entries_score_as_in_epics_scorer(shared):
    expected = json.loads((shared / "submissions/expected.json").read_bytes())
    assert len(expected) == 3
    for entry, challenges in expected.items():
        for challenge, parts in challenges.items():
            folder = shared / "epic-layout" / challenge
            truth = folder / "ground_truth/csRNA-test.txt.gz"
            mask = folder / "scoring/mask1-test.txt.gz"
            submission = shared / "submissions" / entry / f"{challenge}.txt.gz"
            assert score(truth, submission, "--mask", mask, "--mask-mode", "both") == close_to(parts)


def test_the_worked_examples(example):
    assert score(*example) == close_to(EXAMPLE)
    assert score(*example, "--noise-threshold", 1) == close_to(
        {"rocauc": 1, "prauc": 1, "pearson": 0.6185895741317419, "spearman": 0.5}
    )


@pytest.mark.parametrize(
    ("flags", "keys"),
    [
        ([], "rocauc prauc pearson spearman"),
        (["--mode", "classification"], "rocauc prauc"),
        (["--mode=regression"], "pearson spearman"),
        (["--mask-mode", "all"], "rocauc prauc pearson spearman"),
        (["--stream", "--chunk-size", "2", "--noise", "0"], "rocauc prauc pearson spearman"),
    ],
)
def test_keys_and_their_order(example, flags, keys):
    assert list(score(*example, *flags).items()) == [(key, close_to(EXAMPLE[key])) for key in keys.split()]


@pytest.mark.parametrize(
    ("flags", "parts"),
    [
        ([], ["mask"]),
        (["--mask-mode", "inverse"], ["inverted_mask"]),
        (["--mask-mode", "both"], ["mask", "inverted_mask", "total"]),
        (["--mask-mode", "all"], ["mask", "inverted_mask", "total"]),
    ],
)
def test_a_mask_nests_the_metrics_and_the_name_comes_last(tmp_path, example, flags, parts):
    output = score(*example, "--mask", save(tmp_path / "m.txt", MASK), "--name", 'é "1"', *flags)
    assert list(output) == [*parts, "name"]
    expected = close_to(oracle.parts(COUNTS, SCORES, MASK))
    assert output == {part: expected[part] for part in parts} | {"name": 'é "1"'}


@pytest.mark.parametrize("name", ["-", "stdin"])
def test_floats_on_standard_input_with_the_readmes_flag(cli, example, name):
    done = cli(
        "score", "--ground-truth", example.truth, "--prediction", name, input=lines(SCORES / 7).decode()
    )
    assert json.loads(done.stdout) == close_to(EXAMPLE)
    assert not done.stderr


def test_gzipped_truth_on_standard_input(cli, tmp_path, example):
    with save(tmp_path / "y.txt.gz", COUNTS).open("rb") as piped:
        done = cli("score", "--ground-truth", "-", "--predictions", example.scores, stdin=piped)
    assert json.loads(done.stdout) == close_to(EXAMPLE)


@pytest.mark.parametrize(
    ("dtype", "code"), [("int", "<u8"), ("float", "<f8"), ("float32", "<f4"), ("byte", "u1")]
)
def test_each_dtype(tmp_path, dtype, code):
    truth = save(tmp_path / "y.bin", COUNTS, dtype=code)
    scores = save(tmp_path / "p.bin", SCORES * 250, dtype=code)
    assert score(truth, scores, "--dtype", dtype) == close_to(EXAMPLE)


def test_a_negative_int_is_low_not_huge(tmp_path):
    truth = save(tmp_path / "y.bin", COUNTS, dtype="<i8")
    scores = save(tmp_path / "p.bin", SCORES * 10 - 2, dtype="<i8")
    assert score(truth, scores, "--dtype", "int") == close_to(EXAMPLE)


def test_float32_narrows_text_too(tmp_path, example):
    scores = 1 + SCORES * 2e-7
    found = score(example.truth, save(tmp_path / "p.txt", scores), "--dtype", "float32")
    assert found == close_to(oracle.metrics(COUNTS, scores.astype(np.float32)))


@pytest.mark.parametrize("name", ["p.tsv", "p.gz", "p", "bin", "P.TXT.GZ"])
def test_any_other_name_is_text(tmp_path, monkeypatch, example, name):
    monkeypatch.chdir(tmp_path)
    assert score(example.truth, write(Path(name), lines(SCORES))) == close_to(EXAMPLE)


def test_gzip_members_are_joined(tmp_path, example):
    (tmp_path / "p.gz").write_bytes(gzip.compress(lines(SCORES[:3])) + gzip.compress(lines(SCORES[3:])))
    assert score(example.truth, tmp_path / "p.gz") == close_to(EXAMPLE)


@pytest.mark.parametrize(
    "head",
    [
        "track type=wiggle_0 name=track_{}\nfixedStep chrom=a start=1 step=1\n",
        "track type=wiggle_0\nfixedStep chrom=a start=1\n",
        "\ufeffbrowser hide all\r\n# {}\r\n\r\nfixedStep\tchrom=a\tstart=1\tstep=1\tspan=1\r\n",
        'track name="a b" description="not name=track_plus or name=track_minus here"\n',
    ],
    ids=["EPIC's", "no name or step", "a browser line, a comment and tabs", "both strands in a description"],
)
def test_wig_headers_and_a_name_that_ends_like_wig(tmp_path, example, head):
    for strand, values in (("plus", SCORES[:3]), ("minus", SCORES[3:])):
        write(tmp_path / f"raw.{strand}.wig", head.format(strand).encode() + lines(values))
    assert score(example.truth, tmp_path / "raw.wig") == close_to(EXAMPLE)


def test_wig_strands_of_unequal_length_are_joined_with_a_warning(tmp_path, example, caplog):
    write(tmp_path / "p.plus.wig", lines(SCORES[:4]))
    write(tmp_path / "p.minus.wig", lines(SCORES[4:]))
    assert score(example.truth, tmp_path / "p.wig") == close_to(EXAMPLE)
    assert "4 values on the plus strand, but 2 on the minus" in caplog.text


def test_streaming_rounds_halves_to_even_and_says_so(tmp_path, example, caplog):
    file = save(tmp_path / "p.txt", [0.125, 0.375, 1.1, 0.625, 0.875, -0.1])
    found = score(example.truth, file, "--streaming", "--score-scale", 4)
    assert found == close_to(oracle.metrics(COUNTS, [0, 2, 4, 2, 4, 0]))
    assert "changed 6 values" in caplog.text


@pytest.mark.parametrize("flags", [[], ["--streaming"]])
@pytest.mark.parametrize(
    ("counts", "scores", "metrics", "cause"),
    [
        ([0, 0, 0], [0.1, 0.2, 0.3], [None, 0.0, 0, 0], "no positives"),
        ([1, 2, 2], [0.3, 0.3, 0.3], [None, 1.0, 0, 0], "no negatives"),
        ([0, 3, 0], [0.1, 0.2, 0.3], [0.5, 0.5, 0, 0], "only one positive"),
        ([0, 0, 1, 2], [0.5] * 4, [0.5, 0.5, 0, 0], "predictions are constant"),
        ([0, 2, 2], [0.1, 0.2, 0.3], [1.0, 1.0, 0, 0], "counts are constant"),
    ],
    ids=["no positives", "no negatives", "one positive", "constant scores", "constant counts"],
)
def test_degenerate_cases(tmp_path, caplog, flags, counts, scores, metrics, cause):
    found = score(save(tmp_path / "y.txt", counts), save(tmp_path / "p.txt", scores), *flags)
    assert json.dumps(list(found.values())) == json.dumps(metrics)
    assert cause in caplog.text


def test_swapped_files_are_suspected(example, caplog):
    score(*example)
    assert not caplog.text
    score(example.scores, example.truth)
    assert "Are truth and predictions swapped?" in caplog.text


def test_an_empty_mask_half_is_explained(caplog):
    parts = api.score_parts(COUNTS, SCORES, np.ones(6, bool))
    assert parts["inverted_mask"] == {"rocauc": None, "prauc": 0, "pearson": 0, "spearman": 0}
    assert "'inverted_mask', there are no positions" in caplog.text


@pytest.mark.parametrize(("counts", "mode"), [(COUNTS, "all"), (0 * COUNTS, "regression")])
def test_plots(tmp_path, example, counts, mode):
    output = score(
        save(example.truth, counts), example.scores, "--mode", mode, "--plots-dir", tmp_path / "new"
    )
    plots = output.pop("plots")
    assert list(plots) == list(output)
    assert all(Path(file).read_bytes().startswith(b"\x89PNG") for file in plots.values())


@pytest.mark.parametrize(
    "form",
    [
        list,
        lambda values: values.astype(np.float16),
        lambda values: values.astype(">f8"),
        lambda values: values.astype(np.uint8)[:, None],
        lambda values: np.repeat(values, 2)[::2],
    ],
    ids=["a list", "half precision", "big-endian", "a column of bytes", "a strided view"],
)
def test_arrays_of_any_form_are_scored_and_left_alone(form):
    counts = form(COUNTS)
    scores = form(np.rint(SCORES * 10))
    assert api.score(counts, scores) == close_to(EXAMPLE)
    assert np.array_equal(scores, form(np.rint(SCORES * 10)))


def test_the_api_masks_rounds_and_reuses_counts(caplog):
    folder = TEST_DATA / "toyFly"
    counts = oracle.read_vector(folder / "ground_truth/csRNA-test.txt.gz")
    rng = np.random.default_rng(0)
    scores = (rng.random(len(counts)) ** 3 / 100).astype(np.float32)
    mask = rng.random(len(counts)) < 0.2
    found = api.score(api.load_counts(folder), scores, mask, noise_threshold=1, rounded=True)
    assert found == close_to(oracle.metrics(counts[mask], np.rint(scores[mask].astype(float) * 1e5), 1))
    assert not caplog.text


def test_scoring_imports_nothing_heavy_or_unix_only(example):
    flags = ["score", "--ground-truth", example.truth, "--predictions", example.scores]
    command = [sys.executable, "-X", "importtime", ROOT / "bin/epic-bench", *flags]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numpy" in imported
    assert not imported & {"scipy", "sklearn", "pandas", "matplotlib", "flask", "jsonschema", "resource"}


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("p.bin", bin_bytes([0.5, 0.25], "<f4"), "It fits float32, as read by `numpy.fromfile`"),
        ("p.bin", bin_bytes([5, 2], "<i8"), "Try int64, as read by `numpy.fromfile`"),
        ("p.txt", b"a 0 1 0.5\na 1 2 0.5\n", "`TrackFiles`"),
        ("p.txt", b"0.5\n2\n", "`rounded=True`"),
    ],
    ids=["float32", "int64", "a track", "above 1"],
)
def test_advice_in_python_names_no_flag(tmp_path, name, content, advice):
    with pytest.raises(InputError, match=advice) as refusal:
        api.score([0, 2], write(tmp_path / name, content), rounded=True)
    assert " --" not in str(refusal.value)
