import gzip

import pytest

from epic_bench.challenge.genome import plain_bases, read_contigs, reverse_complement, template_contigs
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.storage import streams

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
@pytest.mark.parametrize("piece", [1, 1000])
def test_fasta_reads_the_same_however_it_was_saved(fasta, monkeypatch, form, piece):
    monkeypatch.setattr(streams, "READ_BYTES", piece)
    assert list(read_contigs(fasta(SAVED[form]))) == CONTIGS


def test_byte_order_marks_are_no_bases(fasta):
    mark = "\ufeff".encode()
    assert list(read_contigs(fasta(mark + CLEAN.replace(b">empty", mark + b">empty")))) == CONTIGS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no contig"),
        (b"ACGT\n>a\nACGT\n", "not FASTA"),
        (">a\nACGT\n".encode("utf-16"), "UTF-8"),
        (b">a\nAC\n>a x\nGT\n", "one is called 'a'"),
        (b">\nAC\n", "name of its own"),
        (b">a\nACG\n; a remark\nT\n", "found ';' after base 3 of a"),
        (b">a\n1 acgt\n", "found '1' after base 0"),
        (">a\nAC\u00a0GT\n".encode(), "after base 2"),
        (gzip.compress(CLEAN)[:-5], "gzip"),
    ],
    ids=range(9),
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


def test_the_minus_strand_of_masked_and_ambiguous_bases():
    assert reverse_complement(plain_bases(b"AAcgRn")) == b"NNCGTT"
