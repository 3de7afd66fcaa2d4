"""What `--model` names: an ONNX file, a `Model` in a Python file, or k-mer models."""

import hashlib
import runpy
import sys
from dataclasses import replace
from pathlib import Path

from epic_bench.challenge.folder import as_path
from epic_bench.errors import InputError
from epic_bench.models import kmer
from epic_bench.models.model import FileModel, Model


def split(named: str) -> tuple[Path, str]:
    file, _, variable = named.rpartition(":")
    return (as_path(file), variable) if file.endswith(".py") else (as_path(named), "")


def is_network(named: str) -> bool:
    return split(named)[0].suffix.lower() in (".onnx", ".py")


def digest(named: str) -> str:
    """Of the files that hold the model."""
    path, found = split(named)[0], hashlib.sha256()
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        with file.open("rb") as content:
            hashlib.file_digest(content, lambda: found)
    return found.hexdigest()


def load_model(named: str, species: str = "") -> FileModel:
    """`species` chooses among k-mer models."""
    path, variable = split(named)
    if not path.exists():
        raise InputError(f"{path} does not exist. A model is an .onnx file, FILE.py:NAME, or k-mer models.")
    if path.suffix.lower() == ".onnx":
        from epic_bench.models.onnx_model import load_onnx

        loaded = load_onnx(path)
        # A binned model whose metadata lacks bin_size looks like one with a short output, so this is shown.
        print(
            f"{loaded.name} is read as giving values for the central {loaded.output_length:,} of "
            f"{loaded.input_length:,} bases, with a bin_size of {loaded.bin_size}.",
            file=sys.stderr,
        )
        return loaded
    if path.suffix == ".py":
        model = _from_script(path, variable)
    else:
        model = kmer.for_species(kmer.load_all([path]), species).as_model()
    return FileModel(**vars(model), sha256=digest(named))


def _from_script(path: Path, variable: str) -> Model:
    # As if it were run as a script, it can import its neighbours.
    sys.path.insert(0, str(path.resolve().parent))
    models = {name: each for name, each in runpy.run_path(str(path)).items() if isinstance(each, Model)}
    if variable not in models:
        has = ", ".join(f"{path}:{name}" for name in models) or "none"
        raise InputError(
            f"{path}:{variable} is no `api.Model`. Name one as FILE.py:NAME; that file has {has}."
        )
    model = models[variable]
    return replace(model, name=path.stem) if model.name == Model.name else model
