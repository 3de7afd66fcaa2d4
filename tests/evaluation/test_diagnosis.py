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

CASES = [("leaderboard", 0), ("final", 1), ("whole", 2)]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tangle") / "tangle"
    return Challenge("tangle", folder), tangle.make(folder)


@pytest.fixture
def copy(made, tmp_path):
    return Challenge.at(shutil.copytree(made[0].folder, tmp_path / "tangle"))


class Case:
    def __init__(self, challenge, table, phase="whole", threshold=0, gold=None, **options):
        self.table, self.threshold = tangle.ranked(table, phase), threshold
        self.kept = tangle.kept(self.table, threshold)
        scorer = Scorer(challenge, gold or challenge, phase, threshold, **options)
        # Few replicates, since the oracle takes its time over each.
        self.weights = scorer.context.weights = scorer.context.weights[:5]
        with patch.object(scan_module, "JOINED_VALUES", 1000):
            pieces = np.split(table.level.to_numpy(), [1, 1, 555, 1234, 9001, 9002, 22_222])
            self.result, self.examples = scorer.score_with_examples(pieces)

    def groups(self, by):
        return {group.name: group for group in self.result.groups if group.by == by}

    def check(self, by, parts):
        found = {
            name: {"positions": group.positions, "positives": group.positives, **group.defined}
            for name, group in self.groups(by).items()
        }
        parts = {name: part for name, part in parts.items() if len(part)}
        assert found == close_to({name: tangle.figures(p.reads, p.level / 1e5) for name, p in parts.items()})

    def check_intervals(self, by, parts):
        for name, group in self.groups(by).items():
            if (blocks := parts[name].block[parts[name].reads > 0].nunique()) >= 10:
                assert group.interval == close_to(tangle.interval(parts[name], self.weights))
                assert not group.no_interval
            else:
                assert group.interval is None
                assert (f"only {blocks} of the 100 blocks" if blocks else "no positives") in group.no_interval


@pytest.fixture(scope="module", params=CASES, ids=str)
def case(made, request):
    return Case(*made, *request.param)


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
    parts, names = {}, ("r1", "r2", "r10")
    for judge in names:
        own = tangle.kept(case.table, case.threshold, judge)
        for name in ("entry", *(name for name in names if name != judge)):
            parts[f"{name} against {judge}"] = own.assign(reads=own[judge], level=own.get(name, own.level))
    case.check("replicate", parts)
    assert list(case.groups("replicate")) == list(parts)


def test_summits(case):
    expected = tangle.summits(case.kept)
    assert asdict(case.result.summits) == close_to(expected)
    assert 0 < expected["exact"] < expected["within_5"] < 1


def test_examples(case):
    assert [astuple(each)[:-1] for each in case.examples] == list(tangle.examples(case.table, case.threshold))
    assert len(case.examples) == 20
    for each in case.examples:
        start, end = max(each.position - 100, 0), each.position + 101
        assert (each.locus.contig, each.locus.start) == (each.contig, start)
        shown = [each.locus.reads, each.locus.scores]
        np.testing.assert_array_equal(shown, tangle.locus(case.table, each.contig, start, end))


def test_a_false_call_on_a_contig_without_reads_has_no_distance(made):
    challenge, table = made
    assert not table.reads[table.contig == "speck"].any()
    case = Case(challenge, table.assign(level=np.where(table.contig == "speck", 100_000, table.level)))
    assert astuple(case.examples[10])[:-1] == ("false call", "speck", 0, "+", 0, 1, 1, None)


def test_a_constant_entry_is_at_chance_and_calls_nothing(made):
    challenge, table = made
    case = Case(challenge, table.assign(level=7))
    assert {each.kind for each in case.examples} == {"missed"}
    for group in case.result.groups:
        if group.positives and (group.by != "replicate" or group.name.startswith("entry")):
            assert group.enrichment == close_to(1)
            assert group.defined.keys() <= {"prauc", "rocauc"}


def test_a_truth_without_reads_leaves_everything_undefined(made, copy):
    tangle.write_truth(copy.folder, table := made[1].assign(reads=0, r1=0, r2=0, r10=0))
    case = Case(copy, table)
    assert {(len(group.defined), group.enrichment) for group in case.result.groups} == {(0, None)}
    assert case.result.summits == Summits(0, None, None, None, None, [0] * 199)
    assert not case.examples


def test_pooled_thresholds_hardly_move_an_interval(made):
    challenge, table = made
    table = table.assign(level=table.level * 3 + np.random.default_rng(0).integers(9000, size=len(table)))
    case = Case(challenge, table)
    bins = tangle.bins(case.table, 0, 10)
    assert bins.level[bins.reads > 0].nunique() > 2 * bootstrap.GROUP_THRESHOLDS
    low, high = tangle.interval(bins, case.weights)
    assert case.groups("resolution")["10"].interval == pytest.approx([low, high], abs=(high - low) / 50)


