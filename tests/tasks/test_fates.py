"""An entry's verdict from the outcomes of its checks."""

import pytest

from epic_bench.tasks.fates import decide
from epic_bench.tasks.task import Outcome

FLY = Outcome("Check", "me", "fly")
ABSENT_WORM = Outcome("Check", "me", "worm", "absent", ["no file"])
WORM_MODEL = Outcome("Check", "me", "worm", is_model=True)


@pytest.mark.parametrize(
    ("outcomes", "may_skip", "status", "entered", "reason"),
    [
        ([FLY, ABSENT_WORM], True, "ok", ["fly"], ""),
        ([FLY, ABSENT_WORM], False, "corrupted", ["fly", "worm"], "worm: no file"),
        (
            [Outcome("Check", "me", "fly", "absent", ["no file"]), ABSENT_WORM],
            True,
            "corrupted",
            ["fly", "worm"],
            "fly: no",
        ),
        ([FLY, WORM_MODEL, Outcome("Probe", "me", "worm")], False, "ok", ["fly", "worm"], ""),
        ([FLY, WORM_MODEL], False, "interrupted", ["fly", "worm"], "worm: A task crashed"),
        ([FLY], True, "interrupted", ["fly", "worm"], "worm: A task crashed"),
    ],
)
def test_a_verdict(outcomes, may_skip, status, entered, reason):
    verdict = decide("me", ["fly", "worm"], outcomes, may_skip)
    assert (verdict.status, verdict.challenges) == (status, entered)
    assert "".join(verdict.reasons).startswith(reason)
