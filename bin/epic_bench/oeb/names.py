"""Free-text names as parts of ids and paths."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection

# The leaderboard and outdir use these names beside the challenges' own.
RESERVED_IDS = ("for_publication", "overall", "participants", "replicates", "report", "stats")

_PLAIN = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,62}[A-Za-z0-9_-])?")
_DIGESTED = re.compile(r".*-[0-9a-f]{16}", re.IGNORECASE)
VIEWER_NAME_LENGTH = 22


def slug(name: str) -> str:
    """The name itself if it is plain; otherwise its letters and digits, then a digest of all of it."""
    # A plain name that looks digested could pose as another name's slug.
    return name if _PLAIN.fullmatch(name) and not _DIGESTED.fullmatch(name) else _digested(name)


def folder_names(names: Collection[str]) -> dict[str, str]:
    """Each name's slug, with a digest added where two would be one folder on a case-insensitive disk."""
    uses = Counter(slug(name).lower() for name in names)
    return {name: slug(name) if uses[slug(name).lower()] == 1 else _digested(name) for name in names}


def merged_by_viewer(names: Collection[str]) -> list[str]:
    """OEB's viewer cuts names short and shows only the first of those that are then equal."""
    uses = Counter(name[:VIEWER_NAME_LENGTH] for name in names)
    return sorted(name for name in names if uses[name[:VIEWER_NAME_LENGTH]] > 1)


def _digested(name: str) -> str:
    words = "_".join(re.findall(r"[A-Za-z0-9]+", name))[:40] or "entry"
    return f"{words}-{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:16]}"
