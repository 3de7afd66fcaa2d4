"""The k-mer baseline, held to words that are counted one site at a time."""

import gzip
import json
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

from challenge import lab, naive
from epic_bench.challenge.folder import Challenge
from epic_bench.cli.organiser import baseline
from epic_bench.errors import InputError, PredictorError
from epic_bench.game.server.request import PredictionTask
from epic_bench.models.kmer import KmerModel, Word, train
from epic_bench.models.served import load_predictor
from published_schemas import read_json

TASK = {"name": "t", "cell_type": "any", "type": "expression", "species": "LAB"}
# The word of the saved model.
BEFORE = 2
AFTER = 1
POSSIBLE_WORDS = 5 ** (BEFORE + 1 + AFTER)


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return lab.challenge(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def models(challenge):
    """A folder with the model that `epic-bench baseline` saves for the challenge."""
    folder = challenge.parent.parent / "models"
    options = [
        "--public-ref-dir",
        challenge.parent,
        "--before",
        BEFORE,
        "--after",
        AFTER,
        "--output-dir",
        folder,
    ]
    result = CliRunner().invoke(baseline, list(map(str, options)))
    assert result.output == f"{folder / 'lab.json'}\n"
    return folder


def expected_shares(challenge, before, after):
    """Returns, for each site of the test part, the share of its word's train sites that have reads."""
    sites_with_reads = {*lab.reads(1), *lab.reads(2)}
    seen = Counter()
    with_reads = Counter()
    for site in naive.sites(challenge, "train"):
        word = naive.word_at(lab.GENOME, site, before, after)
        seen[word] += 1
        if site in sites_with_reads:
            with_reads[word] += 1
    words = [naive.word_at(lab.GENOME, site, before, after) for site in naive.sites(challenge)]
    return [with_reads[word] / max(seen[word], 1) for word in words]


def predicted(model, shares, folder):
    """Returns the share of each test site's word, in template order."""
    challenge = Challenge.at(folder)
    values = np.full(challenge.template.length, np.nan)
    for offset, words in model.word.along(challenge, challenge.template):
        values[offset : offset + len(words)] = shares[words]
    return values


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 2), (3, 2)])
def test_a_site_scores_the_share_of_its_word_that_has_reads(challenge, before, after):
    model = train(Challenge.at(challenge), Word(before, after))
    values = predicted(model, model.shares, challenge)
    assert values.tolist() == expected_shares(challenge, before, after)


def test_a_longer_word_holds_the_model_of_a_shorter(challenge):
    model = train(Challenge.at(challenge), Word(3, 2))
    values = predicted(model, model.shares_within(Word(1, 0)), challenge)
    assert values.tolist() == expected_shares(challenge, 1, 0)


def test_the_hexamer_is_the_real_entry(shared):
    folder = shared / "epic-layout/hg19-chr22"
    model = train(Challenge.at(folder), Word(3, 2))
    with gzip.open(shared / "submissions/hexamer/hg19-chr22.txt.gz") as file:
        lines = np.frombuffer(file.read(), np.uint8).reshape(-1, len("0.12345\n"))
    digits = lines - ord("0")
    decimals = sum(digits[:, 1 + place] / 10**place for place in range(1, 6))
    entry = digits[:, 0] + decimals
    half_of_the_last_decimal = 0.501e-5
    assert np.abs(predicted(model, model.shares, folder) - entry).max() < half_of_the_last_decimal


def test_a_saved_model_predicts_both_strands_as_sequences(challenge, models):
    predictor = load_predictor([str(models)], {})
    task = PredictionTask(**TASK)
    tracks = {}
    for contig, letters in lab.GENOME.items():
        reverse_complement = letters.upper().translate(naive.COMPLEMENT)[::-1]
        tracks[contig, "+"] = predictor.predict(letters, "track", task)
        tracks[contig, "-"] = np.flip(predictor.predict(reverse_complement, "track", task))
    assert naive.in_template_order(challenge, tracks).tolist() == expected_shares(challenge, BEFORE, AFTER)
    point = predictor.predict(lab.GENOME["chr1"], "point", task)
    assert point == pytest.approx(tracks["chr1", "+"].mean())


@pytest.mark.parametrize(
    ("change", "message"), [({"species": "yeti"}, "only for lab"), ({"type": "binding"}, "not binding")]
)
def test_a_task_that_it_cannot_do_is_refused(models, change, message):
    predictor = load_predictor([str(models)], {})
    with pytest.raises(PredictorError, match=message):
        predictor.predict("ACGT", "track", PredictionTask(**TASK | change))


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param({"version": 2}, id="a later version"),
        pytest.param({"before": BEFORE - 1}, id="counts of a longer word"),
        pytest.param({"before": str(BEFORE)}, id="text for a number"),
        pytest.param({"positives": [10**6] * POSSIBLE_WORDS}, id="more positives than positions"),
        pytest.param({"positions": None}, id="no counts"),
    ],
)
def test_a_damaged_model_is_refused(models, tmp_path, damage):
    stored = json.loads((models / "lab.json").read_text())
    file = tmp_path / "model.json"
    file.write_text(json.dumps(stored | damage))
    with pytest.raises(InputError, match="not a k-mer model of version 1"):
        KmerModel.load(file)


def test_a_saved_model_fits_its_schema(models):
    assert read_json(models / "lab.json", "kmer_model")["species"] == "lab"


def test_a_predictor_holds_one_model_a_species(models, tmp_path):
    with pytest.raises(InputError, match="second model for lab"):
        load_predictor([str(models), str(models / "lab.json")], {})
    with pytest.raises(InputError, match="holds no model"):
        load_predictor([str(tmp_path)], {})


@pytest.mark.parametrize(("before", "after"), [(-1, 2), (5, 4)])
def test_words_have_limits(before, after):
    with pytest.raises(InputError, match="1 to 9 letters"):
        Word(before, after)
