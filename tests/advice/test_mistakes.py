"""A mistake planted in a real entry is named once, in the same words with and without a truth."""

import gzip
import re
import shutil

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import oracle
from advice.test_inspection import inspect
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
    def __init__(self, folder, entries):
        self.folder, self.challenge = folder, Challenge.at(folder)
        self.scorer = Scorer(self.challenge, self.challenge, "leaderboard", 0, diagnose=False)
        pieces = submission_levels(entries / f"{folder.name}.txt.gz", self.challenge.template)
        self.levels = np.concatenate(list(pieces))
        self.plus, self.minus = np.split(self.levels, 2)
        self.rows = [row for row in naive.template_rows(folder) if row[3] == "+"]

    def advice(self, *pieces):
        """The words before the gain, which both kinds of evidence must agree on."""
        self.by_truth = self.scorer.score(pieces).warnings
        self.by_genome = sentences(inspect(self.challenge, pieces))
        words = [[each.partition(" Then ")[0] for each in found] for found in (self.by_truth, self.by_genome)]
        assert words[0] == words[1]
        return words[0]

    def gain(self):
        return [float(x) for x in re.search(r"about (\S+) instead of (\S+)\.$", self.by_truth[0]).groups()]

    def by_contig(self, strand):
        sizes = {}
        for contig, start, end, _ in self.rows:
            sizes[contig] = sizes.get(contig, 0) + end - start
        return dict(zip(sizes, np.split(strand, np.cumsum(list(sizes.values()))[:-1]), strict=True))

    def is_n(self):
        genome = naive.read_genome(self.folder)
        is_n = {contig: np.frombuffer(genome[contig].encode(), "S1") == b"N" for contig in genome}
        return np.tile(np.concatenate([is_n[contig][start:end] for contig, start, end, _ in self.rows]), 2)


@pytest.fixture(scope="module", params=["promoter-net", "motif-scan"])
def toy(request):
    return Entry(TEST_DATA / "toyFly", TEST_DATA / "entries" / request.param)


@pytest.fixture(scope="module")
def yeast(shared):
    return Entry(shared / "epic-layout/sacCer3", shared / "submissions/hexamer")


@pytest.fixture(scope="module")
def human(shared):
    return Entry(shared / "epic-layout/hg19-chr22", shared / "submissions/hexamer")


def toy_prauc(levels):
    ranked = oracle.read_vector(TEST_DATA / "toyFly/scoring/mask1-test.txt.gz") == 1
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
    upside_down = TOP - toy.levels * ~toy.is_n()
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
        (1, 1, "The values look shifted. Move every value one line earlier."),
        (-1, -1, "The values look shifted. Move every value one line later."),
        (0, -2, "On the minus strand, the values look shifted. Move every value two lines later."),
        (
            2,
            -1,
            "On the plus strand, the values look shifted. Move every value two lines earlier. "
            "On the minus strand, the values look shifted. Move every value one line later.",
        ),
    ],
)
def test_a_shift_is_said_in_words(toy, plus, minus, expected):
    assert toy.advice(np.roll(toy.plus, plus), np.roll(toy.minus, minus)) == [expected]


def test_a_reversed_minus_strand(toy):
    scopes = {
        "as a whole": [toy.minus],
        "within each contig": toy.by_contig(toy.minus).values(),
        "within each row": np.split(toy.minus, np.cumsum([end - start for _, start, end, _ in toy.rows])),
    }
    for scope, parts in scopes.items():
        (words,) = toy.advice(toy.plus, np.concatenate([part[::-1] for part in parts]))
        assert words.startswith(f"On the minus strand, the values look reversed {scope}.")


def test_contigs_in_sorted_order(yeast):
    strands = map(yeast.by_contig, (yeast.plus, yeast.minus))
    (words,) = yeast.advice(*(strand[contig] for strand in strands for contig in sorted(strand)))
    assert words == "The contigs look sorted by name. Write them in the template's order."


def test_a_repair_that_only_reaches_chance_is_not_named(yeast):
    assert yeast.advice(TOP - yeast.minus, TOP - yeast.plus) == []


def test_scores_that_ignore_the_sequence_have_no_mistake(toy):
    shuffled = np.random.default_rng(1).permutation(toy.levels)
    (words,) = toy.scorer.score([shuffled]).warnings
    assert words.startswith("The scores do no better than chance.")
    assert sentences(inspect(toy.challenge, [shuffled])) == []


def test_high_scores_on_n_and_the_gain_from_zeroing_them(toy):
    is_n = toy.is_n()
    plateau = np.where(is_n, TOP, toy.levels)
    (words,) = toy.advice(plateau)
    assert re.match("N bases hold 100% of the top .*`zero_n`", words)
    assert toy.gain() == pytest.approx([toy_prauc(plateau * ~is_n), toy_prauc(plateau)], rel=0.05)


def test_n_does_not_hide_a_mistake(toy):
    on_n, swap = toy.advice(np.where(toy.is_n(), TOP, np.concatenate([toy.minus, toy.plus])))
    assert (on_n[:7], swap[:24]) == ("N bases", "The strands look swapped")


def test_n_in_the_other_half_is_named_too(human):
    assert human.advice(human.levels) == []
    (words,) = human.advice(np.where(human.is_n(), 90_000, human.levels))
    assert words.startswith("N bases hold 100% of the top")
    assert "prauc over both halves" in human.by_truth[0]
    assert human.gain()[0] > 1.5 * human.gain()[1]


def test_the_second_halfs_truth_changes_no_advice(toy, tmp_path):
    gold = shutil.copytree(toy.folder, tmp_path / "toyFly")
    counts = oracle.read_vector(file := gold / "ground_truth/csRNA-test.txt.gz").astype(int)
    counts[oracle.read_vector(gold / "scoring/mask1-test.txt.gz") == 0] = 3
    file.write_bytes(gzip.compress("\n".join(map(str, counts)).encode(), 0))
    faulty = [np.where(toy.is_n(), TOP, np.roll(toy.levels, 1))]
    warnings = Scorer(toy.challenge, Challenge.at(gold), "leaderboard", 0).score(faulty).warnings
    assert len(warnings) == 2
    assert warnings == toy.scorer.score(faulty).warnings


def test_rounding_to_two_decimals(toy):
    (words,) = toy.advice(toy.levels.round(-3))
    assert re.match(r"There are only \d+ distinct values", words)


def test_contigs_in_an_order_of_their_own_are_told_that_they_score_as_chance(yeast):
    contigs = [[*yeast.by_contig(strand).values()] for strand in (yeast.plus, yeast.minus)]
    (words,) = yeast.scorer.score([piece for each in contigs for piece in (*each[1:], each[0])]).warnings
    assert words.startswith("The scores do no better than chance. Check that the contigs are in the template")
