"""Gs that the assay added and the aligner kept."""

import random
import re
from collections import Counter

import pytest

from challenge import lab, naive
from epic_bench.errors import InputError
from reads.libraries import READS, REVERSE, Record, prepared, write_bam

pytest.importorskip("pysam", reason="pysam has no build for Windows")

TEMPLATED_BASES = 20


def downstream(site, distance):
    contig, position, strand = site
    return contig, position + distance if strand == "+" else position - distance, strand


def record_at(site, cigar, bases, antisense=False):
    """A read whose first aligned base is the site. Its CIGAR and bases are given along the RNA."""
    contig, position, strand = site
    flag = REVERSE if (strand == "-") != antisense else 0
    if strand == "+":
        return Record(flag, contig, position, cigar=cigar, bases=bases)
    span = sum(map(int, re.findall(r"(\d+)[MDN=X]", cigar)))
    turned_cigar = "".join(reversed(re.findall(r"\d+\D", cigar)))
    turned_bases = bases.translate(naive.COMPLEMENT)[::-1]
    return Record(flag, contig, position - span + 1, cigar=turned_cigar, bases=turned_bases)


def counted_site(first, bases):
    """The rule, a base at a time, for a read without gaps whose first base is aligned at `first`."""
    genome = naive.word_at(lab.GENOME, first, 0, 3)
    leading_gs = re.match("G{0,4}", bases).end()
    differing = [index for index in range(leading_gs) if genome[index] not in "GN"]
    return downstream(first, differing[-1] + 1 if differing else 0)


def end_to_end_reads(share, additions):
    """The site and the bases of each read, of which this share begins with one of the additions."""
    rng = random.Random(0)
    for site in Counter(READS).elements():
        added = rng.choice(additions) if rng.random() < share else ""
        yield downstream(site, -len(added)), added + naive.word_at(lab.GENOME, site, 0, TEMPLATED_BASES)


def write_reads(folder, reads, antisense=False):
    records = [record_at(first, f"{len(bases)}M", bases, antisense) for first, bases in reads]
    return write_bam(folder / "reads.bam", records)


@pytest.mark.parametrize(
    ("share", "additions", "assay"),
    [
        pytest.param(0.45, ["G"], {}, id="CAGE, on some reads"),
        pytest.param(0.87, ["G"], {}, id="CAGE, on most reads"),
        pytest.param(1, ["G", "GG", "GGG", "GGGG"], {}, id="template switching"),
        pytest.param(0.87, ["G"], {"end": 3, "antisense": True}, id="read from the other strand"),
    ],
)
def test_reads_count_after_their_added_gs(tmp_path, caplog, share, additions, assay):
    reads = list(end_to_end_reads(share, additions))
    file = write_reads(tmp_path, reads, assay.get("antisense", False))
    counts, printed = prepared(tmp_path, bam=file, **assay)
    assert counts == Counter(counted_site(first, bases) for first, bases in reads)
    moved = sum(counted_site(first, bases) != first for first, bases in reads)
    assert f"{moved / len(reads):.1%} of them after an added G" in printed
    assert not caplog.text


def test_as_given_keeps_them(tmp_path):
    reads = list(end_to_end_reads(0.87, ["G"]))
    counts, _ = prepared(tmp_path, bam=write_reads(tmp_path, reads), as_given=True)
    assert counts == Counter(first for first, _ in reads)


def test_they_do_not_pass_for_initiators_of_the_other_strand(tmp_path):
    file = write_reads(tmp_path, end_to_end_reads(0.87, ["G"]))
    with pytest.raises(InputError, match=r"with `read=1` and `end=5`\. Give those options\."):
        prepared(tmp_path, bam=file, antisense=True)


def test_another_added_base_is_named_beside_the_other_strand(tmp_path):
    file = write_reads(tmp_path, end_to_end_reads(1, ["A"]))
    with pytest.raises(
        InputError, match=r"`antisense=True`.* only if .* a base that the assay adds.*as_given"
    ):
        prepared(tmp_path, bam=file)


