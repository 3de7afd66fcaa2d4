"""Writes the manual's reference pages from the code.

docs/commands.md comes from the commands' help, docs/api.md from the docstrings of `api.__all__`, and the
tables of docs/parameters.md from nextflow_schema.json. Each page is made as a series of Markdown blocks.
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
    "Ensemble": (),
    "Model": (),
    "Quality": (),
    "Result": (),
    "Template": ("length", "strand_length", "offsets", "rows"),
}


def prose(text: str) -> str:
    """The text as one line of Markdown, in which only the backticks have a meaning."""
    one_line = " ".join(text.split())
    parts = []
    for part in re.split(r"(`.*?`)", one_line):
        is_code = part.startswith("`")
        parts.append(part if is_code else re.sub(r"<(?=\w)|\*", r"\\\g<0>", part))
    return "".join(parts)


def fenced(language: str, code: str) -> str:
    return f"```{language}\n{textwrap.dedent(code)}\n```"


def table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    """A Markdown table. No cell may hold a bar, since GitHub and MkDocs escape that differently in code."""
    rule = ("---",) * len(headings)
    lines = []
    for cells in (headings, rule, *rows):
        if any("|" in cell for cell in cells):
            raise ValueError(f"Write this without a bar: {cells}")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def exported_name(kind: type) -> str:
    """The name that a class has in `api`, or its own if it is only returned from there."""
    names = [name for name in api.__all__ if getattr(api, name) is kind]
    return names[0] if names else kind.__name__


def link(name: str) -> str:
    """A link to a function, command or class on the same page."""
    # Anchors ignore letter case, which is all that tells `Blend` from `blend`.
    anchor = f"class-{name.lower()}" if name[0].isupper() else name
    return f"[`{name}`](#{anchor})"


def summary(docstring: str | None) -> str:
    """A docstring's first paragraph."""
    return prose((docstring or "").split("\n\n")[0])


def described_names(section: str) -> list[tuple[str, ...]]:
    """The rows of a docstring's `Args:` section: the names in code, and their meaning."""
    rows: list[tuple[str, ...]] = []
    # An entry goes on over the lines that are indented below it.
    for entry in re.split(r"\n(?=\S)", textwrap.dedent(section)):
        names, _, meaning = entry.partition(":")
        rows.append((re.sub(r"[\w*]+", r"`\g<0>`", names), prose(meaning)))
    return rows


def example(code: str) -> str:
    return fenced("pycon" if ">>>" in code else "py", code)


def docstring_blocks(docstring: str | None) -> Iterator[str]:
    """A docstring as Markdown. `Args:` becomes a table, and `Example:` or an indented paragraph code."""
    # A blank line within an indented section does not end it.
    for block in re.split(r"\n\n(?!\s)|(?<=\.)\n\n", inspect.cleandoc(docstring or "")):
        heading, _, body = block.partition("\n")
        if heading == "Args:":
            yield table(("Argument", "Meaning"), described_names(body))
        elif heading == "Attributes:":
            yield table(("Attribute", "Meaning"), described_names(body))
        elif heading in ("Example:", "Examples:"):
            yield example(body)
        elif block.startswith(" "):
            yield example(block)
        elif heading == "\b":  # click's mark for lines that stay as they are
            yield fenced("text", body)
        elif block:
            yield prose(block)


def shown_default(option: click.Option, context: click.Context) -> str:
    """What the table says of an option's default."""
    if option.required:
        return "required"
    default = option.get_help_extra(context).get("default", "")
    is_in_words = default.startswith("(")
    if is_in_words:
        return prose(default[1:-1])
    return f"`{default}`" if default else ""


def option_row(option: click.Option, context: click.Context) -> tuple[str, ...]:
    """An option's flags, default and meaning."""
    flags, _ = option.get_help_record(context) or ("", "")
    flags = flags.removesuffix(" RANGE")
    meaning = prose(option.help or "")
    choices = re.search(r"\[(.+\|.+)\]", flags)
    if choices:
        flags = flags.replace(choices[0], "CHOICE")
        *others, last = (f"`{choice}`" for choice in choices[1].split("|"))
        meaning += f" The choices are {', '.join(others)} and {last}."
    for variable in option.get_help_extra(context).get("envvars", ()):
        meaning += f" Also set by `{variable}`."
    return f"`{flags}`", shown_default(option, context), meaning.strip()


