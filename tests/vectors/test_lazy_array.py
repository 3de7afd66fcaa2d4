"""An array in a file gives what NumPy's own indexing gives, in every layout of two strands."""

import numpy as np
import pytest

from epic_bench.vectors import lazy_array
from epic_bench.vectors.lazy_array import in_memory
from epic_bench.vectors.numpy_files import open_npy, open_npz

STRANDS = np.arange(200, dtype=">f4").reshape(2, 100)
LAYOUTS = {
    "joined": STRANDS.ravel(),
    "one column": STRANDS.reshape(-1, 1),
    "rows": STRANDS,
    "rows in a batch": STRANDS[None],
    "rows in Fortran order": np.asfortranarray(STRANDS),
    "columns": np.ascontiguousarray(STRANDS.T),
    "columns in Fortran order": STRANDS.T,
}
INDICES = {
    "slice": slice(7, 60),
    "slice past the end": slice(90, 500),
    "scattered": np.array([3, 4, 50, 99, 0, 17, 16]),
    "none": np.array([], int),
}


@pytest.mark.parametrize("indices", INDICES.values(), ids=INDICES)
@pytest.mark.parametrize("values", LAYOUTS.values(), ids=LAYOUTS)
def test_each_strand_is_read_from_memory_npy_and_npz(tmp_path, monkeypatch, values, indices):
    monkeypatch.setattr(lazy_array, "STRETCH_VALUES", 16)
    np.save(tmp_path / "a.npy", values)
    np.savez_compressed(tmp_path / "a.npz", **{"ctg1/arrow.plus": values})
    with open_npz(tmp_path / "a.npz") as [(key, open_zipped)]:
        assert key == "ctg1/arrow.plus"
        for array in (in_memory(values), open_npy(tmp_path / "a.npy"), open_zipped()):
            assert array.shape == values.shape
            for strand in (0, 1):
                assert array.read(indices, strand).tolist() == STRANDS[strand][indices].tolist()
