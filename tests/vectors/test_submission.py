"""Writing a submission."""

import gzip

import numpy as np

from epic_bench.vectors.submission import write_submission


def test_the_files_bytes_do_not_depend_on_the_pieces(tmp_path):
    levels = np.random.default_rng(0).integers(100_001, size=400_000)
    files = set()
    no_cuts = []
    cuts_at_a_blocks_edge = [0, 1, 131_072, 131_073]
    cuts_within_blocks = range(777, len(levels), 50_000)
    for cuts in (no_cuts, cuts_at_a_blocks_edge, cuts_within_blocks):
        write_submission(tmp_path / "entry.txt.gz", np.split(levels, cuts))
        files.add((tmp_path / "entry.txt.gz").read_bytes())
    (only,) = files
    assert gzip.decompress(only).decode().split("\n") == [*(f"{level / 1e5:.5f}" for level in levels), ""]
