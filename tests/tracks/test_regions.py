"""Regions from BED, GFF and GTF, as people save them."""

import gzip

import pytest

from epic_bench.errors import InputError
from epic_bench.tracks.regions import read_regions

BED = "chr1\t100\t100000\tgene é\t0\t+\ntrack\t0\t5\tpromoter\t0\t.\nchr1\t7\t9\tpromoter\t0\t-\n"
SPANS = {
    ("gene é", "chr1", "+"): [(100, 100_000)],
    ("promoter", "track", "."): [(0, 5)],
    ("promoter", "chr1", "-"): [(7, 9)],
}
SAVED = {
    "plain": BED,
    "Windows": "\ufeff" + BED.replace("\n", "\r\n"),
    "remarks": f'# mine\nbrowser position chr1:1-9\ntrack name="a b"\n\n{BED} \n\t\t\n',
    "titles": f"My regions\nchrom\tstart\tend\tname\tscore\tstrand\n{BED}",
    "commas": BED.replace("\t", ","),
    "semicolons": BED.replace("\t", "; "),
    "spaces": BED.replace("\t", "  ").replace("gene é", '"gene é"'),
    "quotes": "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in BED.splitlines()),
    "from R": BED.replace("100000", "1e+05").replace("\t.", "\t*"),
    "from pandas": BED.replace("\t100\t", "\t100.0\t").replace("\t0\t.", "\t\t"),
    "decomposed": BED.replace("é", "e\u0301"),
    "more columns": BED.replace("\n", "\t1\t2\t0,0,0\n"),
}


def read(tmp_path, text):
    file = tmp_path / "regions"
    file.write_bytes(gzip.compress(text.encode()))
    return read_regions(file, {"chr1": 200_000, "track": 9, "chrM": 50})


@pytest.mark.parametrize("form", SAVED)
def test_a_bed_file_as_saved(tmp_path, form):
    regions = read(tmp_path, SAVED[form])
    assert regions.names == ["gene é", "promoter", "other"]
    assert regions.spans == SPANS


def test_rows_with_no_name_are_one_class(tmp_path):
    assert read(tmp_path, "1\t0\t5\n1\t7\t9\t.\n").spans == {("regions", "chr1", "."): [(0, 5), (7, 9)]}


# Each has one transcript, from 1001 to 3000 on the minus strand.
ANNOTATIONS = {
    "GFF": (
        "##gff-version 3\n"
        "1\t.\tregion\t1\t9000\t.\t+\t.\tID=1\n"
        "1\t.\tncRNA_gene\t1001\t3000\t.\t-\t.\tID=g\n"
        "1\t.\tmRNA\t1001\t3000\t.\t-\t.\tID=t%2C1;Parent=g\n"
        "1\t.\texon\t1001\t1100\t.\t-\t.\tParent=t%2c1\n"
        ">1\nACGT\n"
    ),
    "GTF": '1\tx\ttranscript\t1001\t3000\t.\t-\t.\tgene_id "g"; transcript_id "t"; note "a, b";\n',
    "AUGUSTUS": (
        "1\tx\ttranscript\t1001\t3000\t.\t-\t.\tg1.t1\n"
        '1\tx\tCDS\t1201\t2000\t.\t-\t0\ttranscript_id "g1.t1";\n'
        "##FASTA\n>1\nACGT\n"
    ),
    "an unwrapped genome": f"1\tx\tgene\t1001\t3000\t.\t-\t.\tID=g\n##FASTA\n>1\n{'A' * 200_000}\n",
    "exons only": (
        '1\tx\texon\t2900\t3000\t.\t-\t.\tgene_id "g"; transcript_id "t";\n'
        '1\tx\texon\t1001\t1100\t.\t-\t.\tgene_id "g"; transcript_id "t";\n'
    ),
}


@pytest.mark.parametrize("form", ANNOTATIONS)
def test_an_annotation_gives_each_transcripts_span_and_the_bases_around_its_start(tmp_path, form):
    spans = {("gene body", "chr1", "."): [(1000, 3000)], ("promoter", "chr1", "."): [(2499, 3500)]}
    assert read(tmp_path, ANNOTATIONS[form]).spans == spans


def test_a_transcript_with_only_exons_is_kept_beside_a_gene(tmp_path):
    gene = '1\tx\ttRNA\t9001\t9070\t.\t+\t.\tgene_id "r"; transcript_id "";\n'
    spans = read(tmp_path, ANNOTATIONS["exons only"] + gene).spans
    assert sorted(spans["promoter", "chr1", "."]) == [(2499, 3500), (8500, 9501)]


def test_a_gene_may_pass_the_origin_of_a_circular_contig(tmp_path):
    text = "MT\t.\tregion\t1\t50\t.\t+\t.\tIs_circular=true\nMT\t.\tgene\t41\t60\t.\t.\t.\tID=g\n"
    assert read(tmp_path, text).spans == {("gene body", "chrM", "."): [(40, 60)]}


def bed_with_names(names):
    return "".join(f"chr1\t1\t5\t{name}\n" for name in names)


@pytest.mark.parametrize(
    "names",
    [
        pytest.param([f"peak_{number}" for number in range(150)], id="many peaks"),
        pytest.param(["peak_1", "peak_2"], id="two peaks"),
        pytest.param(["x_peak_1a", "x_peak_1b", "x_peak_2"], id="summits"),
        pytest.param([f"peak_{number % 40}" for number in range(80)], id="the peaks of two samples"),
        pytest.param([f"gene{number}" for number in range(101)], id="101 names once each"),
        pytest.param([".", ".", *(f"gene{number}" for number in range(101))], id="those and unnamed rows"),
    ],
)
def test_rows_that_have_ids_are_one_class(tmp_path, caplog, names):
    caplog.set_level("INFO")
    assert read(tmp_path, bed_with_names(names)).names == ["regions", "other"]
    assert "are ids, so their rows are the one class 'regions'" in caplog.text


