"""The notes and warnings that the genome alone gives."""

import gzip
import re
from types import SimpleNamespace

import numpy as np
import pytest

from advice.inspecting import inspect
from challenge import naive
from epic_bench import api
from epic_bench.advice import inspection
from epic_bench.challenge.folder import Challenge
from epic_bench.wording.findings import sentences
from places import TEST_DATA

CHALLENGE = TEST_DATA / "toyFly"
# A pyrimidine and then a purine. The reverse complement of such a step is another of them.
INITIATOR_STEPS = ["CA", "CG", "TA", "TG"]
LINE_BYTES = len("0.12345\n")


@pytest.fixture(scope="module")
def bases():
    """For each position, whether it `is_initiator` and whether it `is_n`."""
    steps = {}
    letters = {}
    for contig, sequence in naive.read_genome(CHALLENGE).items():
        padded = "N" + sequence.upper() + "N"
        pairs = np.array([padded[index : index + 2] for index in range(len(padded) - 1)])
        steps[contig, "+"] = pairs  # Each base with the one before it.
        steps[contig, "-"] = pairs[1:]  # Each base with the one after it.
        for strand in "+-":
            letters[contig, strand] = np.array(list(sequence.upper()))
    return SimpleNamespace(
        is_initiator=np.isin(naive.in_template_order(CHALLENGE, steps), INITIATOR_STEPS),
        is_n=naive.in_template_order(CHALLENGE, letters) == "N",
    )


@pytest.fixture(scope="module")
def sound(bases):
    """Random levels, of which only initiators reach the highest, and N bases have 0."""
    ceilings = np.where(bases.is_initiator, 51_000, 50_000)
    return np.where(bases.is_n, 0, np.random.default_rng(0).integers(0, ceilings))


def inspected(levels):
    found = inspect(Challenge.at(CHALLENGE), np.array_split(levels, 7))
    return SimpleNamespace(warnings=sentences(found), notes=sentences(found, "note"))


def test_the_notes_on_a_sound_entry(bases, sound):
    found = inspected(sound)
    assert not found.warnings
    on_values, on_n, *on_strands = found.notes
    assert on_values == f"{len(set(sound))} distinct values among {len(sound)} positions"
    assert on_n.startswith(f"{bases.is_n.sum()} positions are on N bases")
    strands = zip(on_strands, np.split(sound, 2), np.split(bases.is_initiator, 2), strict=True)
    for note, levels, is_initiator in strands:
        top = np.argsort(-levels, kind="stable")[: len(levels) // 100 + 1]
        assert f"{is_initiator[top].mean():.0%} of the top {len(top)} scores" in note


def test_the_findings_do_not_depend_on_how_the_levels_are_cut(sound, monkeypatch):
    monkeypatch.setattr(inspection, "MOST_WINDOWS", 3000)
    shifted = np.roll(sound, 2)
    cuts = np.sort(np.random.default_rng(2).integers(0, len(sound), 300))
    found = inspect(Challenge.at(CHALLENGE), np.split(shifted, cuts))
    assert "two lines earlier" in sentences(found)[0]
    assert found == inspect(Challenge.at(CHALLENGE), [shifted])


def test_few_levels(sound):
    one_decimal = sound // 10_000 * 10_000
    assert "only 6 distinct values" in inspected(one_decimal).warnings[0]


def test_one_level(sound):
    assert "Every position has the same value" in inspected(np.zeros_like(sound)).warnings[0]


def test_high_scores_on_n(bases, sound):
    assert "N bases hold" in inspected(np.where(bases.is_n, 49_000, sound)).warnings[0]


def test_the_length_comes_from_the_challenge(sound, tmp_path):
    short = naive.write_levels(tmp_path / "short.txt.gz", sound[1:] / 1e5)
    (error,) = api.validate(short, CHALLENGE).errors
    assert f"{len(sound) - 1} values, but the template has {len(sound)}" in error


def test_the_real_hexamer_entry_is_flagged_only_with_its_minus_block_reversed(shared, cli, tmp_path):
    folder = shared / "epic-layout/hg19-chr22"
    entry = shared / "submissions/hexamer/hg19-chr22.txt.gz"
    assert not api.validate(entry, folder).warnings

    plus, minus = np.frombuffer(gzip.decompress(entry.read_bytes()), f"S{LINE_BYTES}").reshape(2, -1)
    file = tmp_path / "reversed.txt.gz"
    file.write_bytes(gzip.compress(plus.tobytes() + minus[::-1].tobytes(), compresslevel=0))
    (warning,) = re.findall("WARNING: .*", cli("validate", folder, file).stderr)
    assert warning.startswith("WARNING: On the minus strand, the values look reversed as a whole.")
    file.unlink()  # It is large.
