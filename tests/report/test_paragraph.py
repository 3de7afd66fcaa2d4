"""What the paper's paragraph says of methods."""

import pytest

from epic_bench.evaluation.origins import ComparisonOrigin
from epic_bench.report.paragraph import methods_paragraph

ORIGIN = ComparisonOrigin("1.0", "whole", 0, truth_sha256="0" * 64, mask_sha256=None, entries={})


@pytest.mark.parametrize(("runs", "has_no_interval"), [(["a", "b"], True), (["a", "b", "c"], False)])
def test_it_says_if_a_method_got_no_interval(runs, has_no_interval):
    paragraph = methods_paragraph({"fly": ORIGIN}, {"wide": runs})
    assert ("two runs got no interval" in paragraph) == has_no_interval
