"""The functions that score plain vectors, and those that load a challenge's template and counts."""

import numpy as np
import pytest

import oracle
from challenge import lab, naive
from epic_bench import api
from places import TEST_DATA

CHALLENGE = TEST_DATA / "toyBug_2.0"
TRUTH = CHALLENGE / "ground_truth/csRNA-test.txt.gz"
MASK = CHALLENGE / "scoring/mask1-test.txt.gz"
ENTRY = TEST_DATA / "entries/promoter-net/toyBug_2.0.txt.gz"


def test_the_worked_example_of_epics_scorer():
    metrics = api.score([0, 1, 5, 0, 2, 4], [0.1, 0.2, 0.9, 0.3, 0.5, 0.4])
    assert metrics == oracle.close_to(
        {"rocauc": 0.875, "prauc": 0.95, "pearson": 0.8062257748298549, "spearman": 0.8}
    )


def test_rounding_and_the_noise_threshold_are_choices():
    counts = [0, 1, 5, 0, 2, 4]
    scores = np.array([1, 2, 19, 3, 15.1, 4]) * 1e-6
    assert api.score(counts, scores, noise_threshold=1) == oracle.close_to(oracle.metrics(counts, scores, 1))
    assert api.score(counts, scores, rounded=True) == oracle.close_to(oracle.metrics(counts, scores.round(5)))


def test_files_arrays_and_the_sparse_truth_score_alike():
    truth = naive.read_vector(TRUTH)
    entry = naive.read_vector(ENTRY)
    mask = naive.read_vector(MASK)
    expected = oracle.close_to(oracle.parts(truth, entry, mask))
    assert api.score_parts(TRUTH, str(ENTRY), MASK) == expected
    assert api.score_parts(api.load_counts(CHALLENGE), entry, mask == 1) == expected
    assert api.score(truth, entry, mask) == expected["mask"]


def test_a_templates_offsets_and_the_sparse_counts():
    template = api.load_template(CHALLENGE, "train")
    counts = api.load_counts(CHALLENGE, "train")
    sites = naive.sites(CHALLENGE, "train")
    for (contig, start, _), offset in zip(template.rows(), template.offsets[:-1], strict=True):
        assert sites[offset] == (contig, start, "+")
        assert sites[template.strand_length + offset] == (contig, start, "-")
    dense = naive.read_vector(CHALLENGE / "for_participants/csRNA-train.txt.gz")
    assert template.length == counts.length == len(dense)
    assert counts.offsets.tolist() == np.flatnonzero(dense).tolist()
    assert counts.values.tolist() == dense[dense > 0].tolist()


def test_sweep_and_compare_with_a_truth_that_lies_apart(tmp_path):
    lab.prepare(tmp_path, secret_output=tmp_path / "secret")
    public = tmp_path / "ref/lab"
    secret = tmp_path / "secret/lab"
    truth = naive.read_vector(secret / "ground_truth/csRNA-test.txt.gz")
    scores = np.random.default_rng(0).normal(np.log1p(truth))
    with pytest.raises(api.InputError, match="`holdout` makes"):
        api.sweep(scores, public)
    swept = api.sweep(scores, public, [0.5, 1.5], gold=secret, phase="whole")
    expected = {
        alpha: oracle.metrics(truth, naive.default_map(scores, public, alpha)) for alpha in (0.5, 1.5)
    }
    assert {alpha: swept.maps[alpha].metrics for alpha in expected} == oracle.close_to(expected)
    compared = api.compare({"mine": scores}, public, gold=secret, phase="whole", rank_power=1.5)
    assert compared.results["mine"].metrics == oracle.close_to(expected[1.5])


def test_validate_gives_a_verdict_and_does_not_raise():
    assert api.validate(ENTRY, CHALLENGE).is_ok(strict=True)
    assert not api.validate(ENTRY, 5).is_ok()
    assert "cannot be opened" in api.validate("absent.txt.gz", CHALLENGE).errors[0]
