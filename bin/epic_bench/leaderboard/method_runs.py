"""Which entries are runs of which method.

A method is a way to train a model, and its runs are entries that were trained with different seeds.
"""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from epic_bench.errors import InputError, some_of


def _matching_entries(method: str, pattern: str, entry_names: Collection[str]) -> list[str]:
    """The entry names that a method's shell pattern matches. Raises if it is malformed or matches none."""
    if not (isinstance(method, str) and isinstance(pattern, str) and method and pattern):
        raise InputError(
            f"A method needs a name and one shell pattern, such as 'wide-*', not {method!r} and {pattern!r}."
        )
    matching = [name for name in entry_names if fnmatchcase(name, pattern)]
    if not matching:
        raise InputError(
            f"The pattern {pattern!r} of the method {method} matches no entry. It must match a whole name, "
            f"and the entries are named {some_of(entry_names)}."
        )
    return matching


def runs_by_method(
    patterns: Mapping[str, str], entry_names: Collection[str], other_names: Iterable[str] = ()
) -> dict[str, list[str]]:
    """The names of each method's runs, given each method's shell pattern.

    Entries that match no pattern are left out. Those entries, and the published entries in `other_names`,
    appear beside the methods under their own names, so it raises if a method has one of those names. It also
    raises if an entry matches two patterns.
    """
    if not isinstance(patterns, Mapping):
        raise InputError("The methods are a dict of shell patterns by name, such as {'wide': 'wide-*'}.")
    runs = {}
    method_of_entry: dict[str, str] = {}
    for method, pattern in patterns.items():
        runs[method] = _matching_entries(method, pattern, entry_names)
        for name in runs[method]:
            if name in method_of_entry:
                raise InputError(
                    f"{name} matches the patterns of both {method_of_entry[name]} and {method}, but an entry "
                    "is a run of one method. Narrow one of the patterns."
                )
            method_of_entry[name] = method

    lone_entries = [name for name in entry_names if name not in method_of_entry]
    for name in (*lone_entries, *other_names):
        if name in runs:
            raise InputError(
                f"{name} is the name of a method, and of an entry that is no run of it. Rename the method."
            )
    return runs
