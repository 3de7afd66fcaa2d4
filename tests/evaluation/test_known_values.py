"""What EPIC's own scorer prints for small cases. These need no data from outside the project."""

import pytest

from epic_bench import api
from oracle import close_to

COUNTS = [0, 1, 5, 0, 2, 4]
SCORES = [0.1, 0.2, 0.9, 0.3, 0.5, 0.4]
TIED_COUNTS = [0, 1, 1, 1, 1, 2, 3, 50]
SCORES_OF_TIED = [0, 0.4, 0.3, 0.2, 0.1, 0.5, 0.7, 0.6]


def case(name, counts, scores, threshold=0, **known_metrics):
    return pytest.param(counts, scores, threshold, known_metrics, id=name)


CASES = [
    case("plain", COUNTS, SCORES, rocauc=0.875, prauc=0.95, pearson=0.8062257748298549, spearman=0.8),
    case("noise", COUNTS, SCORES, threshold=1, rocauc=1, prauc=1, pearson=0.6185895741317419, spearman=0.5),
    case(
        "dense ranks",
        TIED_COUNTS,
        SCORES_OF_TIED,
        rocauc=1,
        prauc=1,
        pearson=0.4415351824044049,
        spearman=0.8255008255012382,
    ),
    case("no positives", [0] * 6, SCORES, rocauc=None, prauc=0, pearson=0, spearman=0),
    case("no negatives", [3] * 6, SCORES, rocauc=None, prauc=1, pearson=0, spearman=0),
    case("a constant", COUNTS, [0.5] * 6, rocauc=0.5, prauc=4 / 6, pearson=0, spearman=0),
]


@pytest.mark.parametrize("rounded", [False, True], ids=["as floats", "as levels"])
@pytest.mark.parametrize(("counts", "scores", "threshold", "known_metrics"), CASES)
def test_the_four_metrics(counts, scores, threshold, known_metrics, rounded):
    assert api.score(counts, scores, noise_threshold=threshold, rounded=rounded) == close_to(known_metrics)
