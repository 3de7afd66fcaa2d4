"""Writes docs/commands.md from the commands' help, docs/api.md from the docstrings of `api.__all__`, and the
tables of docs/parameters.md from nextflow_schema.json.
"""

import dataclasses
import inspect
import json
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from epic_bench import api
from epic_bench.cli import main

DOCS = Path(__file__).resolve().parents[1] / "docs"
NOTICE = "<!-- `make references` writes this page from the code, so edit the code and not the page. -->"
WIDTH = 100
# The other members of these classes serve the package itself.
SHOWN_MEMBERS = {
    "Model": (),
    "Quality": (),
    "Result": (),
    "Template": ("length", "strand_length", "offsets", "rows"),
}


def prose(text: str) -> str:
    """One line of Markdown, in which only the backticks have a meaning."""
    parts = re.split(r"(`.*?`)", " ".join(text.split()))
    return "".join(
        part if part.startswith("`") else re.sub(r"<(?=\w)|\*", r"\\\g<0>", part) for part in parts
    )


def fenced(language: str, code: str) -> str:
    return f"```{language}\n{textwrap.dedent(code)}\n```"


def table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [headings, ("---",) * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def exported(kind: type) -> str:
    return next((name for name in api.__all__ if getattr(api, name) is kind), kind.__name__)


def link(name: str) -> str:
    """Anchors ignore letter case, which is all that tells `Blend` from `blend`."""
    return f"[`{name}`](#{'class-' * name[0].isupper()}{name.lower()})"


def summary(docstring: str | None) -> str:
    return prose((docstring or "").split("\n\n")[0])


def docstring_blocks(docstring: str | None) -> Iterator[str]:
    """`Args:` becomes a table, and `Example:` or an indented paragraph becomes code."""
    # A blank line within an indented section does not end it.
    for block in re.split(r"\n\n(?!\s)|(?<=\.)\n\n", inspect.cleandoc(docstring or "")):
        heading, _, body = block.partition("\n")
        if heading in ("Args:", "Attributes:"):
            entries = (entry.partition(":") for entry in re.split(r"\n(?=\S)", textwrap.dedent(body)))
            rows = [(re.sub(r"[\w*]+", r"`\g<0>`", names), prose(meaning)) for names, _, meaning in entries]
            yield table(("Argument" if heading == "Args:" else "Attribute", "Meaning"), rows)
        elif heading in ("Example:", "Examples:") or block.startswith(" "):
            code = block if block.startswith(" ") else body
            yield fenced("pycon" if ">>>" in code else "py", code)
        elif heading == "\b":  # click's mark for lines that stay as they are
            yield fenced("text", body)
        elif block:
            yield prose(block)


def option_row(option: click.Option, context: click.Context) -> tuple[str, ...]:
    flags, _ = option.get_help_record(context) or ("", "")
    extra = option.get_help_extra(context)
    default = extra.get("default", "")
    default = default[1:-1] if default.startswith("(") else default and f"`{default}`"
    variables = "".join(f" Also set by `{name}`." for name in extra.get("envvars", ()))
    return (
        f"`{flags.removesuffix(' RANGE')}`",
        "required" if option.required else prose(default),
        prose(option.help or "") + variables,
    )


def commands_page() -> Iterator[str]:
    commands = {name: command for name, command in main.commands.items() if name != "step"}
    yield "# Commands"
    yield NOTICE
    yield (
        "This page lists the commands of `epic-bench`, with the options that `--help` shows for each. "
        "It leaves out `step`, which only the workflow calls. "
        "The workflow has [parameters](parameters.md) of its own."
    )
    rows = [(link(name), summary(command.help)) for name, command in commands.items()]
    yield table(("Command", "What it does"), rows)
    root = click.Context(main, info_name="epic-bench", **main.context_settings)
    for name, command in commands.items():
        context = click.Context(command, root, name, **command.context_settings)
        yield f"## `{name}`"
        yield fenced("text", " ".join([context.command_path, *command.collect_usage_pieces(context)]))
        yield from docstring_blocks(command.help)
        options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
        if options:
            yield table(("Option", "Default", "Meaning"), [option_row(each, context) for each in options])


def call(name: str, function: Any) -> str:
    """Without annotations, since each version of Python and NumPy prints them differently."""
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def call_block(name: str, function: Any) -> str:
    lines = textwrap.wrap(
        call(f"api.{name}", function), WIDTH, subsequent_indent="    ", break_on_hyphens=False
    )
    return fenced("py", "\n".join(lines))


def returned_class(function: Any) -> type | None:
    returned = inspect.signature(function).return_annotation
    return returned if inspect.isclass(returned) and returned.__module__.startswith("epic_bench") else None


def members(kind: type) -> Iterator[tuple[str, str]]:
    """Each with its summary, which is empty for a field."""
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        yield from ((f"`{name}`", "") for name in inspect.get_annotations(kind) if not name.startswith("_"))
    public = [name for name in vars(kind) if not name.startswith("_")]
    for name in SHOWN_MEMBERS.get(kind.__name__, public):
        member = inspect.getattr_static(kind, name)
        if isinstance(member, property | cached_property):
            yield f"`{name}`", summary(member.__doc__)
        elif inspect.isroutine(member):
            yield f"`{call(name, getattr(kind, name))}`", summary(member.__doc__)


def class_blocks(kind: type, documented: list[type]) -> Iterator[str]:
    docstring = vars(kind).get("__doc__") or ""
    is_made_by_users = "Args:" in docstring
    if is_made_by_users:
        yield call_block(exported(kind), kind)
    yield from docstring_blocks(docstring)
    bases = [base for base in kind.__bases__ if base in documented or issubclass(base, Exception)]
    if bases:
        names = (link(base.__name__) if base in documented else f"`{base.__name__}`" for base in bases)
        yield f"It is a subclass of {' and '.join(names)}."
    if not is_made_by_users and (bare := [name for name, meaning in members(kind) if not meaning]):
        yield f"It has {', '.join(bare)}."
    if rows := [(name, meaning) for name, meaning in members(kind) if meaning]:
        yield table(("Member", "Meaning"), rows)


def api_page() -> Iterator[str]:
    offered = {name: getattr(api, name) for name in api.__all__}
    functions = {name: each for name, each in offered.items() if not inspect.isclass(each)}
    returned = filter(None, map(returned_class, functions.values()))
    classes = sorted({*filter(inspect.isclass, offered.values()), *returned}, key=exported)
    yield "# Python API"
    yield NOTICE
    yield "Everything on this page comes with `from epic_bench import api`."
    yield from docstring_blocks(api.__doc__)
    rows = [(link(name), summary(function.__doc__)) for name, function in functions.items()]
    yield table(("Function", "What it does"), rows)
    yield f"The classes are {', '.join(link(exported(kind)) for kind in classes)}."
    yield "## Functions"
    for name, function in functions.items():
        yield f"### `{name}`"
        yield call_block(name, function)
        yield from docstring_blocks(function.__doc__)
        if kind := returned_class(function):
            yield f"Returns {link(kind.__name__)}."
    yield "## Classes"
    for kind in classes:
        yield f"### Class `{exported(kind)}`"
        yield from class_blocks(kind, classes)
        if makers := [link(name) for name, each in functions.items() if returned_class(each) is kind]:
            yield f"It is returned by {' and '.join(makers)}."


def parameters_page() -> Iterator[str]:
    """The page as it is, with the table after each group's heading renewed."""
    groups = json.loads((DOCS.parent / "nextflow_schema.json").read_bytes())["$defs"].values()
    tables = {
        f"## {group['title']}": [
            (
                f"`{name}`",
                f"`{json.dumps(rule['default'])}`".replace('"', "") if "default" in rule else "",
                prose(rule["description"]),
            )
            for name, rule in group["properties"].items()
        ]
        for group in groups
    }
    for block in (DOCS / "parameters.md").read_text(encoding="utf-8").strip().split("\n\n"):
        if not block.startswith("| Parameter |"):
            yield block
        if block in tables:
            yield table(("Parameter", "Default", "Meaning"), tables[block])


def references() -> dict[Path, str]:
    pages = {"commands.md": commands_page(), "api.md": api_page(), "parameters.md": parameters_page()}
    return {DOCS / name: "\n\n".join(blocks) + "\n" for name, blocks in pages.items()}


if __name__ == "__main__":
    for path, text in references().items():
        path.write_text(text, encoding="utf-8")
