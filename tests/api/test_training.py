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
    uploaded = naive.default_map(RAW, TOY, 0.7) / 1e5
    assert scorer.score(RAW) == toy.metrics(uploaded, HALVES[phase], 1)


def test_the_truth_is_read_once(tmp_path):
    challenge = shutil.copytree(TOY, tmp_path / "toyFly")
    scorer = api.Scorer(challenge, divide=True)
    for secret in ("ground_truth", "scoring"):
        shutil.rmtree(challenge / secret)
    for scores in (RAW, RAW**2):
        known = np.where(naive.is_n(TOY), 0, scores)
        assert scorer.score(scores) == toy.metrics((known / known.max()).round(5))


def initiators(codes):
    """Returns 1 for each base but the outermost that is an A or G after a C or T, and else 0."""
    follows_pyrimidine = np.isin(codes[:, :-2], (1, 3))
    is_purine = np.isin(codes[:, 1:-1], (0, 2))
    return (follows_pyrimidine & is_purine).astype("f4")


def model_of(function):
    return api.Model(function, 502, 500, encoding="codes", scale="linear")


@pytest.fixture(scope="module")
def is_initiator():
    """For each of the toy challenge's positions, worked out site by site."""
    genome = naive.read_genome(TOY)
    return np.array([naive.is_initiator(genome, site) for site in naive.sites(TOY)], float)


def test_it_runs_a_model(is_initiator):
    model = model_of(initiators)
    wanted = toy.metrics(is_initiator)
    scorer = api.Scorer(TOY)
    assert scorer.score(model) == wanted
    assert scorer.score({"toyFly": model, "other": model_of(np.negative)}) == wanted
    assert api.compare({"mine": model}, TOY).results["mine"].metrics == wanted
    with pytest.raises(api.InputError, match="a model, not its scores"):
        api.sweep(model, TOY, 0.3)


def test_it_runs_an_ensemble(is_initiator):
    # Alone, the second member ranks the initiators last. In the mean they have 3, and the rest have 1.
    for_initiators = model_of(lambda codes: 5 * initiators(codes))
    against_initiators = model_of(lambda codes: 2 - initiators(codes))
    ensemble = api.Ensemble([against_initiators, for_initiators])
    log_rates = np.log(np.where(is_initiator, 3, 1))
    wanted = toy.metrics(naive.default_map(log_rates, TOY, 0.3) / 1e5)
    assert api.Scorer(TOY).score(ensemble) == wanted

    comparison = api.compare({"folds": ensemble, "by hand": log_rates}, TOY, scale="log")
    assert comparison.results["folds"].metrics == wanted
    jsd = {name: result.profiles["entry"].jsd for name, result in comparison.results.items()}
    assert jsd["folds"] == pytest.approx(jsd["by hand"])
    with pytest.raises(api.InputError, match="a model, not its scores"):
        api.sweep(ensemble, TOY, 0.3)


def test_a_track_of_peaks_alone_needs_sparse(tmp_path):
    contig, _, _ = next(iter(api.load_template(TOY).rows()))
    length = len(naive.read_genome(TOY)[contig])
    track = tmp_path / "plus_alone.bed"
    track.write_text(f"{contig}\t0\t{length}\t.\t0.5\t+\n")
    with pytest.raises(api.InputError, match="sparse=True"):
        api.Scorer(TOY).score(track)
    is_listed = [(name, strand) == (contig, "+") for name, _, strand in naive.sites(TOY)]
    assert api.Scorer(TOY, sparse=True).score(track) == toy.metrics(np.where(is_listed, 0.5, 0))


def test_an_unknown_phase_is_refused():
    with pytest.raises(api.InputError, match="phase"):
        api.Scorer(TOY, phase="first")
