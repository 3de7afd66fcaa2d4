"""Our bigWigs as three libraries read them, and theirs as we do. `bbi` is the UCSC browser's own code."""

import struct

import numpy as np
import pytest

from epic_bench.errors import InputError
from epic_bench.tracks import bigwig
from epic_bench.tracks.bigwig import Runs, read_bigwig, write_bigwig

bbi, pybigtools, libbigwig = map(pytest.importorskip, ["bbi", "pybigtools", "pyBigWig"])

# More contigs, and more sections, than one node of a tree holds.
LENGTHS = {"wide": 4_000_000, "chr2": 900_000, "none": 9} | {f"s{number}": 99 for number in range(300)}


def seeded_rows():
    rng, rows = np.random.default_rng(0), {}
    for contig, count, widest in [("chr2", 300_000, 1), ("wide", 900, 2000), ("s7", 3, 9), ("s299", 1, 9)]:
        widths = rng.integers(1, widest + 1, count)
        ends = np.cumsum(widths + rng.integers(widest + 1, size=count))
        rows[contig] = ends - widths, ends, rng.normal(1, 2, count).astype(np.float32)
    return dict(sorted(rows.items()))


ROWS = seeded_rows()
LISTED = {contig: list(zip(*(x.tolist() for x in rows), strict=True)) for contig, rows in ROWS.items()}


def read(path):
    lengths, rows = {}, {}
    for batch in read_bigwig(path, lengths):
        rows.setdefault(batch.contigs[0], []).extend(batch.records[["start", "end", "value"]].tolist())
    return lengths, rows


def by_base(contig):
    values = np.full(LENGTHS[contig], np.nan)
    for start, end, value in LISTED.get(contig, ()):
        values[start:end] = value
    return values


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    path = tmp_path_factory.mktemp("bigwig") / "ours.bw"
    batches = [
        Runs(contig, *(column[at : at + 5000] for column in rows))
        for contig, rows in ROWS.items()
        for at in range(0, len(rows[0]), 5000)
    ]
    write_bigwig(path, LENGTHS, batches)
    return str(path)


def test_every_library_reads_our_rows(ours):
    first, second = pybigtools.open(ours), libbigwig.open(ours)
    assert first.chroms() == second.chroms() == dict(bbi.chromsizes(ours)) == LENGTHS
    for contig in [*ROWS, "none"]:
        assert list(first.records(contig)) == list(second.intervals(contig) or ()) == LISTED.get(contig, [])
        values, part = by_base(contig), slice(LENGTHS[contig] // 3, LENGTHS[contig] // 2)
        found = bbi.fetch(ours, contig, part.start, part.stop, missing=np.nan)
        np.testing.assert_array_equal(found, values[part])


def test_each_zoom_level_sums_up_the_bases_that_it_covers(ours):
    file = pybigtools.open(ours)
    assert file.zooms() == bbi.zooms(ours) == [64 * 4**level for level in range(len(file.zooms()))]
    assert len(file.zooms()) > 4
    for contig in ROWS:
        values = by_base(contig)
        for level in file.zooms():
            covered = 0
            for start, end, summary in file.zoom_records(level, contig):
                inside = values[start:end][~np.isnan(values[start:end])]
                expected = len(inside), inside.min(), inside.max(), inside.sum(), inside @ inside
                names = "bases_covered", "min_val", "max_val", "sum", "sum_squares"
                assert [summary[name] for name in names] == pytest.approx(expected, 1e-6)
                assert end - start < 3 * level or inside.min() == inside.max()
                covered += len(inside)
            assert covered == np.count_nonzero(~np.isnan(values))


def test_a_browser_that_zooms_out_sees_the_peaks_and_the_totals(ours):
    peaks = np.nanmax(by_base("chr2")[: 2**18].reshape(32, -1), axis=1)
    np.testing.assert_array_equal(bbi.fetch(ours, "chr2", 0, 2**18, bins=32, summary="max"), peaks)
    values = np.concatenate([by_base(contig) for contig in ROWS])
    values = values[~np.isnan(values)]
    expected = {"basesCovered": len(values), "min": values.min(), "max": values.max(), "mean": values.mean()}
    assert {name: bbi.info(ours)["summary"][name] for name in expected} == pytest.approx(expected)


def test_we_read_what_bigtools_writes(tmp_path):
    rows = ((contig, *row) for contig in LISTED for row in LISTED[contig])
    pybigtools.open(str(tmp_path / "x.bw"), "w").write(lengths := {x: LENGTHS[x] for x in ROWS}, rows)
    assert read(tmp_path / "x.bw") == (lengths, LISTED)


def test_we_read_each_kind_of_section_and_a_file_with_none(tmp_path):
    for name in ("none.bw", "some.bw"):
        with libbigwig.open(str(tmp_path / name), "w") as file:
            file.addHeader(list(LENGTHS.items()))
            if name == "some.bw":
                file.addEntries(["wide"], [5], ends=[9], values=[0.5])
                file.addEntries("chr2", [10, 30], values=[1.0, -2.0], span=3)
                file.addEntries("s299", 7, values=[3.0, 4.0], span=2, step=5)
    rows = {"wide": [(5, 9, 0.5)], "chr2": [(10, 13, 1), (30, 33, -2)], "s299": [(7, 9, 3), (12, 14, 4)]}
    assert read(tmp_path / "some.bw") == (LENGTHS, rows)
    assert read(tmp_path / "none.bw") == (LENGTHS, {})


def test_a_big_endian_file_with_no_compression(tmp_path):
    contigs = struct.pack(">IIIIQ8x?xH1sII", 0x78CA8C91, 1, 1, 8, 1, True, 1, b"a", 0, 50)
    section = struct.pack(">QIIIIIBxHIIf", 1, 0, 3, 8, 0, 0, 1, 1, 3, 8, 1.5)
    rows_at, index_at = 64 + len(contigs), 64 + len(contigs) + len(section)
    header = struct.pack(">IHHQQQ32x", 0x888FFC26, 4, 0, 64, rows_at, index_at)
    index = struct.pack(">IIQ4IQI4x", 0x2468ACE0, 256, 1, 0, 3, 0, 8, index_at, 1)
    leaf = struct.pack(">?xH4IQQ", True, 1, 0, 3, 0, 8, rows_at + 8, 36)
    (path := tmp_path / "x.bw").write_bytes(header + contigs + section + index + leaf + header[:4])
    assert bbi.fetch(str(path), "a", 2, 4).tolist() == [0, 1.5]
    assert read(path) == ({"a": 50}, {"a": [(3, 8, 1.5)]})


def test_a_file_that_is_cut_or_has_a_wrong_byte_gives_a_message_or_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(bigwig, "SECTION_ROWS", 2)
    write_bigwig(path := tmp_path / "x.bw", {"s7": 99}, [Runs("s7", *ROWS["s7"])])
    whole, refused = path.read_bytes(), 0
    for at in range(4, 700):
        for is_cut, data in enumerate([whole[:at] + bytes([whole[at] ^ 0x81]) + whole[at + 1 :], whole[:at]]):
            path.write_bytes(data)
            try:
                (rows,) = read(path)[1].values()
            except InputError:
                refused += is_cut
            else:
                assert rows == LISTED["s7"]
    assert refused > 300
