"""A well-known format that is not read is named, with the step that helps."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import tarfile
import zipfile

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse

from epic_bench import api
from opening.toy_scores import RAW, TOY, bare_challenge, converted
from saved import bin_bytes

SCORES = RAW.astype(np.float32)
TEXT = b"0.5\n" * 100
PYTORCH_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C


def written(write):
    """The bytes that a function writes to a file."""
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped(members):
    def write(file):
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def tarred():
    def write(file):
        with tarfile.open(fileobj=file, mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo("toyFly.txt"))

    return written(write)


def safetensors():
    tensor = {"dtype": "F32", "shape": [len(SCORES)], "data_offsets": [0, SCORES.nbytes]}
    header = json.dumps({"scores": tensor}).encode()
    return len(header).to_bytes(8, "little") + header + SCORES.tobytes()


def npy(array):
    return written(lambda file: np.save(file, array))


def sparse_matrix():
    return written(lambda file: scipy.sparse.save_npz(file, scipy.sparse.csr_matrix(np.eye(2))))


# By a file's name: its content, and its message.
FILES = {
    "scores.pt": (
        zipped({"scores/data.pkl": b"\x80\x02.", "scores/data/0": SCORES.tobytes()}),
        "PyTorch.*torch.load.*numpy.save",
    ),
    "old.pt": (pickle.dumps(PYTORCH_MAGIC_NUMBER, 2) + pickle.dumps(SCORES, 2), "PyTorch.*numpy.save"),
    "scores.pkl": (pickle.dumps(SCORES), "a pickle.*numpy.save"),
    "scores.pkl.gz": (gzip.compress(pickle.dumps(SCORES), 1), "a pickle.*numpy.save"),
    "pickle.npy": (pickle.dumps(SCORES), "a pickle.*numpy.save"),
    "pickle.npz": (pickle.dumps(SCORES), "a pickle.*numpy.save"),
    "pickle.bin": (pickle.dumps(SCORES), "a pickle.*numpy.save"),
    "scores.h5": (b"\x89HDF\r\n\x1a\n" + bytes(100), "HDF5.*h5py"),
    "scores.safetensors": (safetensors(), "safetensors.*numpy.save"),
    "scores.parquet": (b"PAR1\x15\x04" + bytes(100), "Parquet.*read_parquet"),
    "scores.feather": (b"ARROW1" + bytes(100), "Feather.*read_feather"),
    "scores.mat": (b"MATLAB 5.0 MAT-file" + bytes(200), "MATLAB.*loadmat"),
    "scores.rds": (gzip.compress(b"X\n\0\0\0\3" + bytes(100)), "a file of R.*writeLines"),
    "scores.xlsx": (zipped({"xl/workbook.xml": "<workbook/>"}), "Excel.*as text"),
    "scores.zip": (zipped({"toyFly.txt": TEXT}), "a zip with no .npy in it. Unpack it"),
    "scores.tar.gz": (tarred(), "a tar archive. Unpack it"),
    "scores.txt.bz2": (bz2.compress(TEXT), "bzip2. Unpack it"),
    "scores.txt.xz": (lzma.compress(TEXT, preset=0), "xz. Unpack it"),
    "scores.npy.gz": (gzip.compress(npy(SCORES), 1), "a gzipped .npy.*gunzip"),
    "sparse.npz": (sparse_matrix(), "sparse matrix.*toarray"),
    "dict.npy": (npy({"plus": [1]}), "Python objects.*numpy.savez"),
    "bfloat16.npy": (npy(SCORES.astype(ml_dtypes.bfloat16)), r"bfloat16.*astype\(numpy.float32\)"),
    "bfloat16.npz": (
        zipped({"chr3.npy": npy(SCORES.astype(ml_dtypes.bfloat16))}),
        r"chr3: .*bfloat16.*astype\(numpy.float32\)",
    ),
    "bfloat16.dat": (SCORES.astype(ml_dtypes.bfloat16).tobytes(), "bfloat16 must first be converted"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_foreign_file_is_named_with_the_step_that_helps(tmp_path, name):
    content, message = FILES[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(api.InputError, match=message):
        converted(tmp_path / name, tmp_path)


def test_bfloat16_in_memory_is_named_too(tmp_path):
    with pytest.raises(api.InputError, match=r"bfloat16.*astype\(numpy.float32\)"):
        converted(SCORES.astype(ml_dtypes.bfloat16), tmp_path, TOY)


def test_a_zarr_store_is_named(tmp_path):
    (tmp_path / "zarr.json").write_text("{}")
    with pytest.raises(api.InputError, match=r"Zarr.*numpy\.save"):
        converted(tmp_path, tmp_path)


def test_a_bin_whose_length_starts_as_a_pickle_does_is_read(tmp_path):
    length = int.from_bytes(b"\x80\x04", "little")
    challenge = bare_challenge(tmp_path, [("a", 0, length // 2)], {"a": length})
    (tmp_path / "scores.bin").write_bytes(bin_bytes(np.full(length, 0.5)))
    assert converted(tmp_path / "scores.bin", tmp_path, challenge).tolist() == [50_000] * length