def test_only_the_order_of_the_scores_counts(made):
    def figures(case):
        groups = [asdict(group) | {"metrics": group.metrics | {"pearson": 0}} for group in case.result.groups]
        return groups, case.result.summits, [astuple(each)[:4] for each in case.examples]

    challenge, table = made
    spread = table.assign(level=table.level + np.arange(len(table)) * 7919 % 2000)
    ranks = spread.assign(level=spread.level.rank(method="dense").astype(int))
    assert figures(Case(challenge, spread)) == figures(Case(challenge, ranks))


def test_the_second_half_changes_nothing_in_the_leaderboard_phase(made, copy, caplog):
    table = made[1].copy()
    before = Case(copy, table, "leaderboard", 1)
    table.loc[~table.first_half, ["reads", "r1", "r2", "r10"]] = [900, -3, 0, 12]
    tangle.write_truth(copy.folder, table)
    after = Case(copy, table, "leaderboard", 1)
    assert after.result == before.result
    np.testing.assert_equal(list(map(astuple, after.examples)), list(map(astuple, before.examples)))
    assert not caplog.text


def test_a_saved_truth_scores_alike_with_only_the_template_at_hand(made, copy, tmp_path):
    scorer, file = Scorer(copy, copy, "final", 1), tmp_path / "truth.npz"
    scorer.save(file)
    for folder in ("genome", "ground_truth", "scoring"):
        shutil.rmtree(copy.folder / folder)
    copy.regions_files[1].unlink()
    bare, levels = Challenge.at(copy.folder), [made[1].level.to_numpy()]
    assert Scorer(bare, bare, "final", 1, saved=file).score(levels) == scorer.score(levels)
    assert file.stat().st_mode & 0o777 == 0o600


def test_what_is_absent_is_left_out(made, copy):
    shutil.rmtree(copy.folder / "genome")
    for name in ("regions.bed.gz", "ground_truth/csRNA-r1-test.txt.gz", "ground_truth/csRNA-r2-test.txt.gz"):
        (copy.folder / name).unlink()
    assert {group.by for group in Case(copy, made[1]).result.groups} == {
        "strand",
        "contig",
        "count",
        "resolution",
    }


def test_a_faulty_genome_costs_only_the_initiators(made, copy, caplog):
    tangle.write(copy.genome_file, [">a", "ACGT"])
    copy.regions_files[1].unlink()
    assert {group.by for group in Case(copy, made[1]).result.groups} & {"initiator", "replicate"} == {
        "replicate"
    }
    assert caplog.text.count("a has 4 bases, but the template reaches 9000") == 1


def classes(public, gold, regions=None):
    return list(Scorer(public, gold, "whole", 0, regions=regions).context.regions)


def test_regions_are_those_given_or_the_gold_folders_or_the_public_ones(made, copy, tmp_path):
    (copy.folder / "regions.bed").write_text("a\t0\t5000\tsecret\n")
    (given := tmp_path / "mine.bed").write_text("a\t0\t5000\tgiven\n")
    assert classes(made[0], copy) == ["secret", "other"]
    assert classes(made[0], copy, given) == ["given", "other"]
    for file in copy.regions_files:
        file.unlink()
    assert classes(made[0], copy) == ["most", "narrow", "one strand", "unused", "wide", "other"]


def test_an_annotation_gives_promoter_gene_body_and_distal(made, tmp_path):
    genes = [("a", 301, 4000, "+"), ("a", 3500, 7000, "-"), ("b", 2000, 13_000, "-"), ("b", 100, 200, ".")]
    (file := tmp_path / "genes.gff").write_text(
        "".join("{}\t.\tgene\t{}\t{}\t.\t{}\t.\t.\n".format(*g) for g in genes)
    )
    case = Case(*made, regions=file)
    contig, position = case.kept.contig, case.kept.base + 1
    starts = [("a", 301), ("a", 7000), ("b", 13_000)]
    promoter = np.any([(contig == c) & (abs(position - at) <= 500) for c, at in starts], axis=0)
    gene = np.any([(contig == c) & position.between(first, last) for c, first, last, _ in genes], axis=0)
    parts = {"promoter": promoter, "gene body": gene & ~promoter, "distal": ~gene & ~promoter}
    case.check("region", {name: case.kept[inside] for name, inside in parts.items()})


def test_regions_of_another_genome_are_refused(made, tmp_path):
    (file := tmp_path / "regions.bed").write_text("z\t0\t50\tx\n")
    with pytest.raises(api.InputError, match="shares no contig"):
        Case(*made, regions=file)


def test_regions_that_miss_the_test_part_get_a_warning(made, tmp_path, caplog):
    (file := tmp_path / "regions.bed").write_text("train\t0\t50\tx\n")
    assert list(Case(*made, regions=file).groups("region")) == ["other"]
    assert "no region holds a test position" in caplog.text
