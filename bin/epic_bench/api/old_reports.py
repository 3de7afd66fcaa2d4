"""The files of a report that a release up to 0.3.0 wrote. Those left no record of their files.

These names are history, and never change. A report of today records its own files.
"""

import re
from collections.abc import Iterable
from pathlib import Path

_ANALYSIS_TABLES = ("robustness.tsv", "similarity.tsv", "consensus.tsv")
_PAGE_AND_TABLES = (
    "report.html",
    "leaderboard.tsv",
    "breakdown.tsv",
    "summits.tsv",
    "profiles.tsv",
    "differences.tsv",
    "entries.tsv",
    "examples.tsv",
    *_ANALYSIS_TABLES,
)
_PLOT = re.compile(
    r".+_(squares|diagonals|clusters|curves|summits|resolution|sites|apart|locus_\d+|ranks|halves"
    r"|similarity_\w+)\.(svg|png)"
)
_TITLE = b"<title>EPIC Bench: "


def _has_report(folder: Path) -> bool:
    """Whether the folder has a page that EPIC Bench wrote."""
    page = folder / "report.html"
    return page.is_file() and _TITLE in page.read_bytes()


def files_of_old_report(folder: Path, unrecorded_subfolders: Iterable[Path]) -> list[Path]:
    """The files in a folder with no record that belong to an old report.

    A comparison of several challenges had their pages in subfolders, and only its analysis above them.
    """
    if _has_report(folder):
        plots = [file for file in folder.glob("plots/*") if _PLOT.fullmatch(file.name)]
        files = [*(folder / name for name in _PAGE_AND_TABLES), *plots]
    elif any(_has_report(subfolder) for subfolder in unrecorded_subfolders):
        files = [folder / name for name in _ANALYSIS_TABLES]
    else:
        files = []
    return [file for file in files if file.is_file()]
