"""A mistake planted in a real entry is named once, in the same words with and without a truth."""

import gzip
import re
import shutil

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import oracle
from advice.inspecting import inspect
from challenge import naive
from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.scorer import Scorer
from epic_bench.scoring import bootstrap
from epic_bench.uploads.validation import submission_levels
from epic_bench.wording.findings import sentences
from places import TEST_DATA

TOP = 100_000


@pytest.fixture(autouse=True)
def no_replicates(monkeypatch):
    """They take most of the time, and no advice depends on them."""
    for name in ("prauc_replicates", "spearman_replicates"):
        monkeypatch.setattr(bootstrap, name, lambda *_: np.zeros(1))


class Entry:
    """A sound entry's `levels` on the challenge in `folder`, and the advice on changed forms of them."""

    def __init__(self, folder, entries):
        self.folder = folder
        self.challenge = Challenge.at(folder)
        self.scorer = Scorer(self.challenge, self.challenge, "leaderboard", 0, diagnose=False)
        pieces = submission_levels(entries / f"{folder.name}.txt.gz", self.challenge.template)
        self.levels = np.concatenate(list(pieces))
        self.plus, self.minus = np.split(self.levels, 2)
        self.rows = [
            (contig, start, end)
            for contig, start, end, strand in naive.template_rows(folder)
            if strand == "+"
        ]

    def advice(self, *pieces):
        """The warnings up to their gain, which both kinds of evidence must agree on.

        The whole warnings are then in `by_truth` and `by_genome`.
        """
        self.by_truth = self.scorer.score(pieces).warnings
        self.by_genome = sentences(inspect(self.challenge, pieces))
        assert without_gains(self.by_truth) == without_gains(self.by_genome)
        return without_gains(self.by_truth)

    def gain(self):
        """The prauc after the repair and before it, as the last advice by the truth gave them."""
        repaired, now = re.search(r"about (\S+) instead of (\S+)\.$", self.by_truth[0]).groups()
        return [float(repaired), float(now)]

    def by_row(self, strand):
        row_ends = np.cumsum([end - start for _, start, end in self.rows])
        return np.split(strand, row_ends[:-1])

    def by_contig(self, strand):
        rows = {}
        for (contig, _, _), levels in zip(self.rows, self.by_row(strand), strict=True):
            rows.setdefault(contig, []).append(levels)
        return {contig: np.concatenate(levels) for contig, levels in rows.items()}

    def turned_in_genome(self, strand):
        """One strand's levels, if each contig's whole array is turned round. Gaps get random levels."""
        random = np.random.default_rng(0)
        genome = naive.read_genome(self.folder)
        arrays = {contig: random.choice(strand, len(genome[contig])) for contig in self.by_contig(strand)}
        for (contig, start, end), levels in zip(self.rows, self.by_row(strand), strict=True):
            arrays[contig][start:end] = levels
        return np.concatenate([arrays[contig][::-1][start:end] for contig, start, end in self.rows])

    def is_n(self):
        genome = naive.read_genome(self.folder)
        is_n = {contig: np.frombuffer(genome[contig].encode(), "S1") == b"N" for contig in genome}
        one_strand = np.concatenate([is_n[contig][start:end] for contig, start, end in self.rows])
        return np.tile(one_strand, 2)

    def with_zero_on_n(self, *pieces):
        return np.where(self.is_n(), 0, np.concatenate(pieces))


def without_gains(warnings):
    return [warning.partition(" Then ")[0] for warning in warnings]


@pytest.fixture(scope="module", params=["promoter-net", "motif-scan"])
def toy(request):
    return Entry(TEST_DATA / "toyFly", TEST_DATA / "entries" / request.param)


@pytest.fixture(scope="module")
def yeast(shared):
    return Entry(shared / "epic-layout/sacCer3", shared / "submissions/hexamer")


@pytest.fixture(scope="module")
def human(shared):
    return Entry(shared / "epic-layout/hg19-chr22", shared / "submissions/hexamer")


