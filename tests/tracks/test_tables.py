import gzip

import pytest

from epic_bench.errors import InputError
from epic_bench.tracks import tables
from epic_bench.tracks.regions import read_regions
from epic_bench.tracks.tables import BED3, TRACK_LAYOUTS, read_rows
from epic_bench.tracks.track import track_rows

ROWS = [("chr1", 0, 1, "+", 3), ("chr2", 99_999, 100_000, "-", 1200), ("chr1", 7, 8, "-", 2)]
CLEAN = {
    "bedGraph": "chr1\t0\t1\t3\nchr2\t99999\t100000\t1200\nchr1\t7\t8\t2\n",
    "BED6": "chr1\t0\t1\ta\t3\t+\nchr2\t99999\t100000\tb\t1200\t-\nchr1\t7\t8\tc\t2\t-\n",
    "CTSS": "chr1\t1\t+\t3\nchr2\t100000\t-\t1200\nchr1\t8\t-\t2\n",
}
SAVED = {
    "as it is": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "joined files with BOMs": lambda text: "".join("\ufeff" + line for line in text.splitlines(True)),
    "no last line end": str.rstrip,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\t\t\t\n \n"),
    "spaces": lambda text: text.replace("\t", "   "),
    "commas": lambda text: text.replace("\t", ","),
    "semicolons": lambda text: text.replace("\t", ";"),
    "padding": lambda text: text.replace("\t", " \t ").replace("\n", "\t\n"),
    "quotes": lambda text: "".join('"' + line.replace("\t", '","') + '"\n' for line in text.splitlines()),
    "track lines": lambda text: (
        'browser hide all\ntrack name="a, b" 1 2\n' + text.replace("\n", "\nTrack x\n")
    ),
    "comments": lambda text: text.replace("\n", "\n#chr1\t4\t5\t9\n"),
    "title": lambda text: "Sample 2 of the CAGE run, 2024\n\n" + text,
    "column names": lambda text: "V1\tV2\tV3\tV4\n" + text,
    "R's exponent": lambda text: text.replace("100000", "1e+05"),
    "pandas' floats": lambda text: text.replace("100000", "100000.0").replace("1200", "1200.0"),
}


@pytest.fixture
def read(tmp_path):
    def rows_of(content, layouts=TRACK_LAYOUTS):
        (path := tmp_path / "track").write_bytes(content.encode() if isinstance(content, str) else content)
        return [
            (rows.contigs[contig], start, end, strand, value)
            for rows in read_rows(path, layouts)
            for contig, strand, (_, start, end, value) in zip(
                rows.row_contigs, rows.strands, rows.records.tolist(), strict=True
            )
        ]

    return rows_of


@pytest.mark.parametrize("form", SAVED)
def test_every_layout_reads_the_same_however_it_was_saved(read, form):
    assert read(SAVED[form](CLEAN["BED6"])) == ROWS
    assert read(SAVED[form](CLEAN["CTSS"])) == ROWS
    assert read(SAVED[form](CLEAN["bedGraph"])) == [(*row[:3], ".", row[4]) for row in ROWS]
    assert [row[:3] for row in read(SAVED[form](CLEAN["BED6"]), [BED3])] == [row[:3] for row in ROWS]


def test_gzip_is_known_by_its_content(read):
    assert read(gzip.compress(CLEAN["CTSS"].encode())) == ROWS
    with pytest.raises(InputError, match="gzip"):
        read(gzip.compress(CLEAN["CTSS"].encode())[:-6])


@pytest.mark.parametrize("name", ["track", "browser"])
@pytest.mark.parametrize("form", ["as it is", "spaces", "track lines"])
def test_a_contig_may_be_called_as_a_remark_is(read, name, form):
    assert read(SAVED[form](f"{name}\t8\t+\t2\n")) == [(name, 7, 8, "+", 2)]


def test_numbered_contigs_names_with_spaces_and_further_columns(read):
    assert read("1\t4\t6\tmy peak, strong\t2.5\t-\t0\t7\n") == [("1", 4, 6, "-", 2.5)]


