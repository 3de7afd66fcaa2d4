"""`replicates.json` keeps a result's diagnosis."""

import json

import pytest

from consolidation.made_up import result
from epic_bench.consolidation.stored import Replicates
from epic_bench.errors import InputError
from epic_bench.scoring.result import Group, Summits

LOCI_BY_OFFSET = {-99: 1, 0: 3}
DIAGNOSED = result(
    0.3,
    0.2,
    groups=[
        Group("resolution", "10", 900, 40, {"prauc": 0.4}, [0.3, 0.5]),
        Group("region", "distal", 900, 0, {}, no_interval="It has no positives."),
        Group("replicate", "r1 against r2", 900, 40, {"prauc": 0.4}),
    ],
    summits=Summits(4, 0.75, 0.75, 0.01, 0.11, [LOCI_BY_OFFSET.get(offset, 0) for offset in range(-99, 100)]),
)
NAN = float("nan")


def written():
    """The document of one diagnosed result, as it comes back from a file."""
    document = Replicates("fly", {"new": DIAGNOSED}, {}).to_json()
    return json.loads(json.dumps(document, default=vars))


def read(document):
    ((_, replicates),) = Replicates.among({"replicates.json": document}, "assess_dir")
    return replicates


def test_the_diagnosis_is_kept():
    assert read(written()).participants == {"new": DIAGNOSED}


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda stored: stored["summits"]["offsets"].pop(), id="an offset is missing"),
        pytest.param(lambda stored: stored["summits"].update(offsets=["1"] * 199), id="offsets are text"),
        pytest.param(lambda stored: stored["summits"].update(loci=5), id="offsets do not add up"),
        pytest.param(lambda stored: stored["summits"].update(exact=None), id="a share is missing"),
        pytest.param(lambda stored: stored["summits"].update(exact=NAN), id="a share is NaN"),
        pytest.param(lambda stored: stored["groups"][0].update(interval=[0.3]), id="an interval has one end"),
        pytest.param(lambda stored: stored["groups"][0].update(interval=[0.3, NAN]), id="an end is NaN"),
    ],
)
def test_a_damaged_diagnosis_is_refused(change):
    document = written()
    change(document["participants"]["new"])
    with pytest.raises(InputError, match=r"replicates\.json in assess_dir"):
        read(document)
