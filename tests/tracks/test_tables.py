"""Tables as people save them, and those that must be refused."""

import gzip

import pytest

from epic_bench.errors import InputError
from epic_bench.tracks import tables
from epic_bench.tracks.regions import read_regions
from epic_bench.tracks.tables import BED3, TRACK_LAYOUTS, read_rows
from epic_bench.tracks.track import track_rows

# A contig, a start, an end, a strand and a value.
ROWS = [("chr1", 0, 1, "+", 3), ("chr2", 99_999, 100_000, "-", 1200), ("chr1", 7, 8, "-", 2)]
UNSTRANDED_ROWS = [(contig, start, end, ".", value) for contig, start, end, _, value in ROWS]
BEDGRAPH = "chr1\t0\t1\t3\nchr2\t99999\t100000\t1200\nchr1\t7\t8\t2\n"
BED6 = "chr1\t0\t1\ta\t3\t+\nchr2\t99999\t100000\tb\t1200\t-\nchr1\t7\t8\tc\t2\t-\n"
CTSS = "chr1\t1\t+\t3\nchr2\t100000\t-\t1200\nchr1\t8\t-\t2\n"


def with_quotes(text):
    return "".join('"' + line.replace("\t", '","') + '"\n' for line in text.splitlines())


def with_track_lines(text):
    return 'browser hide all\ntrack name="a, b" 1 2\n' + text.replace("\n", "\nTrack x\n")


