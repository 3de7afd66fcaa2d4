"""`api.Scorer` gives what the upload would get."""

import re
import shutil

import numpy as np
import pytest

import oracle
from api import toy
from api.toy import COUNTS, FIRST_HALF, TOY
from challenge import naive
from epic_bench import api
from places import TEST_DATA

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


BUG = TEST_DATA / "toyBug_2.0"
SCRIPT = """
from api.test_training import initiators, model_of

model = model_of(initiators)
models = {"toyFly": model, "toyBug_2.0": model_of(lambda codes: 1 - initiators(codes))}
"""


def first_half_metrics_of(challenge, scores):
    """Returns the oracle's four metrics of these scores on any toy challenge."""
    counts = naive.read_vector(challenge / "ground_truth/csRNA-test.txt.gz")
    is_ranked = naive.read_vector(challenge / "scoring/mask1-test.txt.gz") == 1
    return oracle.metrics(counts[is_ranked], scores[is_ranked], 0)


def close_on_bug(scores):
    return oracle.close_to(first_half_metrics_of(BUG, scores))


@pytest.fixture(scope="module")
def is_bug_initiator():
    genome = naive.read_genome(BUG)
    return np.array([naive.is_initiator(genome, site) for site in naive.sites(BUG)], float)


def test_a_folder_of_species_is_scored_by_challenge(is_initiator, is_bug_initiator, tmp_path):
    script = tmp_path / "networks.py"
    script.write_text(SCRIPT)
    scorer = api.Scorer(TEST_DATA)
    on_fly = toy.metrics(is_initiator)

    one_for_all = {"toyFly": on_fly, "toyBug_2.0": close_on_bug(is_bug_initiator)}
    assert scorer.score(model_of(initiators)) == one_for_all
    assert scorer.score(f"{script}:model") == one_for_all
    assert scorer.score({"toyFly": is_initiator, "toyBug_2.0": f"{script}:model"}) == one_for_all

    one_for_each = {"toyFly": on_fly, "toyBug_2.0": close_on_bug(1 - is_bug_initiator)}
    assert scorer.score(f"{script}:models") == one_for_each
    assert api.Scorer(TOY).score(f"{script}:models") == on_fly


def test_a_species_without_a_model_is_named_unless_it_is_left_out(is_initiator):
    models = {"toyFly": model_of(initiators)}
    with pytest.raises(api.InputError, match=r"toyBug_2\.0: There are no scores.*`only`"):
        api.Scorer(TEST_DATA).score(models)
    assert api.Scorer(TEST_DATA, only=["toyFly"]).score(models) == {"toyFly": toy.metrics(is_initiator)}
    with pytest.raises(api.InputError, match="chooses from a folder of challenges"):
        api.Scorer(TOY, only=["toyFly"])


def test_the_truths_of_a_folder_of_species_may_lie_apart(is_initiator, tmp_path):
    secret_folders = shutil.ignore_patterns("ground_truth", "scoring")
    shutil.copytree(TOY, tmp_path / "toyFly", ignore=secret_folders)
    scorer = api.Scorer(tmp_path, gold=TEST_DATA)
    assert scorer.score({"toyFly": is_initiator}) == {"toyFly": toy.metrics(is_initiator)}


def test_the_compare_command_takes_an_ensemble_and_a_model_for_each_species(
    is_initiator, is_bug_initiator, tmp_path
):
    script = tmp_path / "networks.py"
    script.write_text(SCRIPT)

    # As logarithms, the members' values give the initiators a mean rate of e, and all other bases 1.
    members = ["--model", f"{script}:model", "--model", f"{script}:model", "--set", "scale=log"]
    printed = toy.run("compare", *members, "--challenge", TOY).stdout
    prauc = oracle.metrics(COUNTS[FIRST_HALF], is_initiator[FIRST_HALF], 0)["prauc"]
    assert re.search(rf"ensemble +{prauc:.4f} ", printed)

    printed = toy.run("compare", "--model", f"{script}:models", "--challenge", TEST_DATA).stdout
    bug_prauc = first_half_metrics_of(BUG, 1 - is_bug_initiator)["prauc"]
    assert re.search(rf"toyFly .* {prauc:.4f} ", printed)
    assert re.search(rf"toyBug_2.0 .* {bug_prauc:.4f} ", printed)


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
