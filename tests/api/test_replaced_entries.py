"""An entry that is replaced while it waits for its turn is an error, and is not read as the new file."""

import numpy as np
import pytest

from api.toy import ENTRY, SCORES, TOY, write_bigwigs
from challenge import naive
from epic_bench import api
from epic_bench.evaluation.scorer import Scorer

CHANGED = "changed while it was being read"


def replace_during_first_scoring(monkeypatch, file):
    """Has a copy take the place of `file` as soon as any entry is scored."""
    score = Scorer._score
    copy = file.with_name("copy")
    copy.write_bytes(file.read_bytes())

    def replace_and_score(*arguments, **keywords):
        if copy.exists():
            copy.replace(file)
        return score(*arguments, **keywords)

    monkeypatch.setattr(Scorer, "_score", replace_and_score)


@pytest.mark.parametrize("step", [api.compare, api.blend])
@pytest.mark.parametrize(
    ("entry", "replaced"),
    [
        pytest.param("toyFly.npy", "toyFly.npy", id="a file"),
        pytest.param(".", "toyFly.npy", id="a folder"),
        pytest.param("x.bw", "x.minus.bw", id="one strand of a track"),
    ],
)
def test_a_later_entry_may_not_be_replaced(tmp_path, monkeypatch, step, entry, replaced):
    np.save(tmp_path / "toyFly.npy", SCORES)
    if entry == "x.bw":
        write_bigwigs(tmp_path, "x")
    replace_during_first_scoring(monkeypatch, tmp_path / replaced)
    with pytest.raises(api.InputError, match=CHANGED):
        step({"first": ENTRY, "later": tmp_path / entry}, TOY)


def test_the_scores_of_a_later_challenge_may_not_be_replaced(tmp_path, monkeypatch):
    np.save(tmp_path / "toyBug_2.0.npy", naive.read_vector(ENTRY.with_name("toyBug_2.0.txt.gz")))
    np.save(tmp_path / "toyFly.npy", SCORES)
    replace_during_first_scoring(monkeypatch, tmp_path / "toyFly.npy")
    with pytest.raises(api.InputError, match=f"toyFly.npy {CHANGED}"):
        api.compare_all(tmp_path, TOY.parent)