def test_peaks_may_stand_among_named_classes(tmp_path):
    spans = read(tmp_path, "chr1\t1\t5\tPeak_7\nchr1\t7\t9\tenhancer\n").spans
    assert spans == {("regions", "chr1", "."): [(1, 5)], ("enhancer", "chr1", "."): [(7, 9)]}


@pytest.mark.parametrize(
    "names",
    [
        pytest.param(list("abcdefghijka"), id="eleven names, one of them twice"),
        pytest.param([f"E{number % 11}" for number in range(33)], id="numbered states"),
        pytest.param(["open", "closed"], id="two words"),
        pytest.param(["tier1", "tier2"], id="two numbered classes of one row each"),
        pytest.param([f"gene{number}" for number in range(100)], id="100 names once each"),
    ],
)
def test_other_names_are_classes(tmp_path, caplog, names):
    assert read(tmp_path, bed_with_names(names)).names == [*sorted(set(names)), "other"]
    assert not caplog.text


@pytest.mark.parametrize("line_end", ["\n", "  \n"])
def test_a_protein_is_no_transcript(tmp_path, line_end):
    text = (
        "chr1\tTAIR10\tmRNA\t1001\t5000\t.\t+\t.\tID=a\n"
        "chr1\tTAIR10\tprotein\t3001\t5000\t.\t+\t.\tID=a-Protein\n"
        "chr1\tTAIR10\tCDS\t3001\t5000\t.\t+\t.\tParent=a,a-Protein;\n"
    )
    assert read(tmp_path, text.replace("\n", line_end)).spans["promoter", "chr1", "."] == [(500, 1501)]


def test_an_empty_interval_is_left_out(tmp_path, caplog):
    assert read(tmp_path, f"chr1\t8\t8\tpromoter\n{BED}").spans == SPANS
    assert "1 rows end where they start" in caplog.text


NO_PLAIN_NUMBERS = "line 1.*write plain numbers"
HOMER_TITLE = "#PeakID\tchr\tstart\tend\tstrand\tscore\n"
# The text of a file, and its message.
FAULTS = {
    "empty": ("", "found no row"),
    "FASTA": (">chr1\n" + "ACGT\n" * 9, "no row of BED .* GFF"),
    "an endless line": ("A" * 100_001, "line 1: it is over 100000 characters"),
    "a cut row": (BED + "chr1\t5\n", "line 4.*not BED"),
    "NA": (f"chr1\tNA\t9\n{BED}", NO_PLAIN_NUMBERS),
    "thousands with points": (f"chr1\t7.000\t8.000\n{BED}", NO_PLAIN_NUMBERS),
    "thousands with spaces": (f"chr1\t7\xa0000\t8\xa0000\n{BED}", NO_PLAIN_NUMBERS),
    "a rounded end": (f"chr1\t1\t1.23E+07\n{BED}", NO_PLAIN_NUMBERS),
    "half a base": (f"chr1\t1.5e+00\t9\n{BED}", NO_PLAIN_NUMBERS),
    "only an empty row": ("chr1\t5\t5\n", "covers a base.*0-based"),
    "an end before its start": ("chr1\t5\t4\n", "covers no base.*0-based"),
    "past the end": ("chr1\t5\t200001\n", "reaches 200001, past the contig's end at 200000.*assembly"),
    "another length in a remark": (
        "##sequence-region 1 1 150000\n" + ANNOTATIONS["GTF"],
        "length 150000.*another assembly",
    ),
    "another length in a row": (
        "1\t.\tchromosome\t1\t150000\t.\t.\t.\tID=1\n" + ANNOTATIONS["GTF"],
        "length 150000.*another assembly",
    ),
    "a strand for a name": ("chr1\t1\t5\t+\n", "strand is not in column 6"),
    "a strand for a score": ("chr1\t1\t5\t7\t+\n", "strand is not in column 6"),
    "a word for a strand": ("chr1\t1\t5\ta\t0\tplus\n", "strand in column 6 is not"),
    "two spellings of a name": (BED + "chr1\t1\t5\tPromoter\n", "line 4.*'promoter' in an earlier row"),
    "too many names": (
        bed_with_names(f"gene{number % 150}" for number in range(200)),
        "line 101.*over 100 names",
    ),
    "too many names, one of them twice": (
        bed_with_names(f"gene{number % 200}" for number in range(201)),
        "over 100 names.*put a dot in that column",
    ),
    "GFF from 0": ("1\t.\tgene\t0\t9\t.\t+\t.\t.\n", "GTF and CTSS positions start at 1"),
    "GFF with no gene": ("1\t.\trepeat\t1\t9\t.\t+\t.\t.\n", "names no gene"),
    "HOMER's peaks": (HOMER_TITLE + "chr1-1\tchr1\t1001\t1150\t+\t35.5\n", "line 2.*HOMER.*pos2bed.pl"),
    "HOMER's peaks on a numbered contig": (HOMER_TITLE + "1-1\t1\t1001\t1150\t+\t35.5\n", "pos2bed.pl"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, fault):
    text, message = FAULTS[fault]
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
