"""One pass gives the metrics, their replicates and the diagnosis, and keeps the second half secret."""

import shutil
from dataclasses import asdict

import msgspec
import numpy as np
import pytest

import oracle
from challenge import naive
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
SITES = naive.sites(TOY.folder)
CONTIGS = np.array([contig for contig, _, _ in SITES])
STRANDS = np.array([strand for _, _, strand in SITES])
# The levels come in pieces that are empty, one long, and end with the plus strand.
PIECE_ENDS = [1, 1, 5000, len(SITES) // 2, 90_001]


def assess(gold=TOY, phase="leaderboard", threshold=0, levels=LEVELS):
    return Scorer(TOY, gold, phase, threshold).score(np.split(levels, PIECE_ENDS))


@pytest.fixture
def gold(tmp_path):
    """A copy of the challenge, whose truth a test may change."""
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
    is_base_ranked = RANKED[phase][STRANDS == "+"]
    block_starts = np.arange(1, 100) * is_base_ranked.sum() // 100
    place_among_ranked = np.cumsum(is_base_ranked) - 1
    blocks = np.tile(block_starts.searchsorted(place_among_ranked, "right"), 2)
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


@pytest.mark.parametrize(
    ("levels", "gets_advice"),
    [pytest.param(LEVELS, False, id="sound"), pytest.param(np.roll(LEVELS, 1), True, id="shifted")],
)
def test_the_second_half_changes_nothing_in_the_leaderboard_phase(gold, caplog, levels, gets_advice):
    before = assess(gold, threshold=1, levels=levels)
    for other in (0, np.resize([1, -3.5, 0, 900], len(COUNTS))):
        set_truth(gold, np.where(FIRST_HALF, COUNTS, other))
        assert assess(gold, threshold=1, levels=levels) == before
    assert bool(before.warnings) == gets_advice
    assert not caplog.text


def test_the_second_half_is_not_held_in_the_leaderboard_phase():
    held_offsets = Scorer(TOY, TOY, "leaderboard", 0).truth.counts.offsets
    assert np.array_equal(held_offsets, np.flatnonzero(FIRST_HALF & (COUNTS > 0)))


def test_a_damaged_truth_is_refused_without_quoting_or_placing_it(gold):
    messages = set()
    second_half = np.flatnonzero(~FIRST_HALF)
    for offset, line in {second_half[3]: b"77,5", second_half[900]: b"4242,1"}.items():
        lines = [b"0"] * len(COUNTS)
        lines[offset] = line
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
    one_more_read = COUNTS.copy()
    one_more_read[0] += 1
    set_truth(gold, one_more_read)
    seen.append(fingerprint())
    one_negative_fewer = FIRST_HALF.copy()
    one_negative_fewer[np.argmax(FIRST_HALF & (one_more_read == 0))] = False
    save(gold.mask_file(1), one_negative_fewer)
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
