"""`sweep`: one entry under several maps."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import oracle
from challenge import naive
from epic_bench import api
from epic_bench.cli import main
from epic_bench.evaluation.sweep import Sweep
from epic_bench.formats import binary
from oracle import close_to
from places import TEST_DATA

TOY = TEST_DATA / "toyFly"
RAW = oracle.read_vector(TEST_DATA / "entries/motif-scan/toyFly.txt.gz") * 50 - 3
COUNTS = oracle.read_vector(TOY / "ground_truth/csRNA-test.txt.gz")
FIRST_HALF = oracle.read_vector(TOY / "scoring/mask1-test.txt.gz") == 1
# One outlier crowds the rest under the default map.
CROWDED = np.r_[1, np.random.default_rng(0).normal(np.log1p(COUNTS[1:]) + 9, 0.5) * 1e-6]


def expected(scores, alpha, half=FIRST_HALF, threshold=0):
    levels = np.rint(scores * 1e5) if alpha is None else naive.rank_power(scores, alpha)
    return oracle.metrics(COUNTS[half], levels[half] / 1e5, threshold)


@pytest.mark.parametrize("phase", ["final", "whole"])
def test_a_result_is_that_of_compare_without_the_diagnosis(monkeypatch, phase):
    monkeypatch.setattr(binary, "CHUNK_VALUES", 9001)
    judging = {"phase": phase, "noise_threshold": 1}
    default, whole = (
        api.compare({"raw": RAW}, TOY, rank_power=alpha, **judging).results["raw"] for alpha in (None, 0.5)
    )
    cheap = [group for group in whole.groups if group.by in ("part", "strand", "contig", "count")]
    swept = api.sweep(RAW, TOY, [0.5], **judging)
    assert swept == {0.5: replace(whole, groups=cheap, summits=None)}
    bare = {"groups": [], "summits": None, "recall": [], "precision": [], "warnings": []}
    assert (swept.default, swept.default_map) == (replace(default, **bare), "log1p")
    assert api.sweep(RAW, TOY, [0.5], breakdown=False, **judging) == {0.5: replace(whole, **bare)}


def test_the_search_passes_the_edge_and_convert_takes_the_recommendation(tmp_path):
    swept = api.sweep(CROWDED, TOY, [2, 3], breakdown=False)
    assert list(swept) == [2, 3]
    assert list(swept.further)[:2] == [1.5, 1.25]
    assert min(swept.further) < swept.recommended["rank_power"] < 2
    assert {alpha: result.metrics for alpha, result in swept.maps.items()} == close_to(
        {alpha: expected(CROWDED, alpha) for alpha in (None, 2, 3, *swept.further)}
    )
    api.convert(CROWDED, TOY, tmp_path / "best.txt.gz", **swept.recommended)
    written = oracle.read_vector(tmp_path / "best.txt.gz")
    assert swept.maps[swept.recommended["rank_power"]].metrics == close_to(expected(written, None))
    assert f"Recommended: rank_power={swept.recommended['rank_power']}." in repr(swept)
    assert repr(pickle.loads(pickle.dumps(swept))) == repr(swept)


@pytest.mark.parametrize(
    ("default", "low", "high", "recommended"),
    [
        ((0.3, 0.2), (0.299, 0.3), (0.29, 0.4), {"rank_power": 0.2}),
        ((0.3, 0.2), (0.3, 0.2), (0.3, 0.1), {}),
        ((0.1, 0.5), (0.3, -0.2), (0.3, -0.1), {"rank_power": 0.9}),
    ],
)
def test_spearman_decides_among_the_maps_that_keep_prauc(default, low, high, recommended):
    default, low, high = (
        api.Result({"prauc": each[0], "spearman": each[1]}) for each in (default, low, high)
    )
    swept = Sweep({0.2: low})
    swept.default, swept.further = default, {0.9: high}
    assert swept.recommended == recommended


def test_the_command_keeps_its_rows_for_scripts_and_explains_beside_them(tmp_path):
    np.save(file := tmp_path / "scores.npy", scores := CROWDED.astype(np.float32))
    command = ["sweep", str(file), f"--challenge={TOY}", "--alphas=0.7,0.3", "--phase=final"]
    done = CliRunner().invoke(main, command, catch_exceptions=False)
    header, *rows = (line.split("\t") for line in done.stdout.splitlines())
    assert header == ["alpha", "prauc", "spearman", "distinct_values"]
    for row, alpha in zip(rows, (0.7, 0.3), strict=True):
        metrics = expected(scores, alpha, ~FIRST_HALF)
        distinct = len(set(naive.rank_power(scores, alpha)[~FIRST_HALF]))
        assert row == [str(alpha), f"{metrics['prauc']:.6f}", f"{metrics['spearman']:.6f}", str(distinct)]
    for words in ("the second half, with 95% intervals", "default (round)", "--rank-power 0.3 "):
        assert words in done.stderr
    document = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    assert f"Recommended: --rank-power {document['recommended']['rank_power']}." in done.stderr
    default = document["maps"][0]
    assert (document["phase"], default["map"], default["alpha"]) == ("final", "round", None)
    assert default["metrics"] == close_to(expected(scores.astype(float), None, ~FIRST_HALF))


def test_a_bad_alpha_is_refused_before_anything_is_read():
    with pytest.raises(api.InputError, match="above 0, not -1"):
        api.sweep("absent.npy", TOY, [0.5, -1])
