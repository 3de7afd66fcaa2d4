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
    (file := tmp_path / "regions").write_bytes(gzip.compress(text.encode()))
    return read_regions(file, {"chr1": 200_000, "track": 9, "chrM": 50})


@pytest.mark.parametrize("form", SAVED)
def test_a_bed_file_as_saved(tmp_path, form):
    regions = read(tmp_path, SAVED[form])
    assert (regions.names, regions.spans) == (["gene é", "promoter", "other"], SPANS)


def test_rows_with_no_name_are_one_class(tmp_path):
    assert read(tmp_path, "1\t0\t5\n1\t7\t9\t.\n").spans == {("regions", "chr1", "."): [(0, 5), (7, 9)]}


ANNOTATIONS = {
    "GFF": "##gff-version 3\n1\t.\tregion\t1\t9000\t.\t+\t.\tID=1\n"
    "1\t.\tncRNA_gene\t1001\t3000\t.\t-\t.\tID=g\n"
    "1\t.\tmRNA\t1001\t3000\t.\t-\t.\tID=t%2C1;Parent=g\n1\t.\texon\t1001\t1100\t.\t-\t.\tParent=t%2c1\n>1\nACGT\n",
    "GTF": '1\tx\ttranscript\t1001\t3000\t.\t-\t.\tgene_id "g"; transcript_id "t"; note "a, b";\n',
    "AUGUSTUS": "1\tx\ttranscript\t1001\t3000\t.\t-\t.\tg1.t1\n"
    '1\tx\tCDS\t1201\t2000\t.\t-\t0\ttranscript_id "g1.t1";\n##FASTA\n>1\nACGT\n',
    "an unwrapped genome": f"1\tx\tgene\t1001\t3000\t.\t-\t.\tID=g\n##FASTA\n>1\n{'A' * 200_000}\n",
    "exons only": "".join(
        f'1\tx\texon\t{span}\t.\t-\t.\tgene_id "g"; transcript_id "t";\n'
        for span in ("2900\t3000", "1001\t1100")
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


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ([f"peak_{number}" for number in range(150)], ["regions"]),
        (["peak_1", "peak_2"], ["regions"]),
        (["x_peak_1a", "x_peak_1b", "x_peak_2"], ["regions"]),
        (list("abcdefghijk"), ["regions"]),
        ([f"peak_{number % 40}" for number in range(80)], ["regions"]),
        ([f"gene{number % 200}" for number in range(201)], ["regions"]),
        (list("abcdefghijka"), list("abcdefghijk")),
        ([f"E{number % 11}" for number in range(33)], sorted(f"E{number}" for number in range(11))),
        (["open", "closed"], ["closed", "open"]),
    ],
)
def test_rows_that_each_have_a_name_are_one_class(tmp_path, caplog, names, classes):
    regions = read(tmp_path, "".join(f"chr1\t1\t5\t{name}\n" for name in names))
    assert regions.names == [*classes, "other"]
    assert ("a name of its own" in caplog.text) == (classes == ["regions"])


@pytest.mark.parametrize("line_end", ["\n", "  \n"])
def test_a_protein_is_no_transcript(tmp_path, line_end):
    rows = [("mRNA", 1001, "ID=a"), ("protein", 3001, "ID=a-Protein"), ("CDS", 3001, "Parent=a,a-Protein;")]
    text = "".join(f"chr1\tTAIR10\t{kind}\t{start}\t5000\t.\t+\t.\t{ids}\n" for kind, start, ids in rows)
    assert read(tmp_path, text.replace("\n", line_end)).spans["promoter", "chr1", "."] == [(500, 1501)]


def test_an_empty_interval_is_left_out(tmp_path, caplog):
    assert read(tmp_path, f"chr1\t8\t8\tpromoter\n{BED}").spans == SPANS
    assert "1 rows end where they start" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found no row"),
        (">chr1\n" + "ACGT\n" * 9, "no row of BED .* GFF"),
        ("A" * 100_001, "line 1: it is over 100000 characters"),
        (BED + "chr1\t5\n", "line 4.*not BED"),
        *(
            (f"chr1\t{start}\t{end}\n{BED}", "line 1.*write plain numbers")
            for start, end in [
                ("NA", 9),
                ("7.000", "8.000"),
                ("7\xa0000", "8\xa0000"),
                (1, "1.23E+07"),
                ("1.5e+00", 9),
            ]
        ),
        ("chr1\t5\t5\n", "covers a base.*0-based"),
        ("chr1\t5\t4\n", "covers no base.*0-based"),
        ("chr1\t5\t200001\n", "reaches 200001, past the contig's end at 200000.*assembly"),
        ("##sequence-region 1 1 150000\n" + ANNOTATIONS["GTF"], "length 150000.*another assembly"),
        (
            "1\t.\tchromosome\t1\t150000\t.\t.\t.\tID=1\n" + ANNOTATIONS["GTF"],
            "length 150000.*another assembly",
        ),
        ("chr1\t1\t5\t+\n", "strand is not in column 6"),
        ("chr1\t1\t5\ta\t0\tplus\n", "strand in column 6 is not"),
        (BED + "chr1\t1\t5\tPromoter\n", "line 4.*'promoter' in an earlier row"),
        ("".join(f"chr1\t1\t5\tgene{number % 150}\n" for number in range(200)), "line 101.*over 100 names"),
        ("1\t.\tgene\t0\t9\t.\t+\t.\t.\n", "GTF and CTSS positions start at 1"),
        ("1\t.\trepeat\t1\t9\t.\t+\t.\t.\n", "names no gene"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
