import numpy as np
import pytest

from consolidation.made_up import load
from epic_bench.oeb.classes import CLASSIFIERS, pareto_frontier

MINIMISED = {
    "top-right": [False, False],
    "top-left": [True, False],
    "bottom-right": [False, True],
    "bottom-left": [True, True],
    "maximize": [False],
    "minimize": [True],
}


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_classes_are_those_of_oebs_own_code(shared, method):
    cases = load(shared / "openebench/own/classification_vectors.json")
    assert cases
    for case in cases:
        classes = CLASSIFIERS[method](
            np.array(list(case["points"].values())), MINIMISED[case["optimization"]]
        )
        assert dict(zip(case["points"], classes, strict=True)) == case[method], case["name"]


def test_the_frontier_keeps_weakly_dominated_points_as_oeb_does():
    points = np.array([[1, 9], [5, 1], [5, 2], [3, 2], [2, 1], [2, 7]], dtype=float)
    assert pareto_frontier(points).tolist() == [[5, 2], [3, 2], [2, 7], [1, 9]]
