"""Free-text names as parts of ids and paths."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection

RESERVED_IDS = (
    "for_publication",
    "inventory",
    "overall",
    "participants",
    "replicates",
    "report",
    "standing-files",
    "stats",
    "stored-analysis",
    "submission-ledger",
)
"""No challenge may have these ids.

The leaderboard and the outdir use some of them beside the challenges' ids. The others name stored files in a
challenge's folder, where its plots are `<id>.json`.
"""

VIEWER_NAME_LENGTH = 22
"""OpenEBench's viewer cuts names to this many characters."""

_MOST_KEPT_CHARACTERS = 40
_DIGEST_DIGITS = 16
# Up to 64 safe characters, which start with a letter or digit and do not end in a dot.
_PLAIN = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,62}[A-Za-z0-9_-])?")
_DIGESTED = re.compile(rf".*-[0-9a-f]{{{_DIGEST_DIGITS}}}", re.IGNORECASE)


def slug(name: str) -> str:
    """A form of the name that is safe in ids and paths.

    A name that matches `_PLAIN` is returned as it is, unless it ends like a digest. Any other name is cut to
    its letters and digits, followed by a digest of the whole name.
    """
    # A plain name that looks digested could pose as another name's slug.
    if _PLAIN.fullmatch(name) and not _DIGESTED.fullmatch(name):
        return name
    return _digested(name)


def folder_names(names: Collection[str]) -> dict[str, str]:
    """By name, its slug. Slugs that differ only in letter case get a digest, for case-insensitive disks."""
    uses = Counter(slug(name).lower() for name in names)
    folders = {}
    for name in names:
        is_unique = uses[slug(name).lower()] == 1
        folders[name] = slug(name) if is_unique else _digested(name)
    return folders


def merged_by_viewer(names: Collection[str]) -> list[str]:
    """The names that share their first 22 characters with another name, so that OpenEBench shows only one."""
    uses = Counter(name[:VIEWER_NAME_LENGTH] for name in names)
    return sorted(name for name in names if uses[name[:VIEWER_NAME_LENGTH]] > 1)


def _digested(name: str) -> str:
    """The name's first letters and digits and a digest of all of it, such as `Team_Two-0123456789abcdef`."""
    words = re.findall(r"[A-Za-z0-9]+", name)
    readable = "_".join(words)[:_MOST_KEPT_CHARACTERS] or "entry"
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
    return f"{readable}-{digest[:_DIGEST_DIGITS]}"