@pytest.mark.parametrize(
    "damaged",
    [
        "chr1\tNA\t5\t3",
        "chr1\t#DIV/0!\t5\t3",
        "chr1\t\t5\t3",
        "chr1\t4",
        "chr 1\t4\t5\t3",
        "\x1b[32mchr1\t4\t5\t3",
        "chr1\t4\t5\tNA",
        "chr1\t4\t5\t1,5",
        "chr1 4 5 1,5",
        "chr1\t4\t5\t1_000",
        "chr1\t1,004\t1,005\t3",
        "chr1\t1.000\t2.000\t3",
        "chr1\t4.5\t5\t3",
        "chr1\t1.23457e+06\t1.23458e+06\t3",
        "chr1\t4\t5\t3\t8",
    ],
)
@pytest.mark.parametrize("line", [1, 3])
def test_a_damaged_row_is_named_and_never_skipped_as_a_title(read, damaged, line):
    lines = CLEAN["bedGraph"].splitlines()
    lines.insert(line - 1, damaged)
    with pytest.raises(InputError, match="which is not bedGraph") as refusal:
        read("\n".join(lines))
    assert f"line {line}: found {damaged!r}" in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("chr1\t0\t+\t3\n", "line 1: .* CTSS positions start at 1"),
        ("chr1\t0\t1\t3\nchr1\t5\t5\t3\n", "line 2: .* covers no base"),
        ("chr1\t-1\t1\t3\n", "covers no base"),
        ("chr1\t0\t1\t3\nchr1\t5\t+\t3\n", "line 2: .* not bedGraph"),
        ("chr1\t5\t+\t3\nchr1\t6\t+1\t3\n", "line 2: .* not CTSS"),
        ("chrom\tstart\tend\n" + "chr1\t0\t1\n" * 9, "line 2: .* not bedGraph .* or BED6 .* or CTSS"),
        ("fixedStep chrom=chr1 start=1 step=1\n" + "3\n" * 9, "not bedGraph"),
        ("chrom\tstart\tend\tvalue\n", "line 1: "),
        ("A" * 200_000, "line 1: .* no table"),
        (CLEAN["CTSS"].encode("utf-16"), "UTF-8"),
    ],
    ids=range(10),
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def track_end(path):
    return next(track_rows(path, {})).records["end"][0]


def region_end(path):
    return next(iter(read_regions(path, None, ["chr1", "a", "1"]).spans.values()))[0][1]


@pytest.mark.parametrize(
    ("row", "read_end"),
    [
        ("a\t0\t{}\t1", track_end),
        ("a\t{}\t+\t1", track_end),
        ("variableStep chrom=a\n{} 1", track_end),
        ("fixedStep chrom=a start={}\n1", track_end),
        ("a\t0\t{}\tenhancer", region_end),
        ("a\t.\tgene\t1\t{}\t.\t+\t.\tID=g", region_end),
    ],
)
def test_every_reader_takes_an_exact_position_and_no_other(tmp_path, row, read_end):
    def end(spelling):
        (path := tmp_path / "rows").write_text(row.format(spelling))
        return read_end(path)

    exact = ["1.25e+08", "1e+05", "1.2e+03", "100.0", "100.000000", "1.234567E+06", f"{1234567:.18e}"]
    assert [end(each) for each in exact] == [float(each) for each in exact]
    for other in ("1.5e+00", "1.23457e+06", "1.25E+08", "4.5", "7.000", "1e-05", "12e+03"):
        with pytest.raises(InputError, match=r"line \d: found"):
            end(other)


def test_rows_and_line_numbers_carry_across_blocks(read, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CHARACTERS", 25)
    text = "# a remark\n" * 5 + CLEAN["BED6"] * 4 + "\n" * 60
    assert read(text) == ROWS * 4
    with pytest.raises(InputError, match="line 78: found 'oops'"):
        read(text + "oops\n")
