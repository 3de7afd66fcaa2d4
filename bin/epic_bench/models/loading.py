"""Loads what a user names as a model: an ONNX file, a variable in a Python file, or k-mer models."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from epic_bench.errors import InputError, some_of
from epic_bench.models import kmer
from epic_bench.models.model import AnyModel, Ensemble, FileModel, Model
from epic_bench.models.scripts import run_script
from epic_bench.models.settings import checked_settings
from epic_bench.storage.streams import PathLike, as_path, checksum

# A model, the path of one, or a dict of those by challenge id.
ModelChoice = AnyModel | PathLike | Mapping[str, AnyModel | PathLike]


def split_name(named: str) -> tuple[Path, str]:
    """Returns (FILE.py, NAME) for `FILE.py:NAME`, and (path, "") for any other name."""
    file, _, variable = named.rpartition(":")
    if file.lower().endswith(".py"):
        return as_path(file), variable
    return as_path(named), ""


def is_network(named: str) -> bool:
    """Whether the name is that of an ONNX file or a Python file, and not of k-mer models."""
    path, _ = split_name(named)
    return path.suffix.lower() in (".onnx", ".py")


def resolve(
    model: ModelChoice,
    *,
    challenge_id: str = "",
    species: str = "",
    settings: Mapping[str, Any] | None = None,
    batch_size: int | None = None,
) -> AnyModel:
    """Returns a `Model`, or an `Ensemble` of `Model`s, with every file loaded.

    `challenge_id` chooses from a dict of models, and `species` among k-mer models. `settings` and
    `batch_size` replace the model's own, or those of each member.
    """
    stated = checked_settings(settings or {})
    model = load_script(model)
    while isinstance(model, Mapping):  # A dict may name a Python file, and that may hold a dict too.
        model = load_script(_for_challenge(model, challenge_id))
    if isinstance(model, str | os.PathLike):
        model = _load_file(as_path(model), species, stated)

    if isinstance(model, Model):
        return replace(model, **stated, batch_size=model.batch_size if batch_size is None else batch_size)
    if isinstance(model, Ensemble):
        name = stated.pop("name", model.name)
        members = [
            resolve(
                member, challenge_id=challenge_id, species=species, settings=stated, batch_size=batch_size
            )
            for member in model.members
        ]
        return Ensemble(map(_require_single_model, members), name=name)
    raise InputError(f"The model is a {type(model).__name__}. Describe it as an `api.Model` first.")


def loaded_members(ensemble: Ensemble) -> list[Model]:
    """Returns an ensemble's members, with those that are still paths loaded."""
    return [_require_single_model(resolve(member)) for member in ensemble.members]


def _require_single_model(member: AnyModel) -> Model:
    """Returns an ensemble's `member` unchanged, or raises an `InputError` if it is itself an ensemble."""
    if isinstance(member, Ensemble):
        raise InputError(f"{member.name} is an ensemble, so it cannot be a member of one. List its members.")
    return member


def _for_challenge(models: Mapping[str, AnyModel | PathLike], challenge_id: str) -> AnyModel | PathLike:
    """Returns the challenge's model, or raises an `InputError` that lists the dict's challenges."""
    if challenge_id not in models:
        known = some_of([str(key) for key in models]) or "none"
        wanted = f"none is for {challenge_id}" if challenge_id else "a single model is needed here"
        raise InputError(f"The models are for the challenges {known}, but {wanted}.")
    return models[challenge_id]


def load_script(model: ModelChoice) -> ModelChoice:
    """Runs the script of a `FILE.py:NAME`, and returns the model, ensemble or dict in its variable NAME.

    The scripts of an ensemble's members are run too. If some hold dicts, the result is a dict of ensembles,
    for the challenges that all those dicts have. Any other `model` is returned unchanged, but a path must
    exist. To resolve one choice for several challenges, call this first, so that each script runs only once.
    """
    loaded = _run_if_script(model)
    if not isinstance(loaded, Ensemble):
        return loaded
    members = [_run_if_script(member) for member in loaded.members]
    dicts = [member for member in members if isinstance(member, Mapping)]
    if not dicts:
        return _ensemble_for("", members, loaded.name)
    shared_ids = [challenge_id for challenge_id in dicts[0] if all(challenge_id in each for each in dicts)]
    if not shared_ids:
        raise InputError("The ensemble's members are dicts by challenge id, but no id is in all of them.")
    return {challenge_id: _ensemble_for(challenge_id, members, loaded.name) for challenge_id in shared_ids}


