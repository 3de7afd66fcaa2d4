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


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return lab.challenge(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def models(challenge):
    folder = challenge.parent.parent / "models"
    chosen = ["--public-ref-dir", challenge.parent, "--before", 2, "--after", 1, "--output-dir", folder]
    assert CliRunner().invoke(baseline, list(map(str, chosen))).output == f"{folder / 'lab.json'}\n"
    return folder


def expected_shares(challenge, before, after):
    """For each site of the test part."""
    seen, positive = Counter(), Counter()
    for site in naive.sites(challenge, "train"):
        seen[word := naive.word_at(lab.GENOME, site, before, after)] += 1
        positive[word] += site in lab.reads(1) or site in lab.reads(2)
    words = (naive.word_at(lab.GENOME, site, before, after) for site in naive.sites(challenge))
    return [positive[word] / max(seen[word], 1) for word in words]


def predicted(model, shares, challenge):
    values = np.full(challenge.template.length, np.nan)
    for offset, words in model.word.along(challenge, challenge.template):
        values[offset : offset + len(words)] = shares[words]
    return values


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 2), (3, 2)])
def test_a_site_scores_the_share_of_its_word_that_has_reads(challenge, before, after):
    model = train(Challenge.at(challenge), Word(before, after))
    assert predicted(model, model.shares, Challenge.at(challenge)).tolist() == expected_shares(
        challenge, before, after
    )


def test_a_longer_word_holds_the_model_of_a_shorter(challenge):
    model = train(Challenge.at(challenge), Word(3, 2))
    values = predicted(model, model.shares_within(Word(1, 0)), Challenge.at(challenge))
    assert values.tolist() == expected_shares(challenge, 1, 0)


def test_the_hexamer_is_the_real_entry(shared):
    challenge = Challenge.at(shared / "epic-layout/hg19-chr22")
    model = train(challenge, Word(3, 2))
    with gzip.open(shared / "submissions/hexamer/hg19-chr22.txt.gz") as file:
        digits = np.frombuffer(file.read(), np.uint8).reshape(-1, 8) - ord("0")
    entry = sum(digits[:, 1 + place] / 10**place for place in range(1, 6)) + digits[:, 0]
    assert np.abs(predicted(model, model.shares, challenge) - entry).max() < 0.501e-5


def test_a_saved_model_predicts_both_strands_as_sequences(challenge, models):
    predictor, arrays = load_predictor([str(models)], {}), {}
    for contig, letters in lab.GENOME.items():
        minus = letters.upper().translate(naive.COMPLEMENT)[::-1]
        arrays[contig, "+"] = predictor.predict(letters, "track", PredictionTask(**TASK))
        arrays[contig, "-"] = predictor.predict(minus, "track", PredictionTask(**TASK))[::-1]
    assert naive.in_template_order(challenge, arrays).tolist() == expected_shares(challenge, 2, 1)
    assert predictor.predict(lab.GENOME["chr1"], "point", PredictionTask(**TASK)) == pytest.approx(
        arrays["chr1", "+"].mean()
    )


@pytest.mark.parametrize(
    ("task", "message"), [({"species": "yeti"}, "only for lab"), ({"type": "binding"}, "not binding")]
)
def test_a_task_that_it_cannot_do_is_refused(models, task, message):
    with pytest.raises(PredictorError, match=message):
        load_predictor([str(models)], {}).predict("ACGT", "track", PredictionTask(**TASK | task))


@pytest.mark.parametrize(
    "change",
    [{"version": 2}, {"before": 1}, {"before": "2"}, {"positives": [10**6] * 625}, {"positions": None}],
)
def test_a_damaged_model_is_refused(models, tmp_path, change):
    (file := tmp_path / "model.json").write_text(
        json.dumps(json.loads((models / "lab.json").read_text()) | change)
    )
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
