import numpy as np
import pytest

from challenge import naive
from epic_bench.challenge import initiator
from epic_bench.challenge.template import Template


@pytest.mark.parametrize("stretch", [1, 7, 50, 1000])
def test_the_classes_are_those_of_the_letters_however_a_contig_is_cut(tmp_path, monkeypatch, stretch):
    monkeypatch.setattr(initiator, "CHUNK_BASES", stretch)
    genome = {
        name: "".join(np.random.default_rng(ord(name)).choice(list("ACGTacgtNR"), 100)) for name in "ab"
    }
    (fasta := tmp_path / "genome.fa").write_text("".join(f">{name}\n{genome[name]}\n" for name in genome))
    rows = [("b", 49, 100), ("a", 0, 100), ("b", 0, 14), ("b", 21, 22)]
    expected = [
        initiator.PLUS * naive.is_initiator(genome, (contig, at, "+"))
        + initiator.MINUS * naive.is_initiator(genome, (contig, at, "-"))
        + initiator.UNKNOWN * (genome[contig][at] in "NR")
        for contig, start, end in rows
        for at in range(start, end)
    ]
    assert initiator.template_classes(fasta, Template.of(*zip(*rows, strict=True))).tolist() == expected