def toy_prauc(levels, only_minus=False):
    ranked = oracle.read_vector(TEST_DATA / "toyFly/scoring/mask1-test.txt.gz") == 1
    if only_minus:
        ranked[: len(ranked) // 2] = False
    counts = oracle.read_vector(TEST_DATA / "toyFly/ground_truth/csRNA-test.txt.gz")
    return average_precision_score(counts[ranked] > 0, levels[ranked])


@pytest.mark.parametrize("file", sorted(TEST_DATA.glob("entries/*/*.gz")), ids=lambda file: file.parent.name)
def test_a_sound_toy_entry_raises_nothing(file):
    entry = Entry(TEST_DATA / file.name.removesuffix(".txt.gz"), file.parent)
    assert entry.advice(entry.levels) == []


@pytest.mark.parametrize("name", ["dinucleotide", "hexamer", "replicate"])
def test_a_sound_real_entry_raises_nothing(yeast, shared, name):
    file = shared / "submissions" / name / "sacCer3.txt.gz"
    assert yeast.advice(*submission_levels(file, yeast.challenge.template)) == []


def test_upside_down_scores_are_no_swap_or_shift_and_n_on_top_goes_unsaid(toy):
    upside_down = TOP - toy.with_zero_on_n(toy.levels)
    assert toy.advice(upside_down) == [
        "The scores look upside down. Give the likeliest bases the highest scores."
    ]
    assert toy.gain() == pytest.approx([toy_prauc(TOP - upside_down), toy_prauc(upside_down)], rel=0.05)


def test_one_strand_upside_down(toy):
    (words,) = toy.advice(toy.plus, TOP - toy.minus)
    assert words.startswith("On the minus strand, the scores look upside down.")


def test_a_weak_entry_is_upside_down_on_both_strands(human, shared):
    pieces = submission_levels(
        shared / "submissions/dinucleotide/hg19-chr22.txt.gz", human.challenge.template
    )
    (words,) = human.advice(*(TOP - levels for levels in pieces))
    assert words.startswith("The scores look upside down.")


def test_swapped_strands(toy):
    (words,) = toy.advice(toy.minus, toy.plus)
    assert words.startswith("The strands look swapped.")
    assert "only a truth can tell" in toy.by_genome[0]


@pytest.mark.parametrize(
    ("plus", "minus", "expected"),
    [
        pytest.param(1, 1, "The values look shifted. Move every value one line earlier.", id="one late"),
        pytest.param(-1, -1, "The values look shifted. Move every value one line later.", id="one early"),
        pytest.param(
            0,
            -2,
            "On the minus strand, the values look shifted. Move every value two lines later.",
            id="one strand",
        ),
        pytest.param(
            2,
            -1,
            "On the plus strand, the values look shifted. Move every value two lines earlier. "
            "On the minus strand, the values look shifted. Move every value one line later.",
            id="each strand its own",
        ),
    ],
)
def test_a_shift_is_said_in_words(toy, plus, minus, expected):
    assert toy.advice(np.roll(toy.plus, plus), np.roll(toy.minus, minus)) == [expected]


def test_a_reversed_minus_strand(toy):
    scopes = {
        "as a whole": [toy.minus],
        "within each contig": toy.by_contig(toy.minus).values(),
        "within each row": toy.by_row(toy.minus),
    }
    for scope, parts in scopes.items():
        (words,) = toy.advice(toy.plus, np.concatenate([part[::-1] for part in parts]))
        assert words.startswith(f"On the minus strand, the values look reversed {scope}.")


def test_a_minus_strand_that_was_reversed_before_the_gaps_were_taken_out(toy):
    (words,) = toy.advice(toy.with_zero_on_n(toy.plus, toy.turned_in_genome(toy.minus)))
    assert words.startswith("On the minus strand, the values look reversed along each whole contig.")
    repaired, now = toy.gain()
    assert repaired == pytest.approx(toy_prauc(toy.levels, only_minus=True), rel=0.3)
    assert now < repaired / 3


def test_without_the_contigs_lengths_that_strand_is_said_to_be_at_chance(toy, tmp_path):
    folder = shutil.copytree(toy.folder, tmp_path / "toyFly")
    (folder / "genome/genome.fa.fai").unlink()
    entry = Entry(folder, TEST_DATA / "entries/promoter-net")
    (words,) = entry.advice(toy.with_zero_on_n(toy.plus, toy.turned_in_genome(toy.minus)))
    assert words.startswith("On the minus strand, the scores look little better than chance")


@pytest.mark.parametrize("strand", ["plus", "minus"])
@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda levels: np.roll(levels, 557), id="shifted by a network's margin"),
        pytest.param(np.random.default_rng(0).permutation, id="shuffled"),
        pytest.param(np.zeros_like, id="left empty"),
    ],
)
def test_one_strand_at_chance_is_named_whatever_the_cause(toy, strand, spoil):
    strands = {"plus": toy.plus, "minus": toy.minus}
    strands[strand] = spoil(strands[strand])
    (words,) = toy.advice(toy.with_zero_on_n(strands["plus"], strands["minus"]))
    assert words.startswith(f"On the {strand} strand, the scores look little better than chance")


