"""Runs a user's Python script, so that it imports the modules beside it and not an earlier script's."""

import runpy
import sys
from pathlib import Path
from typing import Any

# The folders of the files that this process has run.
_script_folders: set[Path] = set()


def _lies_in(folder: Path, name: str, module: object) -> bool:
    """Whether a module is the folder's file `name.py`, or a part of its package `name`."""
    file = getattr(module, "__file__", None)
    if not isinstance(file, str):
        return False
    return Path(file) == folder / f"{name}.py" or Path(file).is_relative_to(folder / name)


def _forget_namesakes(folder: Path) -> None:
    """Removes from `sys.modules` what earlier scripts imported from their folders under a name in `folder`.

    Python would otherwise hand `fold2/model.py` the `network.py` that `fold1/model.py` has imported. The
    earlier script keeps its references to the removed modules.
    """
    other_folders = _script_folders - {folder}
    own_names = {path.stem for path in folder.iterdir() if path.suffix == ".py" or path.is_dir()}
    package_of = {name: name.partition(".")[0] for name in sys.modules}
    namesakes = {
        package
        for name, package in package_of.items()
        if package in own_names
        and any(_lies_in(other, package, sys.modules[name]) for other in other_folders)
    }
    for name, package in package_of.items():
        if package in namesakes:
            del sys.modules[name]


def run_script(path: Path) -> dict[str, Any]:
    """Runs a Python file with its folder first on `sys.path`, and returns its global variables."""
    folder = path.resolve().parent
    _forget_namesakes(folder)
    _script_folders.add(folder)
    sys.path.insert(0, str(folder))
    return runpy.run_path(str(path))
