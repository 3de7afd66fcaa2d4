"""`api.Scorer` gives what the upload would get."""

import shutil

import numpy as np
import pytest

from api import toy
from api.toy import COUNTS, FIRST_HALF, TOY
from challenge import naive
from epic_bench import api

RAW = np.random.default_rng(0).normal(np.log1p(COUNTS) + 5)
HALVES = {"leaderboard": FIRST_HALF, "final": ~FIRST_HALF, "whole": slice(None)}


@pytest.mark.parametrize("phase", HALVES)
def test_it_knows_the_phase_the_map_and_the_threshold(phase):
    scorer = api.Scorer(TOY, phase=phase, rank_power=0.7, noise_threshold=1)
    assert scorer.score(RAW) == toy.metrics(naive.default_map(RAW, TOY, 0.7) / 1e5, HALVES[phase], 1)


def test_the_truth_is_read_once(tmp_path):
    challenge = shutil.copytree(TOY, tmp_path / "toyFly")
    scorer = api.Scorer(challenge, divide=True)
    for secret in ("ground_truth", "scoring"):
        shutil.rmtree(challenge / secret)
    for scores in (RAW, RAW**2):
        known = scores * ~naive.is_n(TOY)
        assert scorer.score(scores) == toy.metrics((known / known.max()).round(5))


def test_it_runs_a_model():
    def initiators(codes):
        return np.isin(codes[:, :-2], (1, 3)) & np.isin(codes[:, 1:-1], (0, 2))

    genome = naive.read_genome(TOY)
    expected = np.array([naive.is_initiator(genome, site) for site in naive.sites(TOY)], float)
    model = api.Model(lambda codes: initiators(codes).astype("f4"), 502, 500, encoding="codes")
    assert api.Scorer(TOY).score(model) == toy.metrics(expected)
    assert api.compare({"mine": model}, TOY).results["mine"].metrics == toy.metrics(expected)
    with pytest.raises(api.InputError, match="a model, not its scores"):
        api.sweep(model, TOY, 0.3)


def test_an_unknown_phase_is_refused():
    with pytest.raises(api.InputError, match="phase"):
        api.Scorer(TOY, phase="first")
