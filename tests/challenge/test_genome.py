import gzip

import numpy as np
import pytest

from epic_bench.challenge import genome, joined_genome
from epic_bench.challenge.genome import (
    in_batches,
    plain_bases,
    read_contigs,
    reverse_complement,
    template_contigs,
)
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.storage import streams
from epic_bench.storage.store import scratch

CLEAN = b">one first > second\nACGTn\nacRY\n>empty\n>two\nTT\nG\n"
CONTIGS = [("one", b"ACGTnacRY"), ("empty", b""), ("two", b"TTG")]
SAVED = {
    "as it is": CLEAN,
    "gzip in several members": gzip.compress(CLEAN[:22]) + gzip.compress(CLEAN[22:]),
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "CR": CLEAN.replace(b"\n", b"\r"),
    "blank lines and spaces": b"\n" + CLEAN.replace(b"\n", b" \t\n\n"),
    "no last line end": CLEAN.rstrip(),
    "joined without a line end": CLEAN.replace(b"RY\n", b"RY"),
    "a description in Latin-1": CLEAN.replace(b"first", b"premi\xe8re"),
}


@pytest.fixture
def fasta(tmp_path):
    def write(content):
        (tmp_path / "genome").write_bytes(content)
        return tmp_path / "genome"

    return write


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("bytes_at_once", [1, 1000])
def test_fasta_reads_the_same_however_it_was_saved(fasta, monkeypatch, form, bytes_at_once):
    monkeypatch.setattr(streams, "READ_BYTES", bytes_at_once)
    assert list(read_contigs(fasta(SAVED[form]))) == CONTIGS


def test_byte_order_marks_are_no_bases(fasta):
    mark = "\ufeff".encode()
    assert list(read_contigs(fasta(mark + CLEAN.replace(b">empty", mark + b">empty")))) == CONTIGS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(b"", "holds no contig", id="empty"),
        pytest.param(b"ACGT\n>a\nACGT\n", "not FASTA", id="no first header"),
        pytest.param(">a\nACGT\n".encode("utf-16"), "UTF-8", id="UTF-16"),
        pytest.param(b">a\nAC\n>a x\nGT\n", "one is called 'a'", id="a name twice"),
        pytest.param(b">\nAC\n", "name of its own", id="no name"),
        pytest.param(b">a\nACG\n; a remark\nT\n", "found ';' after base 3 of a", id="a remark"),
        pytest.param(b">a\n1 acgt\n", "found '1' after base 0", id="numbered lines"),
        pytest.param(">a\nAC\u00a0GT\n".encode(), "after base 2", id="a no-break space"),
        pytest.param(gzip.compress(CLEAN)[:-5], "gzip", id="cut short"),
    ],
)
def test_refusals(fasta, content, message):
    with pytest.raises(InputError, match=message):
        list(read_contigs(fasta(content)))


def test_a_genome_must_hold_its_template(fasta):
    path = fasta(CLEAN)
    assert list(template_contigs(path, Template.of(["two"], [0], [3]))) == CONTIGS[2:]
    with pytest.raises(InputError, match="two has 3 bases, but the template reaches 4"):
        list(template_contigs(path, Template.of(["two"], [0], [4])))
    with pytest.raises(InputError, match="lacks 1 of the template's contigs, such as three"):
        list(template_contigs(path, Template.of(["two", "three"], [0, 0], [1, 1])))


def test_long_contigs_are_alone_in_their_batches(monkeypatch):
    monkeypatch.setattr(genome, "CHUNK_BASES", 10)
    lengths = [3, 4, 50, 0, 6, 5, 5, 10, 1]
    assert list(in_batches(lengths, length_of=int)) == [[3, 4], [50], [0, 6], [5, 5], [10], [1]]


def test_words_of_the_joined_genome_come_in_the_order_that_they_were_asked_for(fasta, monkeypatch):
    monkeypatch.setattr(joined_genome, "CHUNK_BASES", 4)
    with scratch(np.uint8) as store:
        joined = joined_genome.JoinedGenome(read_contigs(fasta(CLEAN)), store)
        one, two = joined.origins_of(["one", "two"])
        words = joined.words(np.array([two + 1, one - 2, one + 4, one, two - 3]), width=4)
    spelled = ["".join("ACGTN"[code] for code in word) for word in words]
    assert spelled == ["TGNN", "NNAC", "NACN", "ACGT", "NNNT"]


def test_the_minus_strand_of_masked_and_ambiguous_bases():
    assert reverse_complement(plain_bases(b"AAcgRn")) == b"NNCGTT"
