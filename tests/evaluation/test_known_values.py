"""What EPIC's own scorer prints for small cases. These need no data from outside the project."""

import pytest

from epic_bench import api
from oracle import close_to

COUNTS, SCORES = [0, 1, 5, 0, 2, 4], [0.1, 0.2, 0.9, 0.3, 0.5, 0.4]
TIED_COUNTS, TIED_SCORES = [0, 1, 1, 1, 1, 2, 3, 50], [0, 0.4, 0.3, 0.2, 0.1, 0.5, 0.7, 0.6]
CASES = {
    "plain": (COUNTS, SCORES, 0, (0.875, 0.95, 0.8062257748298549, 0.8)),
    "noise": (COUNTS, SCORES, 1, (1, 1, 0.6185895741317419, 0.5)),
    "dense ranks": (TIED_COUNTS, TIED_SCORES, 0, (1, 1, 0.4415351824044049, 0.8255008255012382)),
    "no positives": ([0] * 6, SCORES, 0, (None, 0, 0, 0)),
    "no negatives": ([3] * 6, SCORES, 0, (None, 1, 0, 0)),
    "a constant": (COUNTS, [0.5] * 6, 0, (0.5, 4 / 6, 0, 0)),
}


@pytest.mark.parametrize("rounded", [False, True], ids=["as floats", "as levels"])
@pytest.mark.parametrize("case", CASES)
def test_the_four_metrics(case, rounded):
    counts, scores, threshold, known = CASES[case]
    found = api.score(counts, scores, noise_threshold=threshold, rounded=rounded)
    assert found == close_to(dict(zip(("rocauc", "prauc", "pearson", "spearman"), known, strict=True)))
