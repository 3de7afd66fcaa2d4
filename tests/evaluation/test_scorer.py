"""One pass gives the metrics, their replicates and the diagnosis, and keeps the second half secret."""

import gzip
import shutil
from dataclasses import asdict

import msgspec
import numpy as np
import pytest

import oracle
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError
from epic_bench.evaluation import breakdowns
from epic_bench.evaluation.scorer import Scorer
from epic_bench.scoring.result import RANKING_METRICS, Result
from oracle import close_to
from places import TEST_DATA
from saved import SPELLINGS, save, write

TOY = Challenge.at(TEST_DATA / "toyFly")
COUNTS = oracle.read_vector(TOY.counts_file("test"))
FIRST_HALF = oracle.read_vector(TOY.mask_file(1)) == 1
LEVELS = np.rint(oracle.read_vector(TEST_DATA / "entries/motif-scan/toyFly.txt.gz") * 1e5).astype(int)
RANKED = {"leaderboard": FIRST_HALF, "final": ~FIRST_HALF, "whole": np.ones(len(COUNTS), bool)}
ROWS = [row.split() for row in gzip.decompress(TOY.template_file("test").read_bytes()).decode().splitlines()]
CONTIGS, STRANDS = (np.repeat([r[i] for r in ROWS], [int(r[2]) - int(r[1]) for r in ROWS]) for i in (0, 5))


def assess(gold=TOY, phase="leaderboard", threshold=0, levels=LEVELS):
    return Scorer(TOY, gold, phase, threshold).score(np.split(levels, [1, 1, 5000, 56_697, 90_001]))


@pytest.fixture
def gold(tmp_path):
    return Challenge.at(shutil.copytree(TOY.folder, tmp_path / TOY.id))


def set_truth(gold, counts):
    save(gold.counts_file("test"), counts, "{:g}".format)


@pytest.mark.parametrize(("phase", "threshold"), [("leaderboard", 0), ("final", 1), ("whole", 2)])
def test_metrics_and_replicates_agree_with_the_oracle(phase, threshold):
    result = assess(phase=phase, threshold=threshold)
    kept = RANKED[phase] & ((COUNTS == 0) | (threshold < COUNTS))
    assert result.metrics == close_to(oracle.metrics(COUNTS[kept], LEVELS[kept]))
    assert (result.positions, result.positives) == (kept.sum(), np.count_nonzero(COUNTS[kept]))
    assert result.distinct_values == len(set(LEVELS[kept]))
    assert msgspec.convert(asdict(result), Result) == result

    # 100 contiguous blocks with equal shares of the ranked bases, both strands together.
    bases = RANKED[phase][STRANDS == "+"]
    edges = np.arange(1, 100) * bases.sum() // 100
    blocks = np.tile(edges.searchsorted(np.cumsum(bases) - 1, "right"), 2)
    weights = Scorer(TOY, TOY, phase, threshold).context.weights
    assert [len(result.replicates[metric]) for metric in RANKING_METRICS] == [1000, 1000]
    for number in (0, 517, 999):
        found = {metric: values[number] for metric, values in result.replicates.items()}
        assert found == close_to(oracle.replicate(COUNTS[kept], LEVELS[kept], blocks[kept], weights[number]))


@pytest.mark.parametrize("named_contigs", [1, 20])
def test_groups_agree_with_the_oracle(monkeypatch, named_contigs):
    monkeypatch.setattr(breakdowns, "NAMED_CONTIGS", named_contigs)
    ranked = RANKED["final"]
    larger, smaller = sorted(set(CONTIGS), key=lambda contig: -np.sum(contig == CONTIGS))
    groups = {
        ("part", "first_half"): FIRST_HALF,
        ("part", "second_half"): ranked,
        ("part", "whole"): RANKED["whole"],
        ("strand", "plus"): ranked & (STRANDS == "+"),
        ("strand", "minus"): ranked & (STRANDS == "-"),
        ("contig", larger): ranked & (larger == CONTIGS),
        ("contig", smaller if named_contigs > 1 else "the other 1"): ranked & (smaller == CONTIGS),
    }
    for name, low, high in (("2-9", 2, 9), ("10-99", 10, 99), ("100+", 100, np.inf)):
        groups["count", name] = ranked & ((COUNTS == 0) | ((low <= COUNTS) & (high >= COUNTS)))
    result = Scorer(TOY, TOY, "final", 1, diagnose=False).score([LEVELS])
    found = {(group.by, group.name): group.metrics for group in result.groups}
    assert found == close_to({key: oracle.metrics(COUNTS[at], LEVELS[at], 1) for key, at in groups.items()})
    assert assess(phase="final", threshold=1).groups[: len(groups)] == result.groups


