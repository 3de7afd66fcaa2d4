"""Slips planted in the real entries are named, and the sound entries raise no warning."""

import gzip
from itertools import groupby

import numpy as np
import pytest

from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.scorer import Scorer
from epic_bench.submission.validation import submission_levels

ENTRIES = [
    ("dinucleotide", "sacCer3"),
    ("hexamer", "sacCer3"),
    ("replicate", "sacCer3"),
    ("hexamer", "hg19-chr22"),
]


class Entry:
    def __init__(self, shared, name, challenge_id):
        challenge = Challenge.at(shared / "epic-layout" / challenge_id)
        self.scorer = Scorer(challenge, challenge, "leaderboard", 0)
        file = shared / "submissions" / name / f"{challenge_id}.txt.gz"
        self.plus, self.minus = np.split(np.concatenate(list(submission_levels(file, challenge.template))), 2)
        rows = gzip.decompress(challenge.whitelist_file("test").read_bytes()).splitlines()
        self.rows = [(contig, int(end) - int(start)) for contig, start, end in map(bytes.split, rows)]

    def warnings(self, plus, minus):
        return self.scorer.score([plus, minus]).warnings


@pytest.fixture(scope="module", params=ENTRIES, ids="-".join)
def entry(request, shared):
    return Entry(shared, *request.param)


def reversed_within(values, sizes):
    return np.concatenate([part[::-1] for part in np.split(values, np.cumsum(sizes)[:-1])])


def assert_named(warnings, slip, strands=("plus", "minus")):
    expected = [f"The {strand} strand would score far better with {slip}" for strand in strands]
    assert [warning.partition(":")[0] for warning in warnings] == expected


def test_a_sound_entry_raises_nothing(entry):
    assert entry.warnings(entry.plus, entry.minus) == []


def test_swapped_strands(entry):
    assert_named(entry.warnings(entry.minus, entry.plus), "the strands swapped")


def test_a_reversed_minus_block(entry):
    contigs = [sum(size for _, size in rows) for _, rows in groupby(entry.rows, key=lambda row: row[0])]
    scopes = {"": [len(entry.minus)], " by contig": contigs, " by row": [size for _, size in entry.rows]}
    for scope, sizes in scopes.items():
        warnings = entry.warnings(entry.plus, reversed_within(entry.minus, sizes))
        assert_named(warnings, f"the minus block reversed{scope}", ["minus"])


@pytest.mark.parametrize(("shift", "remedy"), [(1, "-1 base"), (-2, "+2 bases")])
def test_a_shift_along_the_genome(entry, shift, remedy):
    warnings = entry.warnings(np.roll(entry.plus, shift), np.roll(entry.minus, shift))
    assert_named(warnings, f"a shift of {remedy}")


def test_a_shift_along_the_transcript(entry):
    on_plus, on_minus = entry.warnings(np.roll(entry.plus, -1), np.roll(entry.minus, 2))
    assert_named([on_plus], "a shift of +1 base", ["plus"])
    assert_named([on_minus], "a shift of -2 bases", ["minus"])


def test_rounding_to_two_decimals(entry):
    (warning,) = entry.warnings(entry.plus.round(-3), entry.minus.round(-3))
    assert "distinct values" in warning
