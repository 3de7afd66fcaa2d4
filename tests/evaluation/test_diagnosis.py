"""Each figure of the diagnosis equals that of a plain whole table."""

import shutil
from dataclasses import asdict, astuple
from unittest.mock import patch

import numpy as np
import pytest

from epic_bench import api
from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation import scan as scan_module
from epic_bench.evaluation.scorer import Scorer
from epic_bench.scoring import bootstrap
from epic_bench.scoring.result import Summits
from evaluation import tangle
from oracle import close_to

PHASES_AND_THRESHOLDS = [("leaderboard", 0), ("final", 1), ("whole", 2)]
# The levels come in pieces that are empty, one long, and of uneven lengths.
PIECE_ENDS = [1, 1, 555, 1234, 9001, 9002, 22_222]
# Few, since the oracle takes its time over each.
REPLICATES = 5
FEWEST_BLOCKS_FOR_AN_INTERVAL = 10


@pytest.fixture
def copy(tangled, tmp_path):
    """A copy of the challenge, which a test may change."""
    return Challenge.at(shutil.copytree(tangled.challenge.folder, tmp_path / "tangle"))


class Case:
    """The table's levels as they were scored, and checks of their groups against parts of the table."""

    def __init__(self, challenge, table, phase="whole", threshold=0, gold=None, **options):
        self.table = tangle.ranked(table, phase)
        self.threshold = threshold
        self.kept = tangle.kept(self.table, threshold)
        scorer = Scorer(challenge, gold or challenge, phase, threshold, **options)
        self.weights = scorer.context.weights[:REPLICATES]
        scorer.context.weights = self.weights
        with patch.object(scan_module, "JOINED_VALUES", 1000):
            pieces = np.split(table.level.to_numpy(), PIECE_ENDS)
            self.result, self.examples = scorer.score_with_examples(pieces)

    def groups(self, by):
        return {group.name: group for group in self.result.groups if group.by == by}

    def check(self, by, parts):
        found = {
            name: {"positions": group.positions, "positives": group.positives, **group.defined}
            for name, group in self.groups(by).items()
        }
        expected = {
            name: tangle.figures(rows.reads, rows.level / 1e5) for name, rows in parts.items() if len(rows)
        }
        assert found == close_to(expected)

    def check_intervals(self, by, parts):
        for name, group in self.groups(by).items():
            blocks = parts[name].query("reads > 0").block.nunique()
            if blocks >= FEWEST_BLOCKS_FOR_AN_INTERVAL:
                assert group.interval == close_to(tangle.interval(parts[name], self.weights))
                assert not group.no_interval
            else:
                assert group.interval is None
                reason = f"only {blocks} of the 100 blocks" if blocks else "no positives"
                assert reason in group.no_interval


@pytest.fixture(scope="module", params=PHASES_AND_THRESHOLDS, ids=str)
def case(tangled, request):
    return Case(*tangled, *request.param)


def test_resolution(case):
    parts = {str(width): tangle.bins(case.table, case.threshold, width) for width in (10, 100, 1000)}
    case.check("resolution", parts)
    case.check_intervals("resolution", parts)


def test_regions(case):
    parts = {name: case.kept[inside] for name, inside in tangle.regions(case.kept).items()}
    case.check("region", parts)
    case.check_intervals("region", parts)
    assert {group.interval is None for group in case.groups("region").values()} == {True, False}


def test_initiators(case):
    case.check("initiator", {"yes": case.kept[case.kept.initiator], "no": case.kept[~case.kept.initiator]})


def test_replicates(case):
    replicates = ("r1", "r2", "r10")
    parts = {}
    for truth in replicates:
        rows = tangle.kept(case.table, case.threshold, truth)
        parts[f"entry against {truth}"] = rows.assign(reads=rows[truth])
        for other in replicates:
            if other != truth:
                parts[f"{other} against {truth}"] = rows.assign(reads=rows[truth], level=rows[other])
    case.check("replicate", parts)
    assert list(case.groups("replicate")) == list(parts)


