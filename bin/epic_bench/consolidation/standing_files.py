"""`standing-files.json`: the file behind each participant's scores on a challenge, for scoring it again."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from epic_bench.errors import InputError
from epic_bench.formats.documents import check

FILE_NAME = "standing-files.json"
_FORMAT = "epic-bench-standing-files"


@dataclass(frozen=True)
class StandingFile:
    """If `path` is an archive, `sha256` is that of the challenge's member."""

    path: str
    sha256: str


def standing_files_document(challenge: str, files: Mapping[str, StandingFile]) -> dict[str, Any]:
    named = {name: asdict(files[name]) for name in sorted(files)}
    return {"format": _FORMAT, "version": 1, "challenge": challenge, "participants": named}


def read_standing_files(documents: Mapping[str, Any]) -> dict[str, dict[str, StandingFile]]:
    """Picks these records from the documents of `assess_dir`, and returns them by challenge and name."""
    found: dict[str, dict[str, StandingFile]] = {}
    for file, document in documents.items():
        if isinstance(document, dict) and document.get("format") == _FORMAT:
            check(document, "standing_files", f"{file} in assess_dir")
            files = {name: StandingFile(**stored) for name, stored in document["participants"].items()}
            if found.setdefault(document["challenge"], files) != files:
                raise InputError(
                    f"{file} in assess_dir is a second, different record of {document['challenge']}'s "
                    "standing files. Remove one."
                )
    return found
