"""bigWig on any Python: these tests need only the installed package and pytest.

The oracles are the files in `written_by_pybigwig/`, and a file that is put together here from the format's
description. `test_bigwig_libraries.py` makes the stored files anew, and checks more against three libraries.
"""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from epic_bench.errors import InputError
from epic_bench.tracks.bigwig import Runs, read_bigwig, write_bigwig, writing

STORED = Path(__file__).parent / "written_by_pybigwig"
LENGTHS = {"chr1": 4_000_000_000, "chr2": 900, "none": 9, "s7": 99}
# The rows of each stored file, as a start, an end and a value.
ROWS = {
    "bedgraph.bw": {
        "chr1": [(5, 9, 0.5), (3_000_000_000, 3_000_000_001, -7.25)],
        "s7": [(0, 1, 3.0), (1, 4, 0.0), (90, 99, 1024.0)],
    },
    "steps.bw": {
        "chr2": [(10, 13, 1.0), (30, 33, -2.0)],
        "s7": [(7, 9, 3.0), (12, 14, 4.0)],
    },
    "empty.bw": {},
}


def read(path):
    """The lengths that our reader finds in a file, and the rows on each contig."""
    lengths = {}
    rows = {}
    for batch in read_bigwig(path, lengths):
        records = batch.records[["start", "end", "value"]].tolist()
        for contig_number, record in zip(batch.row_contigs.tolist(), records, strict=True):
            rows.setdefault(batch.contigs[contig_number], []).append(record)
    return lengths, rows


def write(path, lengths, rows_by_contig):
    batches = []
    for contig, rows in rows_by_contig.items():
        starts, ends, values = (np.array(column) for column in zip(*rows, strict=True))
        batches.append(Runs(contig, starts, ends, values))
    write_bigwig(path, lengths, batches)
    return path


def big_endian_file():
    """A bigWig with no compression. Its contig a has 50 bases, and the value 1.5 from 3 up to 8."""
    contigs = struct.pack(">IIIIQ8x?xH1sII", 0x78CA8C91, 1, 1, 8, 1, True, 1, b"a", 0, 50)
    section = struct.pack(">QIIIIIBxHIIf", 1, 0, 3, 8, 0, 0, 1, 1, 3, 8, 1.5)
    rows_at = 64 + len(contigs)
    index_at = rows_at + len(section)
    header = struct.pack(">IHHQQQ32x", 0x888FFC26, 4, 0, 64, rows_at, index_at)
    index = struct.pack(">IIQ4IQI4x", 0x2468ACE0, 256, 1, 0, 3, 0, 8, index_at, 1)
    leaf = struct.pack(">?xH4IQQ", True, 1, 0, 3, 0, 8, rows_at + 8, 36)
    magic = header[:4]
    return header + contigs + section + index + leaf + magic


def sections_and_totals(path):
    """The inflated sections of a little-endian bigWig and its total summary, found without our reader."""
    content = path.read_bytes()
    rows_at, index_at, totals_at = struct.unpack_from("<16xQQ12xQ", content)
    compressed = content[rows_at + 8 : index_at]
    sections = []
    while compressed:
        inflater = zlib.decompressobj()
        sections.append(inflater.decompress(compressed))
        compressed = inflater.unused_data
    return sections, struct.unpack_from("<Q4d", content, totals_at)


@pytest.mark.parametrize("name", ROWS)
def test_we_read_what_pybigwig_wrote(name):
    assert read(STORED / name) == (LENGTHS, ROWS[name])


def test_we_write_the_sections_and_totals_that_pybigwig_wrote(tmp_path):
    ours = write(tmp_path / "ours.bw", LENGTHS, ROWS["bedgraph.bw"])
    assert sections_and_totals(ours) == sections_and_totals(STORED / "bedgraph.bw")
    assert read(ours) == (LENGTHS, ROWS["bedgraph.bw"])


def test_trees_of_several_levels_come_back(tmp_path):
    lengths = {f"s{number:03}": 99 for number in range(600)}
    rows = {contig: [(1, 5, number)] for number, contig in enumerate(lengths)}
    assert read(write(tmp_path / "x.bw", lengths, rows)) == (lengths, rows)


def test_a_big_endian_file_with_no_compression(tmp_path):
    (tmp_path / "x.bw").write_bytes(big_endian_file())
    assert read(tmp_path / "x.bw") == ({"a": 50}, {"a": [(3, 8, 1.5)]})


def rows_or_refusal(path, content):
    """The rows on the one contig of a file with this content, or None if it is refused."""
    path.write_bytes(content)
    try:
        _, rows_by_contig = read(path)
    except InputError:
        return None
    (rows,) = rows_by_contig.values()
    return rows


def test_a_file_that_is_cut_or_has_a_wrong_byte_gives_a_message_or_the_right_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SECTION_ROWS", 2)
    rows = ROWS["bedgraph.bw"]["s7"]
    path = write(tmp_path / "x.bw", {"s7": 99}, {"s7": rows})
    whole = path.read_bytes()
    cuts_refused = 0
    for offset in range(4, 700):
        changed = bytearray(whole)
        changed[offset] ^= 0x81
        assert rows_or_refusal(path, changed) in (rows, None)
        of_cut_file = rows_or_refusal(path, whole[:offset])
        assert of_cut_file in (rows, None)
        if of_cut_file is None:
            cuts_refused += 1
    assert cuts_refused > 300
