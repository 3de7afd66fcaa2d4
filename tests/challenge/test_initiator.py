import numpy as np
import pytest

from challenge import naive
from epic_bench.challenge import genome, initiator
from epic_bench.challenge.template import Template

GENOME = {name: "".join(np.random.default_rng(ord(name)).choice(list("ACGTacgtNR"), 100)) for name in "ab"}
# Joined without a gap, these two would make an initiator of each other's ends.
GENOME |= {"c": "AAC", "d": "AAA"}
ROWS = [("b", 49, 100), ("a", 0, 100), ("b", 0, 14), ("b", 21, 22), ("d", 0, 3), ("c", 0, 3)]


def class_of(contig, position):
    flags = 0
    if naive.is_initiator(GENOME, (contig, position, "+")):
        flags += initiator.PLUS
    if naive.is_initiator(GENOME, (contig, position, "-")):
        flags += initiator.MINUS
    if GENOME[contig][position] in "NR":
        flags += initiator.UNKNOWN
    return flags


@pytest.mark.parametrize("chunk_bases", [1, 7, 50, 1000])
def test_the_classes_are_those_of_the_letters_however_contigs_are_cut_or_joined(
    tmp_path, monkeypatch, chunk_bases
):
    monkeypatch.setattr(initiator, "CHUNK_BASES", chunk_bases)
    monkeypatch.setattr(genome, "CHUNK_BASES", chunk_bases)
    fasta = tmp_path / "genome.fa"
    fasta.write_text("".join(f">{name}\n{letters}\n" for name, letters in GENOME.items()))
    contigs, starts, ends = zip(*ROWS, strict=True)
    classes = initiator.template_classes(fasta, Template.of(contigs, starts, ends))
    assert classes.tolist() == [
        class_of(contig, at) for contig, start, end in ROWS for at in range(start, end)
    ]