def _ensemble_for(challenge_id: str, members: list[ModelChoice], name: str) -> Ensemble:
    """Returns the ensemble of `members`, in which each dict is replaced by its model for the challenge."""
    chosen = [member[challenge_id] if isinstance(member, Mapping) else member for member in members]
    return Ensemble(
        [_require_single_model(each) if isinstance(each, AnyModel) else each for each in chosen], name=name
    )


def _run_if_script(model: ModelChoice) -> ModelChoice:
    """Returns what the variable of a `FILE.py:NAME` holds, or any other `model` as it is."""
    if not isinstance(model, str | os.PathLike):
        return model
    path, variable = _split_existing_name(os.fspath(model))
    if path.suffix.lower() != ".py":
        return model
    found = _script_variable(path, variable)
    if isinstance(found, Mapping):
        return {
            challenge_id: _with_script_origin(each, path, variable) for challenge_id, each in found.items()
        }
    return _with_script_origin(found, path, variable)


def _split_existing_name(named: str) -> tuple[Path, str]:
    """Returns the path and the variable in a model's name, or refuses a path that does not exist."""
    path, variable = split_name(named)
    if not path.exists():
        raise InputError(f"{path} does not exist. A model is an .onnx file, FILE.py:NAME, or k-mer models.")
    return path, variable


def _load_file(path: Path, species: str, stated: Mapping[str, Any]) -> FileModel:
    """Returns the model in an `.onnx` file, or for any other path the k-mer model of `species`.

    `stated` are the user's settings, which an ONNX file may need in order to load.
    """
    if path.suffix.lower() == ".onnx":
        from epic_bench.models.onnx_model import load_onnx

        return load_onnx(path, stated=stated)
    model = kmer.for_species(kmer.load_all([path]), species).as_model()
    sha256 = checksum(*kmer.files_at(path))
    return FileModel(**vars(model), sha256=sha256, weights_sha256=sha256)


def _holds_models(value: object) -> bool:
    """Whether a script's variable is a model, an ensemble, or a dict of those or of networks' paths."""
    if not isinstance(value, Mapping):
        return isinstance(value, AnyModel)
    return bool(value) and all(
        isinstance(each, AnyModel) or (isinstance(each, str | os.PathLike) and is_network(os.fspath(each)))
        for each in value.values()
    )


def _script_variable(path: Path, variable: str) -> ModelChoice:
    """Runs a Python file, and returns the model, ensemble or dict of models in its `variable`.

    If that variable holds none, the `InputError` lists the variables that do.
    """
    variables = run_script(path)
    models: dict[str, ModelChoice] = {name: each for name, each in variables.items() if _holds_models(each)}
    if variable not in models:
        has = ", ".join(f"{path}:{name}" for name in models) or "none"
        raise InputError(
            f"{path}:{variable} is no `api.Model`, `api.Ensemble` or dict of them. Name one as FILE.py:NAME; "
            f"that file has {has}."
        )
    return models[variable]


def _with_script_origin(model: AnyModel | PathLike, script: Path, variable: str) -> AnyModel | PathLike:
    """Returns a `Model` as a `FileModel` that records the script's checksum and the variable's name.

    An unnamed model is named after the script. In an `Ensemble`, each member that is a `Model` is treated so.
    A path is returned unchanged.
    """

    def as_file_model(member: Model) -> FileModel:
        name = script.stem if member.name == Model.name else member.name
        origin: dict[str, Any] = {"name": name, "sha256": checksum(script), "variable": variable}
        return FileModel(**(vars(member) | origin))

    if isinstance(model, Model):
        return as_file_model(model)
    if not isinstance(model, Ensemble):
        return model
    members = [as_file_model(member) if isinstance(member, Model) else member for member in model.members]
    return Ensemble(members, name=model.name)