def test_summits(case):
    expected = tangle.summits(case.kept)
    assert asdict(case.result.summits) == close_to(expected)
    assert 0 < expected["exact"] < expected["within_5"] < 1


def without_locus(example):
    *fields, _locus = astuple(example)
    return tuple(fields)


def test_examples(case):
    assert [without_locus(each) for each in case.examples] == list(
        tangle.examples(case.table, case.threshold)
    )
    assert len(case.examples) == 20
    for each in case.examples:
        start = max(each.position - 100, 0)
        end = each.position + 101
        assert (each.locus.contig, each.locus.start) == (each.contig, start)
        shown = [each.locus.reads, each.locus.scores]
        np.testing.assert_array_equal(shown, tangle.locus(case.table, each.contig, start, end))


def test_a_false_call_on_a_contig_without_reads_has_no_distance(tangled):
    challenge, table = tangled
    assert not table.reads[table.contig == "speck"].any()
    case = Case(challenge, table.assign(level=np.where(table.contig == "speck", 100_000, table.level)))
    worst_false_call = next(example for example in case.examples if example.kind == "false call")
    assert without_locus(worst_false_call) == ("false call", "speck", 0, "+", 0, 1, 1, None)


def test_a_constant_entry_is_at_chance_and_calls_nothing(tangled):
    challenge, table = tangled
    case = Case(challenge, table.assign(level=7))
    assert {each.kind for each in case.examples} == {"missed"}
    for group in case.result.groups:
        if group.positives and (group.by != "replicate" or group.name.startswith("entry")):
            assert group.enrichment == close_to(1)
            assert group.defined.keys() <= {"prauc", "rocauc"}


def test_a_truth_without_reads_leaves_everything_undefined(tangled, copy):
    table = tangled.table.assign(reads=0, r1=0, r2=0, r10=0)
    tangle.write_truth(copy.folder, table)
    case = Case(copy, table)
    assert {(len(group.defined), group.enrichment) for group in case.result.groups} == {(0, None)}
    assert case.result.summits == Summits(0, None, None, None, None, [0] * 199)
    assert not case.examples


def test_pooled_thresholds_hardly_move_an_interval(tangled):
    challenge, table = tangled
    table = table.assign(level=table.level * 3 + np.random.default_rng(0).integers(9000, size=len(table)))
    case = Case(challenge, table)
    bins = tangle.bins(case.table, 0, 10)
    assert bins.level[bins.reads > 0].nunique() > 2 * bootstrap.GROUP_THRESHOLDS
    low, high = tangle.interval(bins, case.weights)
    assert case.groups("resolution")["10"].interval == pytest.approx([low, high], abs=(high - low) / 50)


def test_only_the_order_of_the_scores_counts(tangled):
    def figures(case):
        groups = [asdict(group) | {"metrics": group.metrics | {"pearson": 0}} for group in case.result.groups]
        sites = [(each.kind, each.contig, each.position, each.strand) for each in case.examples]
        return groups, case.result.summits, sites

    challenge, table = tangled
    spread = table.assign(level=table.level + np.arange(len(table)) * 7919 % 2000)
    ranks = spread.assign(level=spread.level.rank(method="dense").astype(int))
    assert figures(Case(challenge, spread)) == figures(Case(challenge, ranks))


def test_the_second_half_changes_nothing_in_the_leaderboard_phase(tangled, copy, caplog):
    table = tangled.table.copy()
    before = Case(copy, table, "leaderboard", 1)
    table.loc[~table.first_half, ["reads", "r1", "r2", "r10"]] = [900, -3, 0, 12]
    tangle.write_truth(copy.folder, table)
    after = Case(copy, table, "leaderboard", 1)
    assert after.result == before.result
    np.testing.assert_equal(list(map(astuple, after.examples)), list(map(astuple, before.examples)))
    assert not caplog.text


