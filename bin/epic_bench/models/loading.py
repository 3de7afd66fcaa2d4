"""What `--model` names: an ONNX file, a `Model` in a Python file, or k-mer models."""

import runpy
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from epic_bench.errors import InputError
from epic_bench.models import kmer
from epic_bench.models.model import FileModel, Model, read_settings
from epic_bench.storage.streams import as_path, checksum


def split(named: str) -> tuple[Path, str]:
    file, _, variable = named.rpartition(":")
    return (as_path(file), variable) if file.endswith(".py") else (as_path(named), "")


def is_network(named: str) -> bool:
    return split(named)[0].suffix.lower() in (".onnx", ".py")


def load_model(named: str, species: str = "", stated: Mapping[str, Any] | None = None) -> FileModel:
    """`species` chooses among k-mer models. The `stated` settings replace the model's own."""
    path, variable = split(named)
    if not path.exists():
        raise InputError(f"{path} does not exist. A model is an .onnx file, FILE.py:NAME, or k-mer models.")
    if path.suffix.lower() == ".onnx":
        from epic_bench.models.onnx_model import load_onnx

        return load_onnx(path, stated=stated)
    if path.suffix == ".py":
        model = _from_script(path, variable)
    else:
        model = kmer.for_species(kmer.load_all([path]), species).as_model()
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    return FileModel(**vars(with_settings(model, stated)), sha256=checksum(*files))


def with_settings(model: Model, stated: Mapping[str, Any] | None) -> Model:
    settings, faults = read_settings(stated or {})
    if faults:
        raise InputError(" ".join(faults))
    return replace(model, **settings)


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
