"""`sweep`: one entry under several maps."""

from dataclasses import replace

import oracle
from epic_bench import api
from places import TEST_DATA

TOY = TEST_DATA / "toyFly"
RAW = oracle.read_vector(TEST_DATA / "entries/motif-scan/toyFly.txt.gz") * 50 - 3


def test_a_result_is_that_of_compare_without_the_diagnosis():
    whole = api.compare({"raw": RAW}, TOY, phase="whole", noise_threshold=1, rank_power=0.5).results["raw"]
    cheap = [group for group in whole.groups if group.by in ("strand", "contig", "count")]
    swept = api.sweep(RAW, TOY, [0.5], phase="whole", noise_threshold=1)
    assert swept == {0.5: replace(whole, groups=cheap, summits=None)}
