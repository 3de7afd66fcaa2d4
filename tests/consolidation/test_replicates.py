"""`replicates.json` keeps a result's diagnosis."""

import json

import pytest

from consolidation.made_up import result
from epic_bench.consolidation.stored import Replicates
from epic_bench.errors import InputError
from epic_bench.scoring.result import Group, Summits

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
    return json.loads(json.dumps(Replicates("fly", {"new": DIAGNOSED}, {}).to_json(), default=vars))


def read(stored):
    return dict(Replicates.among({"replicates.json": stored}))["replicates.json"]


def test_the_diagnosis_is_kept():
    assert read(document()).participants == {"new": DIAGNOSED}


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
        read(damaged)
