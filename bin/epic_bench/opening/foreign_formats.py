"""Well-known formats of saved scores that are not read here, each with advice on how to convert it.

Nothing is ever loaded from such a file. Several of the formats are pickles, which run code as they load.
"""

import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from epic_bench.errors import InputError
from epic_bench.storage.archives import zip_members
from epic_bench.storage.streams import open_bytes

_SAVE = "save the scores with `numpy.save`, or those by contig with `numpy.savez`"
_PYTORCH = f"a file of PyTorch. Load it with `torch.load`, take `tensor.float().cpu().numpy()`, and {_SAVE}"
_UNPACK = "Unpack it first. Text may also be gzipped"

_MAGIC_BYTES = 512  # Enough for a tar's magic, which lies furthest into the file, at byte 257.
# How each format starts, once any gzip is undone. The first that fits is taken.
_ADVICE_BY_MAGIC = {
    rb"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46": _PYTORCH,  # The form before version 1.6, which is a pickle.
    rb"\x80[\x02-\x05]": f"a pickle of Python. Load it with `pickle` or `joblib`, and {_SAVE}",
    rb"\x89HDF\r\n": f"an HDF5 file. Read it with `h5py`, and {_SAVE}",
    rb'.{4}\0\0\0\0\{\s*"': f"a safetensors file. Load it with `safetensors`, and {_SAVE}",
    rb"PAR1": f"a Parquet table. Read it with `pandas.read_parquet`, and {_SAVE}",
    rb"ARROW1|FEA1": f"an Arrow or Feather table. Read it with `pandas.read_feather`, and {_SAVE}",
    rb"MATLAB \d": f"a file of MATLAB. Load it with `scipy.io.loadmat` or `h5py`, and {_SAVE}",
    rb"RDX\d\n|X\n\0\0\0": "a file of R. Load it there, and write one score on each line with `writeLines`",
    rb"\x93NUMPY": "a gzipped .npy. Unpack it with `gunzip`, or save it with `numpy.savez_compressed`",
    rb"\xeb\xf2\x89\x87": "a bigBed. Convert it with `bigBedToBed`",
    rb"BZh\d1AY&SY": f"compressed with bzip2. {_UNPACK}",
    rb"\xfd7zXZ\0": f"compressed with xz. {_UNPACK}",
    rb"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_UNPACK}",
    rb".{257}ustar": "a tar archive. Unpack it, and give the folder or the file in it",
}
# The name of a member by which each kind of zip is known.
_ADVICE_BY_MEMBER = {
    "data.pkl": _PYTORCH,
    "workbook.xml": "an Excel workbook. Save the scores as text, with one on each line",
}
_ZARR_FILES = (".zarray", ".zgroup", "zarr.json")
_SPARSE_MATRIX_KEYS = {"format", "shape", "data"}


def refuse_foreign_file(path: Path, length: int) -> None:
    """Raises, with advice, if a file starts with the magic bytes of a format in `_ADVICE_BY_MAGIC`.

    `length` is the number of scores that the challenge needs, by which EPIC's own `.bin` is recognised.
    """
    if not path.is_file():  # A look into a pipe would take its first values away.
        return
    with open_bytes(path) as stream:
        start = stream.read(_MAGIC_BYTES)
    # EPIC's `.bin` starts with its length, whose bytes may be anything.
    if start.startswith(length.to_bytes(8, "little")):
        return
    for pattern, advice in _ADVICE_BY_MAGIC.items():
        if re.match(pattern, start, re.DOTALL):
            raise InputError(f"{path} is {advice}.")


def refuse_foreign_zip(path: Path, keys: Collection[str]) -> None:
    """Raises if a zip is a SciPy sparse matrix, or has members but no `.npy`, as PyTorch and Excel files do.

    `keys` are the names of the zip's `.npy` members.
    """
    if _SPARSE_MATRIX_KEYS.issubset(keys):
        raise InputError(f"{path} is a sparse matrix of SciPy. Make it dense with `toarray`, and {_SAVE}.")
    if keys:
        return
    with zip_members(path) as members:
        names = [PurePosixPath(member.name).name for member in members]
    for name, advice in _ADVICE_BY_MEMBER.items():
        if name in names:
            raise InputError(f"{path} is {advice}.")
    if names:
        raise InputError(
            f"{path} is a zip with no .npy in it. Unpack it, and give the folder or the file in it."
        )


def refuse_foreign_folder(folder: Path) -> None:
    """Raises if a folder is a Zarr store."""
    if any((folder / name).exists() for name in _ZARR_FILES):
        raise InputError(f"{folder} is a Zarr store. Read it with `zarr.open`, and {_SAVE}.")
