import gzip
import re
from types import SimpleNamespace

import numpy as np
import pytest

from challenge import naive
from epic_bench import api
from epic_bench.advice import inspection
from epic_bench.challenge.folder import Challenge
from epic_bench.wording.findings import sentences
from places import TEST_DATA

CHALLENGE = TEST_DATA / "toyFly"


def inspect(challenge, pieces):
    inspector = inspection.Inspector(challenge)
    for piece in pieces:
        inspector.add(piece)
    return list(inspector.findings())


@pytest.fixture(scope="module")
def bases():
    """For each position, whether it is an initiator, and whether an N."""
    genome = naive.read_genome(CHALLENGE)
    genome = {contig: "N" + letters.upper() + "N" for contig, letters in genome.items()}
    steps = {
        (c, s): np.array([seq[i : i + 2] for i in range(len(seq) - 1)][s == "-" :])
        for c, seq in genome.items()
        for s in "+-"
    }
    pairs = naive.in_template_order(CHALLENGE, steps)
    letters = naive.in_template_order(CHALLENGE, {key: np.array(list(genome[key[0]][1:])) for key in steps})
    # A pyrimidine-purine step is its own reverse complement.
    return np.isin(pairs, ["CA", "CG", "TA", "TG"]), letters == "N"


@pytest.fixture(scope="module")
def sound(bases):
    is_initiator, is_n = bases
    return np.random.default_rng(0).integers(0, 50_000 + 1000 * is_initiator) * ~is_n


def inspected(levels):
    found = inspect(Challenge.at(CHALLENGE), np.array_split(levels, 7))
    return SimpleNamespace(warnings=sentences(found), notes=sentences(found, "note"))


def test_the_notes_on_a_sound_entry(bases, sound):
    found = inspected(sound)
    assert not found.warnings
    assert found.notes[0] == f"{len(set(sound))} distinct values among {len(sound)} positions"
    assert found.notes[1].startswith(f"{bases[1].sum()} positions are on N bases")
    for note, levels, is_initiator in zip(
        found.notes[2:], np.split(sound, 2), np.split(bases[0], 2), strict=True
    ):
        top = np.argsort(-levels, kind="stable")[: len(levels) // 100 + 1]
        assert f"{is_initiator[top].mean():.0%} of the top {len(top)} scores" in note


def test_the_findings_do_not_depend_on_how_the_levels_are_cut(sound, monkeypatch):
    monkeypatch.setattr(inspection, "MOST_WINDOWS", 3000)
    shifted = np.roll(sound, 2)
    cuts = np.sort(np.random.default_rng(2).integers(0, len(sound), 300))
    found = inspect(Challenge.at(CHALLENGE), np.split(shifted, cuts))
    assert "two lines earlier" in sentences(found)[0]
    assert found == inspect(Challenge.at(CHALLENGE), [shifted])


def test_few_levels_and_high_scores_on_n(bases, sound):
    assert "only 6 distinct values" in inspected(sound // 10_000 * 10_000).warnings[0]
    assert "Every position has the same value" in inspected(sound * 0).warnings[0]
    assert "N bases hold" in inspected(np.where(bases[1], 49_000, sound)).warnings[0]


def test_the_length_comes_from_the_challenge(sound, tmp_path):
    (error,) = api.validate(naive.write_levels(tmp_path / "short.txt.gz", sound[1:] / 1e5), CHALLENGE).errors
    assert f"{len(sound) - 1} values, but the template has {len(sound)}" in error


def test_the_real_hexamer_entry_is_flagged_only_with_its_minus_block_reversed(shared, cli, tmp_path):
    folder, entry = shared / "epic-layout/hg19-chr22", shared / "submissions/hexamer/hg19-chr22.txt.gz"
    assert not api.validate(entry, folder).warnings
    plus, minus = np.frombuffer(gzip.decompress(entry.read_bytes()), "S8").reshape(2, -1)
    (file := tmp_path / "reversed.txt.gz").write_bytes(
        gzip.compress(plus.tobytes() + minus[::-1].tobytes(), 0)
    )
    (warning,) = re.findall("WARNING: .*", cli("validate", folder, file).stderr)
    assert warning.startswith("WARNING: On the minus strand, the values look reversed as a whole.")
    file.unlink()
