"""`sweep`: one entry under several maps."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import oracle
from api import toy
from api.toy import COUNTS, ENTRY_SCORES, FIRST_HALF, TOY
from challenge import naive
from epic_bench import api
from epic_bench.evaluation.sweep import Sweep
from epic_bench.vectors import binary
from oracle import close_to
from places import TEST_DATA

RAW = ENTRY_SCORES * 50 - 3
# Good scores that all lie within a few millionths, far below the highest.
CROWDED = np.r_[1, np.random.default_rng(0).normal(np.log1p(COUNTS[1:]) + 9, 0.5) * 1e-6]


def expected(scores, alpha, half=FIRST_HALF, threshold=0):
    levels = naive.default_map(scores, TOY, alpha or 0.3)
    return oracle.metrics(COUNTS[half], levels[half] / 1e5, threshold)


@pytest.mark.parametrize("phase", ["final", "whole"])
def test_a_result_is_that_of_compare_without_the_diagnosis(monkeypatch, phase):
    monkeypatch.setattr(binary, "CHUNK_VALUES", 9001)
    judging = {"phase": phase, "noise_threshold": 1}
    default = api.compare({"raw": RAW}, TOY, **judging).results["raw"]
    whole = api.compare({"raw": RAW}, TOY, rank_power=0.5, **judging).results["raw"]
    cheap = [group for group in whole.groups if group.by in ("part", "strand", "contig", "count")]
    swept = api.sweep(RAW, TOY, [0.5], **judging)
    assert swept.maps[0.5] == replace(whole, groups=cheap, summits=None)
    bare = {"groups": [], "summits": None, "recall": [], "precision": [], "warnings": []}
    assert swept.default == replace(default, **bare)
    assert swept.default_map == "rank-power"
    assert api.sweep(RAW, TOY, [0.5], breakdown=False, **judging).maps[0.5] == replace(whole, **bare)


def test_the_search_passes_the_edge_and_convert_takes_the_recommendation(tmp_path):
    swept = api.sweep(CROWDED, TOY, [2, 3], breakdown=False)
    assert list(swept.further)[:2] == [1.5, 1.25]
    assert min(swept.further) < swept.recommended["rank_power"] < 2
    assert {alpha: result.metrics for alpha, result in swept.maps.items()} == close_to(
        {alpha: expected(CROWDED, alpha) for alpha in (None, 2, 3, *swept.further)}
    )
    api.convert(CROWDED, TOY, tmp_path / "best.txt.gz", **swept.recommended)
    written = oracle.read_vector(tmp_path / "best.txt.gz")
    best = swept.maps[swept.recommended["rank_power"]]
    assert best.metrics == close_to(oracle.metrics(COUNTS[FIRST_HALF], written[FIRST_HALF]))
    assert f"Recommended: rank_power={swept.recommended['rank_power']}." in repr(swept)
    assert repr(pickle.loads(pickle.dumps(swept))) == repr(swept)


def result(prauc, spearman):
    return api.Result({"prauc": prauc, "spearman": spearman})


@pytest.mark.parametrize(
    ("default", "low", "high", "recommended"),
    [
        pytest.param(
            result(0.3, 0.2),
            result(0.299, 0.3),
            result(0.29, 0.4),
            {"rank_power": 0.2},
            id="the best spearman costs too much prauc",
        ),
        pytest.param(
            result(0.3, 0.2), result(0.3, 0.2), result(0.3, 0.1), {}, id="a tie goes to the default"
        ),
        pytest.param(
            result(0.1, 0.5),
            result(0.3, -0.2),
            result(0.3, -0.1),
            {"rank_power": 0.9},
            id="only negative spearmans keep prauc",
        ),
    ],
)
def test_spearman_decides_among_the_maps_that_keep_prauc(default, low, high, recommended):
    swept = Sweep({None: default, 0.2: low, 0.9: high}, "rank-power", {0.9: high}, "final")
    assert swept.recommended == recommended


def test_the_default_leaves_a_submission_as_it_is():
    swept = api.sweep(ENTRY_SCORES, TOY, [0.5], breakdown=False)
    assert swept.default_map == "round"
    assert swept.default.metrics == toy.metrics(ENTRY_SCORES)
    assert swept.maps[0.5].metrics == toy.metrics(naive.rank_power(ENTRY_SCORES, 0.5))


def test_minus_infinity_ranks_above_the_n_bases():
    scores = np.where(np.median(RAW) < RAW, RAW, -np.inf)
    swept = api.sweep(scores, TOY, [], breakdown=False)
    assert swept.default.metrics == close_to(expected(scores, None))


def test_the_command_prints_one_table_for_each_challenge(tmp_path):
    scores = CROWDED.astype(np.float32)
    np.save(tmp_path / "toyFly.npy", scores)
    command = ["sweep", str(tmp_path), "--alphas=0.7,0.3", "--phase=final"]
    alone = toy.run(*command, f"--challenge={TOY}").stdout
    for words in ("the second half, with 95% intervals", "default (rank power 0.3)", "--rank-power 0.7 "):
        assert words in alone
    command += [f"--challenge={TEST_DATA}", "--only=toyFly"]
    assert toy.run(*command).stdout == f"== toyFly\n{alone}"
    document = json.loads(toy.run(*command, "--json").stdout)["toyFly"]
    assert document["phase"] == "final"
    for each in document["maps"]:
        assert each["metrics"] == close_to(expected(scores, each["alpha"], ~FIRST_HALF))


def test_a_bad_alpha_is_refused_before_anything_is_read():
    with pytest.raises(api.InputError, match="above 0, not -1"):
        api.sweep("absent.npy", TOY, [0.5, -1])


def test_a_repeated_alpha_is_scored_once():
    swept = api.sweep(RAW, TOY, [0.5, 0.5])
    assert swept.maps[0.5].metrics == close_to(expected(RAW, 0.5))
    assert swept.maps[0.5].groups
