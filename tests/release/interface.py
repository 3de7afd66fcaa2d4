"""The names that programs are written against. As a script, it prints them for the package on the path."""

import dataclasses
import inspect
import json

import click

from epic_bench import api
from epic_bench.cli import main


def arguments(function):
    """The name, kind and default of each, in order."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def members(kind):
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return sorted(name for name in {*fields, *vars(kind)} if not name.startswith("_"))


def flags(command, name=""):
    """For each command, whether each of its flags and arguments is required."""
    found = {name: {flag: each.required for each in command.params for flag in each.opts}}
    for word, inner in command.commands.items() if isinstance(command, click.Group) else ():
        found |= flags(inner, f"{name} {word}".strip())
    return found


def interface():
    offered = {name: getattr(api, name) for name in api.__all__}
    return {
        "functions": {name: arguments(each) for name, each in offered.items() if inspect.isfunction(each)},
        "classes": {name: members(each) for name, each in offered.items() if inspect.isclass(each)},
        "commands": flags(main),
    }


if __name__ == "__main__":
    print(json.dumps(interface()))
