"""Our bigWigs as three libraries read them, and theirs as we do. `bbi` is the UCSC browser's own code."""

import numpy as np
import pytest

from epic_bench.tracks.bigwig import Runs, write_bigwig
from tracks import test_bigwig as stored
from tracks.test_bigwig import big_endian_file, read

bbi = pytest.importorskip("bbi")
pybigtools = pytest.importorskip("pybigtools")
pybigwig = pytest.importorskip("pyBigWig")

# More contigs, and more sections, than one node of a tree holds.
LENGTHS = {"wide": 4_000_000, "chr2": 900_000, "none": 9} | {f"s{number}": 99 for number in range(300)}


def random_runs(rng, contig, count, widest):
    widths = rng.integers(1, widest + 1, count)
    spaces = rng.integers(widest + 1, size=count)
    ends = np.cumsum(widths + spaces)
    return Runs(contig, ends - widths, ends, rng.normal(1, 2, count).astype(np.float32))


def as_tuples(runs):
    return list(zip(runs.starts.tolist(), runs.ends.tolist(), runs.values.tolist(), strict=True))


RNG = np.random.default_rng(0)
RUNS = [
    random_runs(RNG, "chr2", count=300_000, widest=1),
    random_runs(RNG, "s299", count=1, widest=9),
    random_runs(RNG, "s7", count=3, widest=9),
    random_runs(RNG, "wide", count=900, widest=2000),
]
ROWS = {runs.contig: as_tuples(runs) for runs in RUNS}


def by_base(contig):
    """The value of each base, with NaN where there is no row."""
    values = np.full(LENGTHS[contig], np.nan)
    for start, end, value in ROWS.get(contig, ()):
        values[start:end] = value
    return values


def without_nan(values):
    return values[~np.isnan(values)]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """The path of our file of all the rows, which were handed over 5,000 at a time."""
    path = tmp_path_factory.mktemp("bigwig") / "ours.bw"
    batches = []
    for contig, starts, ends, values in RUNS:
        for first in range(0, len(values), 5000):
            some = slice(first, first + 5000)
            batches.append(Runs(contig, starts[some], ends[some], values[some]))
    write_bigwig(path, LENGTHS, batches)
    return str(path)


def test_every_library_reads_our_rows(ours):
    in_bigtools = pybigtools.open(ours)
    in_pybigwig = pybigwig.open(ours)
    assert in_bigtools.chroms() == in_pybigwig.chroms() == dict(bbi.chromsizes(ours)) == LENGTHS
    for contig in [*ROWS, "none"]:
        assert list(in_bigtools.records(contig)) == ROWS.get(contig, [])
        assert list(in_pybigwig.intervals(contig) or ()) == ROWS.get(contig, [])
        start = LENGTHS[contig] // 3
        end = LENGTHS[contig] // 2
        in_browser = bbi.fetch(ours, contig, start, end, missing=np.nan)
        np.testing.assert_array_equal(in_browser, by_base(contig)[start:end])


@pytest.mark.parametrize("contig", ROWS)
def test_each_zoom_level_sums_up_the_bases_that_it_covers(ours, contig):
    file = pybigtools.open(ours)
    assert file.zooms() == bbi.zooms(ours) == [64 * 4**level for level in range(len(file.zooms()))]
    assert len(file.zooms()) > 4
    values = by_base(contig)
    for bin_bases in file.zooms():
        covered = 0
        for start, end, summary in file.zoom_records(bin_bases, contig):
            inside = without_nan(values[start:end])
            expected = {
                "bases_covered": len(inside),
                "min_val": inside.min(),
                "max_val": inside.max(),
                "sum": inside.sum(),
                "sum_squares": inside @ inside,
            }
            assert {name: summary[name] for name in expected} == pytest.approx(expected, 1e-6)
            assert end - start < 3 * bin_bases or inside.min() == inside.max()
            covered += len(inside)
        assert covered == len(without_nan(values))


def test_a_browser_that_zooms_out_sees_the_peaks_and_the_totals(ours):
    peaks = np.nanmax(by_base("chr2")[: 2**18].reshape(32, -1), axis=1)
    np.testing.assert_array_equal(bbi.fetch(ours, "chr2", 0, 2**18, bins=32, summary="max"), peaks)
    values = without_nan(np.concatenate([by_base(contig) for contig in ROWS]))
    expected = {"basesCovered": len(values), "min": values.min(), "max": values.max(), "mean": values.mean()}
    assert {name: bbi.info(ours)["summary"][name] for name in expected} == pytest.approx(expected)


def test_we_read_what_bigtools_writes(tmp_path):
    lengths = {contig: LENGTHS[contig] for contig in ROWS}
    rows = ((contig, *row) for contig in ROWS for row in ROWS[contig])
    pybigtools.open(str(tmp_path / "x.bw"), "w").write(lengths, rows)
    assert read(tmp_path / "x.bw") == (lengths, ROWS)


def write_with_pybigwig(path):
    """Makes the stored file of this name."""
    with pybigwig.open(str(path), "w") as file:
        file.addHeader(list(stored.LENGTHS.items()), maxZooms=0)
        if path.name == "bedgraph.bw":
            for contig, rows in stored.ROWS[path.name].items():
                starts, ends, values = (list(column) for column in zip(*rows, strict=True))
                file.addEntries([contig] * len(rows), starts, ends=ends, values=values)
        if path.name == "steps.bw":
            file.addEntries("chr2", [10, 30], values=[1.0, -2.0], span=3)
            file.addEntries("s7", 7, values=[3.0, 4.0], span=2, step=5)


@pytest.mark.parametrize("name", stored.ROWS)
def test_we_read_what_the_installed_pybigwig_writes_as_we_do_the_stored_files(tmp_path, name):
    write_with_pybigwig(tmp_path / name)
    assert read(tmp_path / name) == (stored.LENGTHS, stored.ROWS[name])


def test_the_browser_reads_the_big_endian_file_as_we_do(tmp_path):
    (tmp_path / "x.bw").write_bytes(big_endian_file())
    assert bbi.fetch(str(tmp_path / "x.bw"), "a", 2, 4).tolist() == [0, 1.5]