def commands_page() -> Iterator[str]:
    """The blocks of docs/commands.md: a list of the commands, then each one's help and options."""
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
    """A function's signature without annotations, which each version of Python and NumPy prints its way."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def call_block(name: str, function: Any) -> str:
    """The signature of something in `api`, as a block of code."""
    signature = call(f"api.{name}", function)
    return fenced("py", textwrap.fill(signature, WIDTH, subsequent_indent="    ", break_on_hyphens=False))


def returned_class(function: Any) -> type | None:
    """The class that a function returns, if it is one of this package."""
    returned = inspect.signature(function).return_annotation
    is_ours = inspect.isclass(returned) and returned.__module__.startswith("epic_bench")
    return returned if is_ours else None


def members(kind: type) -> Iterator[tuple[str, str]]:
    """Each field, property and method that users may rely on, with its summary, which a field lacks."""
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        for name in inspect.get_annotations(kind):
            if not name.startswith("_"):
                yield f"`{name}`", ""
    public = [name for name in vars(kind) if not name.startswith("_")]
    for name in SHOWN_MEMBERS.get(kind.__name__, public):
        member = inspect.getattr_static(kind, name)
        if isinstance(member, property | cached_property):
            yield f"`{name}`", summary(member.__doc__)
        elif inspect.isroutine(member):
            yield f"`{call(name, getattr(kind, name))}`", summary(member.__doc__)


def class_blocks(kind: type, documented: list[type]) -> Iterator[str]:
    """A class's section. It links to those of its bases that are `documented` on the page too."""
    docstring = vars(kind).get("__doc__") or ""
    is_made_by_users = "Args:" in docstring
    if is_made_by_users:
        yield call_block(exported_name(kind), kind)
    yield from docstring_blocks(docstring)

    bases = []
    for base in kind.__bases__:
        if base in documented:
            bases.append(link(base.__name__))
        elif issubclass(base, Exception):
            bases.append(f"`{base.__name__}`")
    if bases:
        yield f"It is a subclass of {' and '.join(bases)}."

    without_summary = [name for name, meaning in members(kind) if not meaning]
    if without_summary and not is_made_by_users:
        yield f"It has {', '.join(without_summary)}."
    with_summary: list[tuple[str, ...]] = [(name, meaning) for name, meaning in members(kind) if meaning]
    if with_summary:
        yield table(("Member", "Meaning"), with_summary)


def api_page() -> Iterator[str]:
    """The blocks of docs/api.md: a list of the functions, then each function and each class."""
    offered = {name: getattr(api, name) for name in api.__all__}
    functions = {name: each for name, each in offered.items() if not inspect.isclass(each)}
    returned = {name: returned_class(function) for name, function in functions.items()}
    offered_classes = {each for each in offered.values() if inspect.isclass(each)}
    returned_classes = {kind for kind in returned.values() if kind}
    classes = sorted(offered_classes | returned_classes, key=exported_name)

    yield "# Python API"
    yield NOTICE
    yield "Everything on this page comes with `from epic_bench import api`."
    yield from docstring_blocks(api.__doc__)
    rows = [(link(name), summary(function.__doc__)) for name, function in functions.items()]
    yield table(("Function", "What it does"), rows)
    yield f"The classes are {', '.join(link(exported_name(kind)) for kind in classes)}."

    yield "## Functions"
    for name, function in functions.items():
        yield f"### `{name}`"
        yield call_block(name, function)
        yield from docstring_blocks(function.__doc__)
        if returned[name]:
            yield f"Returns {link(returned[name].__name__)}."

    yield "## Classes"
    for kind in classes:
        yield f"### Class `{exported_name(kind)}`"
        yield from class_blocks(kind, classes)
        makers = [link(name) for name in functions if returned[name] is kind]
        if makers:
            yield f"It is returned by {' and '.join(makers)}."


def parameter_row(name: str, rule: dict[str, Any]) -> tuple[str, ...]:
    """A workflow parameter's name, default and meaning, from its rule in the schema."""
    default = ""
    if "default" in rule:
        unquoted = json.dumps(rule["default"]).replace('"', "")
        default = f"`{unquoted}`"
    return f"`{name}`", default, prose(rule["description"])


def parameters_page() -> Iterator[str]:
    """The page as it is, with the table after each group's heading renewed."""
    groups = json.loads((DOCS.parent / "nextflow_schema.json").read_bytes())["$defs"].values()
    rules_by_heading = {f"## {group['title']}": group["properties"] for group in groups}
    for block in (DOCS / "parameters.md").read_text(encoding="utf-8").strip().split("\n\n"):
        if not block.startswith("| Parameter |"):
            yield block
        if block in rules_by_heading:
            rows = [parameter_row(name, rule) for name, rule in rules_by_heading[block].items()]
            yield table(("Parameter", "Default", "Meaning"), rows)


def references() -> dict[Path, str]:
    """The text that each of the three pages should have."""
    pages = {"commands.md": commands_page(), "api.md": api_page(), "parameters.md": parameters_page()}
    return {DOCS / name: "\n\n".join(blocks) + "\n" for name, blocks in pages.items()}


if __name__ == "__main__":
    for path, text in references().items():
        path.write_text(text, encoding="utf-8")