WAYS_TO_SAVE = {
    "as it is": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "joined files with BOMs": lambda text: "".join(f"\ufeff{line}\n" for line in text.splitlines()),
    "no last line end": str.rstrip,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\t\t\t\n \n"),
    "spaces": lambda text: text.replace("\t", "   "),
    "commas": lambda text: text.replace("\t", ","),
    "semicolons": lambda text: text.replace("\t", ";"),
    "padding": lambda text: text.replace("\t", " \t ").replace("\n", "\t\n"),
    "quotes": with_quotes,
    "track lines": with_track_lines,
    "comments": lambda text: text.replace("\n", "\n#chr1\t4\t5\t9\n"),
    "title": lambda text: "Sample 2 of the CAGE run, 2024\n\n" + text,
    "title with a dash": lambda text: "Sample 2 - liver\n" + text,
    "column names": lambda text: "V1\tV2\tV3\tV4\n" + text,
    "R's exponent": lambda text: text.replace("100000", "1e+05"),
    "pandas' floats": lambda text: text.replace("100000", "100000.0").replace("1200", "1200.0"),
}
DAMAGED_BEDGRAPH_ROWS = {
    "NA for a start": "chr1\tNA\t5\t3",
    "a spreadsheet's error": "chr1\t#DIV/0!\t5\t3",
    "no start": "chr1\t\t5\t3",
    "cut short": "chr1\t4",
    "a space in the contig": "chr 1\t4\t5\t3",
    "a terminal's colour": "\x1b[32mchr1\t4\t5\t3",
    "NA for a value": "chr1\t4\t5\tNA",
    "decimal comma": "chr1\t4\t5\t1,5",
    "decimal comma and spaces": "chr1 4 5 1,5",
    "CTSS with a decimal comma and spaces": "chr1 4 + 1,5",
    "underscore": "chr1\t4\t5\t1_000",
    "thousands with commas": "chr1\t1,004\t1,005\t3",
    "thousands with points": "chr1\t1.000\t2.000\t3",
    "half a base": "chr1\t4.5\t5\t3",
    "rounded positions": "chr1\t1.23457e+06\t1.23458e+06\t3",
    "a fifth column": "chr1\t4\t5\t3\t8",
}


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a table, and gives its rows in the form of `ROWS`."""

    def rows_of(content, layouts=TRACK_LAYOUTS):
        path = tmp_path / "track"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        found = []
        for rows in read_rows(path, layouts):
            for index, (_, start, end, value) in enumerate(rows.records.tolist()):
                found.append((rows.contigs[rows.row_contigs[index]], start, end, rows.strands[index], value))
        return found

    return rows_of


def places(rows):
    return [(contig, start, end) for contig, start, end, _, _ in rows]


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_every_layout_reads_the_same_however_it_was_saved(read, way):
    saved = WAYS_TO_SAVE[way]
    assert read(saved(BED6)) == ROWS
    assert read(saved(CTSS)) == ROWS
    assert read(saved(BEDGRAPH)) == UNSTRANDED_ROWS
    assert places(read(saved(BED6), [BED3])) == places(ROWS)


def test_gzip_is_known_by_its_content(read):
    gzipped = gzip.compress(CTSS.encode())
    assert read(gzipped) == ROWS
    with pytest.raises(InputError, match="gzip"):
        read(gzipped[:-6])


@pytest.mark.parametrize("name", ["track", "browser"])
@pytest.mark.parametrize("way", ["as it is", "spaces", "track lines"])
def test_a_contig_may_be_called_as_a_remark_is(read, name, way):
    assert read(WAYS_TO_SAVE[way](f"{name}\t8\t+\t2\n")) == [(name, 7, 8, "+", 2)]


def test_numbered_contigs_names_with_spaces_and_further_columns(read):
    assert read("1\t4\t6\tmy peak, strong\t2.5\t-\t0\t7\n") == [("1", 4, 6, "-", 2.5)]


@pytest.mark.parametrize("damage", DAMAGED_BEDGRAPH_ROWS)
@pytest.mark.parametrize("line", [1, 3])
def test_a_damaged_row_is_named_and_never_skipped_as_a_title(read, damage, line):
    lines = BEDGRAPH.splitlines()
    lines.insert(line - 1, DAMAGED_BEDGRAPH_ROWS[damage])
    with pytest.raises(InputError, match="which is not bedGraph") as refusal:
        read("\n".join(lines))
    assert f"line {line}: found {DAMAGED_BEDGRAPH_ROWS[damage]!r}" in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param("chr1\t0\t+\t3\n", "line 1: .* CTSS positions start at 1", id="CTSS from 0"),
        pytest.param("chr1\t0\t1\t3\nchr1\t5\t5\t3\n", "line 2: .* covers no base", id="an empty row"),
        pytest.param("chr1\t-1\t1\t3\n", "covers no base", id="a negative start"),
        pytest.param("chr1\t0\t1\t3\nchr1\t5\t+\t3\n", "line 2: .* not bedGraph", id="two layouts"),
        pytest.param("chr1\t5\t+\t3\nchr1\t6\t+1\t3\n", "line 2: .* not CTSS", id="a strand of +1"),
        pytest.param(
            "chrom\tstart\tend\n" + "chr1\t0\t1\n" * 9,
            "line 2: .* not bedGraph .* or BED6 .* or CTSS",
            id="no values",
        ),
        pytest.param("chr1\t0\t1\t3\t+\n", "not bedGraph .* or BED6", id="BED6 with no name"),
        pytest.param("fixedStep chrom=chr1 start=1 step=1\n" + "3\n" * 9, "not bedGraph", id="WIG"),
        pytest.param("chrom\tstart\tend\tvalue\n", "line 1: ", id="only a title"),
        pytest.param("A" * 200_000, "line 1: .* no table", id="an endless line"),
        pytest.param(CTSS.encode("utf-16"), "UTF-8", id="UTF-16"),
        pytest.param("0\tchr1\t0\t1\t3\n", "a row number before its contig.*index=False", id="pandas' index"),
        pytest.param("chr4-1\tchr4\t1001\t1150\t+\t35.5\n", "HOMER.*pos2bed.pl", id="HOMER's peak table"),
        pytest.param("@HD\tVN:1.6\n", "a SAM file.*samtools view -b", id="SAM"),
        pytest.param(b"PK\3\4\xff\xff", "Excel workbook.*as text", id="Excel"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def end_of_track(path):
    return next(track_rows(path, {})).records["end"][0]


def end_of_region(path):
    first_spans, *_ = read_regions(path, contigs=["a"]).spans.values()
    _, end = first_spans[0]
    return end


@pytest.mark.parametrize(
    ("row", "read_end"),
    [
        pytest.param("a\t0\t{}\t1", end_of_track, id="bedGraph"),
        pytest.param("a\t{}\t+\t1", end_of_track, id="CTSS"),
        pytest.param("variableStep chrom=a\n{} 1", end_of_track, id="variableStep"),
        pytest.param("fixedStep chrom=a start={}\n1", end_of_track, id="fixedStep"),
        pytest.param("a\t0\t{}\tenhancer", end_of_region, id="BED"),
        pytest.param("a\t.\tgene\t1\t{}\t.\t+\t.\tID=g", end_of_region, id="GFF"),
    ],
)
def test_every_reader_takes_an_exact_position_and_no_other(tmp_path, row, read_end):
    path = tmp_path / "rows"
    for exact in ("1.25e+08", "1e+05", "1.2e+03", "100.0", "100.000000", "1.234567E+06", f"{1234567:.18e}"):
        path.write_text(row.format(exact))
        assert read_end(path) == float(exact)
    for other in ("1.5e+00", "1.23457e+06", "1.25E+08", "4.5", "7.000", "1e-05", "12e+03"):
        path.write_text(row.format(other))
        with pytest.raises(InputError, match=r"line \d: found"):
            read_end(path)


def test_rows_and_line_numbers_carry_across_blocks(read, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", 25)
    text = "# a remark\n" * 5 + BED6 * 4 + "\n" * 60
    assert read(text) == ROWS * 4
    with pytest.raises(InputError, match="line 78: found 'oops'"):
        read(text + "oops\n")
