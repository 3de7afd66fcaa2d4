"""Models from Python files are never taken for one another."""

import sys
from pathlib import Path

import numpy as np
import pytest

from epic_bench import api
from epic_bench.models.served import load_predictor
from models.networks import expected, raw_scores

FOLD = """
from epic_bench import api
from {module} import RATE

model = api.Model(lambda batch: 0 * batch[:, :2] + RATE, 100, 100, scale="linear")
"""
# The two differ by less than another GPU's rounding may.
TWO_VARIABLES = """
from models.networks import convolve, tiled

early = tiled()
late = tiled(lambda batch: convolve(batch) + batch[:, :2, 4:-4] / 1024)
"""
LOADS_WEIGHTS = """
import numpy as np
from models.networks import convolve, tiled

class Network:
    def __call__(self, batch):
        return convolve(batch)

    def get_weights(self):
        return [np.load("weights.npy")]

model = tiled(Network())
"""


@pytest.fixture(autouse=True)
def own_search_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize("module", ["fold_weights", "fold_package.weights"])
def test_each_folds_file_imports_its_own_neighbour(module):
    for folder, rate in (("fold1", 2), ("fold2", 10)):
        neighbour = Path(folder, module.replace(".", "/") + ".py")
        neighbour.parent.mkdir(parents=True)
        neighbour.write_text(f"RATE = {rate}")
        Path(folder, "model.py").write_text(FOLD.format(module=module))
    folds = api.Ensemble(["fold1/model.py:model", "fold2/model.py:model"])
    assert np.exp(raw_scores(folds)) == pytest.approx(6)
    assert raw_scores("fold1/model.py:model") == pytest.approx(2)


def test_the_values_of_two_variables_are_never_joined(caplog):
    Path("nets.py").write_text(TWO_VARIABLES)
    api.predict("nets.py:late", "tiny", "x.txt.gz", shard=(0, 2))
    assert np.array_equal(raw_scores("nets.py:early"), expected())
    assert "it differs in: variable" in caplog.text


def test_two_variables_are_served_under_two_names():
    Path("nets.py").write_text(TWO_VARIABLES)
    assert load_predictor(["nets.py:early"], {}).name != load_predictor(["nets.py:late"], {}).name


def test_other_weights_in_the_same_script_are_served_under_another_name():
    Path("net.py").write_text(LOADS_WEIGHTS)
    names = set()
    for weight in (1, 2):
        np.save("weights.npy", [weight])
        names.add(load_predictor(["net.py:model"], {}).name)
    assert len(names) == 2


def test_the_suffix_may_be_in_upper_case():
    Path("NETS.PY").write_text(TWO_VARIABLES)
    assert np.array_equal(raw_scores("NETS.PY:early"), expected())
