"""The order in which `compare` prints the entries."""

from consolidation.made_up import result
from epic_bench.cli.comparison_text import describe
from epic_bench.evaluation.comparison import Comparison


def test_baselines_do_not_reorder_the_entries():
    """By rank products, X has 2 and Y has 3. With the baselines as rivals, X would have 4."""
    entries = {"X": result(0.5, 0.2), "Y": result(0.3, 0.5), "Z": result(0.4, 0.1)}
    baselines = {"hexamer": result(0.02, 0.4), "dinucleotide": result(0.01, 0.3)}
    lines = list(describe(Comparison(entries, {}, baselines)))
    assert [line.split()[0] for line in lines[2:7] if "baseline" not in line] == ["X", "Y", "Z"]
