"""The parts of a page that its menu lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Link:
    """One line of a page's menu. It leads to the element whose id is `anchor`, and has lines `below` it."""

    anchor: str
    title: str
    below: Sequence["Link"] = ()


@dataclass(frozen=True)
class Section:
    """A titled part of a report, whose body is a file of `templates/` filled with `values`.

    A section that `leads` comes before the standings. Its `subsections` follow its body. On a phone they
    start folded, and so does a section that `is_long`.
    """

    anchor: str
    title: str
    template: str
    values: Mapping[str, Any]
    leads: bool = False
    subsections: Sequence["Section"] = ()
    is_long: bool = False

    @property
    def link(self) -> Link:
        """Its line in the menu, with those of its subsections below."""
        return Link(self.anchor, self.title, [subsection.link for subsection in self.subsections])