def test_contigs_in_sorted_order(yeast):
    strands = [yeast.by_contig(yeast.plus), yeast.by_contig(yeast.minus)]
    pieces = [strand[contig] for strand in strands for contig in sorted(strand)]
    (words,) = yeast.advice(*pieces)
    assert words == "The contigs look sorted by name. Write them in the template's order."


def test_a_repair_that_only_reaches_chance_is_not_named(yeast):
    assert yeast.advice(TOP - yeast.minus, TOP - yeast.plus) == []


def test_scores_that_ignore_the_sequence_have_no_mistake(toy):
    shuffled = np.random.default_rng(1).permutation(toy.levels)
    (words,) = toy.scorer.score([shuffled]).warnings
    assert words.startswith("The scores do no better than chance.")
    assert sentences(inspect(toy.challenge, [shuffled])) == []


def test_the_lowest_score_on_n_does_not_lift_random_scores_above_chance(toy):
    random = np.random.default_rng(1).integers(1, TOP, len(toy.levels))
    (words,) = toy.scorer.score([toy.with_zero_on_n(random)]).warnings
    assert words.startswith("The scores do no better than chance.")


def test_high_scores_on_n_and_the_gain_from_zeroing_them(toy):
    plateau = np.where(toy.is_n(), TOP, toy.levels)
    (words,) = toy.advice(plateau)
    assert re.match("N bases hold 100% of the top .*`zero_n`", words)
    assert toy.gain() == pytest.approx([toy_prauc(toy.with_zero_on_n(plateau)), toy_prauc(plateau)], rel=0.05)


def test_n_does_not_hide_a_mistake(toy):
    on_n, swap = toy.advice(np.where(toy.is_n(), TOP, np.concatenate([toy.minus, toy.plus])))
    assert on_n.startswith("N bases")
    assert swap.startswith("The strands look swapped")


def test_n_in_the_other_half_is_named_too(human):
    assert human.advice(human.levels) == []
    (words,) = human.advice(np.where(human.is_n(), 90_000, human.levels))
    assert words.startswith("N bases hold 100% of the top")
    assert "prauc over both halves" in human.by_truth[0]
    repaired, now = human.gain()
    assert repaired > 1.5 * now


def test_the_second_halfs_truth_changes_no_advice(toy, tmp_path):
    gold = shutil.copytree(toy.folder, tmp_path / "toyFly")
    file = gold / "ground_truth/csRNA-test.txt.gz"
    counts = oracle.read_vector(file).astype(int)
    counts[oracle.read_vector(gold / "scoring/mask1-test.txt.gz") == 0] = 3
    file.write_bytes(gzip.compress("\n".join(map(str, counts)).encode(), compresslevel=0))
    faulty = [np.where(toy.is_n(), TOP, np.roll(toy.levels, 1))]
    warnings = Scorer(toy.challenge, Challenge.at(gold), "leaderboard", 0).score(faulty).warnings
    assert len(warnings) == 2
    assert warnings == toy.scorer.score(faulty).warnings


def test_rounding_to_two_decimals(toy):
    (words,) = toy.advice(toy.levels.round(-3))
    assert re.match(r"There are only \d+ distinct values", words)


def test_contigs_in_an_order_of_their_own_are_told_that_they_score_as_chance(yeast):
    pieces = []
    for strand in (yeast.plus, yeast.minus):
        first, *others = yeast.by_contig(strand).values()
        pieces += [*others, first]
    (words,) = yeast.scorer.score(pieces).warnings
    assert words.startswith("The scores do no better than chance. Check that the contigs are in the template")