@pytest.mark.parametrize("levels", [LEVELS, np.roll(LEVELS, 1)], ids=["sound", "shifted"])
def test_the_second_half_changes_nothing_in_the_leaderboard_phase(gold, caplog, levels):
    before = assess(gold, threshold=1, levels=levels)
    for other in (0, np.resize([1, -3.5, 0, 900], len(COUNTS))):
        set_truth(gold, np.where(FIRST_HALF, COUNTS, other))
        assert assess(gold, threshold=1, levels=levels) == before
    assert bool(before.warnings) == (levels is not LEVELS)
    assert not caplog.text


def test_the_second_half_is_not_held_in_the_leaderboard_phase():
    assert np.array_equal(
        Scorer(TOY, TOY, "leaderboard", 0).truth.counts.offsets,
        np.flatnonzero(FIRST_HALF & (COUNTS > 0)),
    )


def test_a_damaged_truth_is_refused_without_quoting_or_placing_it(gold):
    messages = set()
    for at, line in zip(np.flatnonzero(~FIRST_HALF)[[3, 900]], (b"77,5", b"4242,1"), strict=True):
        lines = [b"0"] * len(COUNTS)
        lines[at] = line
        write(gold.counts_file("test"), b"\n".join(lines))
        with pytest.raises(InputError, match="decimal comma") as refusal:
            assess(gold)
        messages.add(str(refusal.value))
    assert len(messages) == 1


def test_the_fingerprint_follows_truth_mask_phase_and_threshold_but_not_their_spelling(gold):
    def fingerprint(phase="leaderboard", threshold=0):
        return Scorer(TOY, gold, phase, threshold).fingerprint

    seen = [fingerprint(), fingerprint("final"), fingerprint("whole"), fingerprint(threshold=1)]
    save(gold.counts_file("test"), COUNTS, SPELLINGS["repr"], "\r\n")
    assert fingerprint() == seen[0]
    set_truth(gold, COUNTS + (np.arange(len(COUNTS)) == 0))
    seen.append(fingerprint())
    save(gold.mask_file(1), FIRST_HALF & (np.arange(len(COUNTS)) != np.argmin(COUNTS[1:]) + 1))
    assert len({*seen, fingerprint()}) == 6


def test_no_positives_give_zeros_and_a_warning(gold):
    set_truth(gold, 0 * COUNTS)
    result = assess(gold)
    assert result.metrics == {"prauc": 0, "pearson": 0, "spearman": 0}
    assert set(result.replicates["prauc"] + result.replicates["spearman"]) == {0}
    assert result.warnings == ["There are no positives, so rocauc is undefined and the other metrics are 0."]


def test_a_constant_entry_scores_the_prevalence():
    result = assess(levels=0 * LEVELS)
    assert result.metrics["prauc"] == close_to(np.mean(COUNTS[FIRST_HALF] > 0))
    assert "constant" in result.warnings[0]


def test_a_part_of_fewer_bases_than_blocks_is_scored_with_a_warning_on_its_intervals(gold):
    start = np.argmax(COUNTS) - 6
    mask = np.isin(np.arange(len(COUNTS)), range(start, start + 12))
    save(gold.mask_file(1), mask, "{:g}".format)
    result = assess(gold)
    assert result.metrics == close_to(oracle.metrics(COUNTS[mask], LEVELS[mask]))
    assert f"only {np.count_nonzero(COUNTS[mask])} of the 100 blocks" in str(result.warnings)


def test_an_empty_ranked_part_is_refused(gold):
    write(gold.mask_file(1), b"1\n" * len(COUNTS))
    with pytest.raises(InputError, match="no position to score in the final phase"):
        assess(gold, "final")