# Along the RNA: the genome from the first aligned base on, the read, and how far its site moves.
# None is for a read that does not count.
CASES = [
    pytest.param("CATTTTTT", "6M", "GATTTT", 1, id="one G"),
    pytest.param("cATTTTTT", "6M", "GATTTT", 1, id="a soft-masked genome"),
    pytest.param("GATTTTTT", "6M", "GATTTT", 0, id="a G of the genome"),
    pytest.param("CGTTTTTT", "6M", "GGTTTT", 1, id="a G of the genome after it"),
    pytest.param("GCTTTTTT", "6M", "GGTTTT", 2, id="a G of the genome before it"),
    pytest.param("CCCCCTTT", "6M", "GGGGGT", 4, id="five Gs"),
    pytest.param("GGGGCTTT", "6M", "GGGGGT", 0, id="only the fifth differs"),
    pytest.param("ACTTTTTT", "6M", "AGTTTT", 0, id="a G that does not lead"),
    pytest.param("CATTTTTT", "6M", "AATTTT", 0, id="another base"),
    pytest.param("NATTTTTT", "6M", "GATTTT", 0, id="an N"),
    pytest.param("RATTTTTT", "6M", "GATTTT", 0, id="an ambiguous base"),
    pytest.param("NCTTTTTT", "6M", "GGTTTT", 2, id="an N before it"),
    pytest.param("ATTTTTTT", "1S5M", "GATTTT", 0, id="a clipped G"),
    pytest.param("CATTTTTT", "2H2S4M", "TTGATT", 1, id="a G after clipped bases"),
    pytest.param("CATTTTTT", "1X5=", "GATTTT", 1, id="a CIGAR that spells mismatches"),
    pytest.param("ATTTTTTT", "1I5M", "GATTTT", 0, id="an inserted G"),
    pytest.param("CTTTATTT", "1M3N4M", "GATTT", 4, id="an intron after it"),
    pytest.param("GTTTATTT", "1M3N4M", "GATTT", 0, id="an intron after a G of the genome"),
    pytest.param("GTCATTTT", "1M1D4M", "GGATT", 3, id="a deletion between two"),
    pytest.param("CATTTTTT", "1M1I4M", "GGATTT", 1, id="an insertion after it"),
    pytest.param("CATTTTTT", "6M", "G=====", 1, id="before bases spelt ="),
    pytest.param("GCTTTTTT", "6M", "=G====", 2, id="after a G spelt ="),
    pytest.param("CGATTTTT", "6M", "G=G===", 3, id="around a G spelt ="),
    pytest.param("ACTTTTTT", "6M", "=G====", 0, id="after another base spelt ="),
    pytest.param("NCTTTTTT", "6M", "=G====", 0, id="after an N spelt ="),
    pytest.param("GTCATTTT", "1M1D4M", "=G===", 3, id="after a G spelt = and a deletion"),
    pytest.param("ATCATTTT", "1M1D4M", "=G===", 0, id="after another base spelt = and a deletion"),
    pytest.param("CATTTTTT", "2M", "GA", 1, id="a very short read"),
    pytest.param("CATTTTTT", "2M", "GG", None, id="nothing but added Gs"),
]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(("genome", "cigar", "bases", "moved"), CASES)
def test_the_rule(tmp_path, genome, cigar, bases, moved, strand):
    if strand == "-":
        genome = genome.translate(str.maketrans("ACGTc", "TGCAg"))[::-1]
    first = ("test", 0 if strand == "+" else len(genome) - 1, strand)
    fasta = tmp_path / "own.fa"
    fasta.write_text(f">test\n{genome}\n>train\nAAAA\n")
    # Each strand needs a read, and so does each part.
    others = [Record(0, "test", 4), Record(REVERSE, "train", 2)]
    lengths = {"test": len(genome), "train": 4}
    file = write_bam(tmp_path / "reads.bam", [record_at(first, cigar, bases), *others], lengths)
    counts, _ = prepared(tmp_path, genome=fasta, test_contigs=["test"], bam=file)
    expected = Counter([("test", 4, "+"), ("train", 2, "-")])
    if moved is not None:
        expected[downstream(first, moved)] += 1
    assert counts == expected
