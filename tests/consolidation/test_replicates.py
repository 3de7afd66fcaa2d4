"""`replicates.json` keeps a result's diagnosis, and still opens from before there was one."""

import json

import pytest

from consolidation.made_up import load, result
from epic_bench.consolidation.replicates import read_stored, replicates_document
from epic_bench.errors import InputError
from epic_bench.scoring.result import Group, Summits
from places import ROOT

DIAGNOSED = result(
    0.3,
    0.2,
    groups=[
        Group("resolution", "10", 900, 40, {"prauc": 0.4}, [0.3, 0.5]),
        Group("region", "distal", 900, 0, {}, no_interval="It has no positives."),
        Group("replicate", "r1 against r2", 900, 40, {"prauc": 0.4}),
    ],
    summits=Summits(4, 0.75, 0.75, 0.01, 0.11, [1] + [0] * 98 + [3] + [0] * 99),
)


def document():
    return json.loads(json.dumps(replicates_document("fly", {"new": DIAGNOSED}, {})))


def test_version_2_keeps_the_diagnosis():
    assert document()["version"] == 2
    assert read_stored({"replicates.json": document()})["fly"].participants == {"new": DIAGNOSED}


def test_version_1_opens_whole_with_its_summits_not_computed():
    then = load(ROOT / "tests/release/0.1.0/assess_dir/lab/replicates.json")
    stored = read_stored({"replicates.json": then})["lab"]
    now = replicates_document("lab", stored.participants, stored.baselines)
    for kind in ("participants", "baselines"):
        assert now[kind] == {name: each | {"summits": None} for name, each in then[kind].items()}


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored["summits"]["offsets"].pop(),
        lambda stored: stored["summits"].update(offsets=["1"] * 199),
        lambda stored: stored["summits"].update(loci=5),
        lambda stored: stored["summits"].update(exact=None),
        lambda stored: stored["summits"].update(exact=float("nan")),
        lambda stored: stored["groups"][0].update(interval=[0.3]),
        lambda stored: stored["groups"][0].update(interval=[0.3, float("nan")]),
    ],
)
def test_a_damaged_diagnosis_is_refused(change):
    change((damaged := document())["participants"]["new"])
    with pytest.raises(InputError, match=r"replicates\.json in assess_dir"):
        read_stored({"replicates.json": damaged})
