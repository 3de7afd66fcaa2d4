"""What `convert` says of the submission that it writes, and `zero_n`."""

import gzip
import json
import shutil

import numpy as np
import pytest

from challenge import naive
from epic_bench import api
from places import TEST_DATA

CHALLENGE = TEST_DATA / "toyFly"
ENTRY = TEST_DATA / "entries/promoter-net/toyFly.txt.gz"
LOGS = np.log(naive.read_vector(ENTRY) + 1e-5)
GENOME = naive.read_genome(CHALLENGE)
IS_N = np.array([GENOME[contig][at] in "Nn" for contig, at, _ in naive.sites(CHALLENGE)])


@pytest.fixture
def convert(tmp_path, caplog):
    """Converts scores, and returns the warnings. It then has the map's `record`, and the `levels()`."""

    def run(scores, challenge=CHALLENGE, **options):
        caplog.clear()
        run.record = api.convert(scores, challenge, tmp_path / "out.txt.gz", **options)
        return caplog.messages

    run.levels = lambda: np.rint(naive.read_vector(tmp_path / "out.txt.gz") * 1e5)
    return run


@pytest.mark.parametrize(
    "options", [{}, {"divide": True}, {"rank_power": 0.2}, {"rank_power": 0.9}, {"rank_power": 1.5}], ids=str
)
def test_sound_scores_get_no_warning_under_any_map(convert, options):
    assert convert(LOGS, **options) == []
    assert convert(40 * np.exp(LOGS), **options) == []


def test_a_mistake_is_named(convert):
    (warning,) = convert(-LOGS)
    assert warning.startswith("The scores look upside down.")


@pytest.mark.parametrize(
    "outliers",
    [
        pytest.param([-1e4], id="one"),
        pytest.param([-1e4, -9990], id="two"),
        pytest.param([-1e9], id="one that merges all others"),
        pytest.param([-1e9, 5 - 1e9], id="two that merge all others"),
        pytest.param([-1e4] * 5000, id="a masked stretch"),
    ],
)
def test_outliers_that_merge_the_levels_get_one_warning_whose_remedy_works(convert, outliers):
    scores = np.concatenate([outliers, LOGS[len(outliers) :]])
    assert "outl" in convert(scores, divide=True)[-1].lower()
    assert convert(scores) == []


def test_a_high_outlier_gets_one_warning(convert):
    (warning,) = convert(np.concatenate([[5000], np.exp(LOGS[1:])]), divide=True)
    assert warning.endswith("became 0 under the divide map. The default keeps them apart.")
    assert convert.record["share_rounded_to_zero"] > 0.5


def test_a_division_is_fitted_without_the_n_bases(convert):
    assert convert(np.where(IS_N, 1e6, LOGS), divide=True) == []
    low = LOGS[~IS_N].min()
    high = LOGS[~IS_N].max()
    assert {"zero_n": True, "minimum": low, "maximum": high}.items() <= convert.record.items()
    assert convert.levels()[~IS_N].tolist() == np.rint((LOGS[~IS_N] - low) / (high - low) * 1e5).tolist()
    assert not convert.levels()[IS_N].any()


def test_zero_n_ranks_n_last(convert):
    real_length = json.loads((CHALLENGE / "challenge.json").read_text()).get("real_test_length")
    convert(np.where(IS_N, 1e6, LOGS), zero_n=True, rank_power=0.4)
    ranked = naive.rank_power(np.where(IS_N, -np.inf, LOGS), 0.4, real_length)
    assert convert.levels().tolist() == np.where(IS_N, 0, ranked).tolist()


def test_zero_n_is_for_a_submission(convert):
    with pytest.raises(api.InputError, match="keep the values as they are"):
        convert(LOGS, zero_n=True, raw=True)


def test_only_raw_scores_need_a_sound_genome(convert, tmp_path):
    bare = shutil.copytree(CHALLENGE, tmp_path / "toyFly")
    (bare / "genome/genome.fa.gz").write_bytes(gzip.compress(b">other\nACGT\n"))
    assert api.validate(ENTRY, bare).is_ok(strict=True)
    with pytest.raises(api.InputError, match=r"genome\.fa\.gz: it lacks 2"):
        convert(LOGS, bare)
    (bare / "genome/genome.fa.gz").unlink()
    (warning,) = convert(-LOGS, bare)
    assert "N bases are unknown" in warning
    (warning,) = api.compare({"it": -LOGS}, bare).results["it"].warnings
    assert "upside down" in warning


def test_the_api_shows_what_epic_would_refuse(tmp_path):
    file = tmp_path / "crlf.txt.gz"
    file.write_bytes(gzip.compress(b"0.5\r\n0.25\r\n"))
    found = api.validate(file, 2)
    assert not found
    assert found.is_ok()
    assert found.errors == []
    assert found.warnings == found.refusals
    assert found.refusals[0].count("would refuse") == 1
    assert api.validate(ENTRY, CHALLENGE)