def test_a_saved_truth_scores_alike_with_only_the_template_at_hand(tangled, copy, tmp_path):
    scorer = Scorer(copy, copy, "final", 1)
    file = tmp_path / "truth.npz"
    scorer.save(file)
    for folder in ("genome", "ground_truth", "scoring"):
        shutil.rmtree(copy.folder / folder)
    (copy.folder / "regions.bed.gz").unlink()
    bare = Challenge.at(copy.folder)
    levels = [tangled.table.level.to_numpy()]
    assert Scorer(bare, bare, "final", 1, saved=file).score(levels) == scorer.score(levels)
    assert file.stat().st_mode & 0o777 == 0o600


def test_what_is_absent_is_left_out(tangled, copy):
    shutil.rmtree(copy.folder / "genome")
    for name in ("regions.bed.gz", "ground_truth/csRNA-r1-test.txt.gz", "ground_truth/csRNA-r2-test.txt.gz"):
        (copy.folder / name).unlink()
    kinds = {group.by for group in Case(copy, tangled.table).result.groups}
    assert kinds == {"strand", "contig", "count", "resolution"}


def test_a_faulty_genome_costs_only_the_initiators(tangled, copy, caplog):
    tangle.write(copy.genome_file, [">a", "ACGT"])
    (copy.folder / "regions.bed.gz").unlink()
    kinds = {group.by for group in Case(copy, tangled.table).result.groups}
    assert "initiator" not in kinds
    assert "replicate" in kinds
    assert caplog.text.count("a has 4 bases, but the template reaches 9000") == 1


def classes(public, gold, regions=None):
    return list(Scorer(public, gold, "whole", 0, regions=regions).context.regions)


def test_regions_are_those_given_or_the_gold_folders_or_the_public_ones(tangled, copy, tmp_path):
    (copy.folder / "regions.bed").write_text("a\t0\t5000\tsecret\n")
    given = tmp_path / "mine.bed"
    given.write_text("a\t0\t5000\tgiven\n")
    assert classes(tangled.challenge, copy) == ["secret", "other"]
    assert classes(tangled.challenge, copy, given) == ["given", "other"]
    for file in copy.regions_files:
        file.unlink()
    assert classes(tangled.challenge, copy) == ["most", "narrow", "one strand", "unused", "wide", "other"]


def test_an_annotation_gives_promoter_gene_body_and_distal(tangled, tmp_path):
    genes = [("a", 301, 4000, "+"), ("a", 3500, 7000, "-"), ("b", 2000, 13_000, "-"), ("b", 100, 200, ".")]
    file = tmp_path / "genes.gff"
    file.write_text("".join("{}\t.\tgene\t{}\t{}\t.\t{}\t.\t.\n".format(*gene) for gene in genes))
    case = Case(*tangled, regions=file)
    contig = case.kept.contig
    position = case.kept.base + 1
    starts = [("a", 301), ("a", 7000), ("b", 13_000)]
    promoter = np.any([(contig == name) & (abs(position - start) <= 500) for name, start in starts], axis=0)
    gene = np.any(
        [(contig == name) & position.between(first, last) for name, first, last, _ in genes], axis=0
    )
    parts = {"promoter": promoter, "gene body": gene & ~promoter, "distal": ~gene & ~promoter}
    case.check("region", {name: case.kept[inside] for name, inside in parts.items()})


def test_regions_of_another_genome_are_refused(tangled, tmp_path):
    file = tmp_path / "regions.bed"
    file.write_text("z\t0\t50\tx\n")
    with pytest.raises(api.InputError, match="shares no contig"):
        Case(*tangled, regions=file)


def test_regions_that_miss_the_test_part_get_a_warning(tangled, tmp_path, caplog):
    file = tmp_path / "regions.bed"
    file.write_text("train\t0\t50\tx\n")
    assert list(Case(*tangled, regions=file).groups("region")) == ["other"]
    assert "no region holds a test position" in caplog.text
