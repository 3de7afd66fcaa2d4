"""The parts of a page that its menu lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Link:
    """One item of a page's menu. It links to the HTML id `anchor`, and `below` holds its sub-items."""

    anchor: str
    title: str
    below: Sequence["Link"] = ()


@dataclass(frozen=True)
class Section:
    """A titled part of a report, whose body is a file of `templates/` filled with `values`.

    With `leads`, the section comes before the standings. The `subsections` follow the body. On a phone,
    subsections start folded, and so does a section with `is_long`.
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
        """The section's item in the menu, with a sub-item for each subsection."""
        return Link(self.anchor, self.title, [subsection.link for subsection in self.subsections])
