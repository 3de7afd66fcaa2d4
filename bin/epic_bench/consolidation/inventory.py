"""Who had results in an `outdir`, so that the next run can name whatever has gone from it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from epic_bench.formats.documents import check

FILE_NAME = "inventory.json"
_FORMAT = "epic-bench-inventory"


def inventory_document(names: Mapping[str, list[str]]) -> dict[str, Any]:
    return {"format": _FORMAT, "version": 1, "challenges": dict(names)}


def _listed(documents: Mapping[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """OEB's manifest has only the challenges of the run that wrote it, but every release writes one."""
    for file, document in documents.items():
        if isinstance(document, dict) and document.get("format") == _FORMAT:
            check(document, "inventory", f"{file} in assess_dir")
            yield from document["challenges"].items()
        for entry in document if isinstance(document, list) else ():
            match entry:
                case {"id": str(challenge), "participants": list(names)}:
                    yield challenge, names


def vanished(documents: Mapping[str, Any], found: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """By challenge, the names that the documents of `assess_dir` list but that were not `found` there."""
    gone: dict[str, set[str]] = defaultdict(set)
    for challenge, names in _listed(documents):
        gone[challenge] |= set(map(str, names)) - set(found.get(challenge, ()))
    return {challenge: sorted(names) for challenge, names in sorted(gone.items()) if names}
