import numpy as np
import pytest

from consolidation.made_up import load
from epic_bench.oeb.classes import CLASSIFIERS, pareto_frontier


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_classes_are_those_of_oebs_own_code(shared, method):
    cases = load(shared / "openebench/own/classification_vectors.json")
    cases = [case for case in cases if case["optimization"] in ("top-right", "maximize")]
    assert cases
    for case in cases:
        points = np.array(list(case["points"].values()))
        classes = CLASSIFIERS[method](points)
        assert dict(zip(case["points"], classes, strict=True)) == case[method], case["name"]


def test_the_frontier_keeps_weakly_dominated_points_as_oeb_does():
    points = np.array([[1, 9], [5, 1], [5, 2], [3, 2], [2, 1], [2, 7]], dtype=float)
    assert pareto_frontier(points).tolist() == [[5, 2], [3, 2], [2, 7], [1, 9]]
