"""Recognising a report from release 0.3.0 or earlier, which left no record of the files it wrote.

These file names never change, since a current report lists its own files in a record.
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
    """The existing files that belong to an old report, in a folder that has no record.

    If the folder has a report's page, those are the page, its tables and its plots. If only one of the
    `unrecorded_subfolders` has a page, the old report was of several challenges, and had just the analysis
    tables in this folder. Otherwise the list is empty.
    """
    if _has_report(folder):
        plots = [file for file in folder.glob("plots/*") if _PLOT.fullmatch(file.name)]
        files = [*(folder / name for name in _PAGE_AND_TABLES), *plots]
    elif any(_has_report(subfolder) for subfolder in unrecorded_subfolders):
        files = [folder / name for name in _ANALYSIS_TABLES]
    else:
        files = []
    return [file for file in files if file.is_file()]
