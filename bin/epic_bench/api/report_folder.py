"""Where a comparison's report goes. It takes the place of an earlier comparison's, and of nothing else."""

import re
from collections.abc import Iterable
from pathlib import Path

from epic_bench.consolidation.records import PUBLIC_FOLDER
from epic_bench.errors import InputError

_ANALYSIS = ("robustness.tsv", "similarity.tsv", "consensus.tsv")
_FILES = (
    *("report.html", "leaderboard.tsv", "breakdown.tsv", "summits.tsv", "profiles.tsv", "differences.tsv"),
    *("entries.tsv", "examples.tsv", *_ANALYSIS),
)
_PLOT = re.compile(
    r".+_(squares|diagonals|clusters|curves|summits|resolution|sites|apart|locus_\d+|ranks|halves"
    r"|similarity_\w+)\.(svg|png)"
)


def _has_report(folder: Path) -> bool:
    return (folder / "report.html").exists() and (folder / "leaderboard.tsv").exists()


def outdated_files(folder: Path, subfolders: Iterable[str] = ()) -> list[Path]:
    """Those of an earlier comparison. Any that the next does not write again would pass for its own.

    A comparison of several challenges has their reports in `subfolders`.
    """
    if folder.is_file():
        raise InputError(f"{folder} is a file. The report needs a folder, for its page, tables and plots.")
    if PUBLIC_FOLDER in folder.resolve().parts:
        raise InputError(f"{folder} is meant for the web, but the report shows the truth. Put it elsewhere.")
    if (folder / "provenance.json").exists():
        raise InputError(f"{folder} has a workflow run's report, which would be lost. Choose another folder.")
    files = [folder / name for name in _FILES if (folder / name).exists()]
    if _has_report(folder):
        return files + [file for file in folder.glob("plots/*") if _PLOT.fullmatch(file.name)]
    ours = _ANALYSIS if any(_has_report(folder / name) for name in subfolders) else ()
    if others := [file for file in files if file.name not in ours]:
        raise InputError(f"{others[0]} would be lost. Choose another folder for the report.")
    return files
