"""Where a comparison's report goes. It takes the place of an earlier comparison's, and of nothing else."""

from collections.abc import Iterable
from pathlib import Path

from epic_bench.consolidation.records import PUBLIC_FOLDER
from epic_bench.errors import InputError

_ALWAYS = ("leaderboard", "breakdown", "summits", "profiles", "differences", "entries")
_SOMETIMES = ("examples", "robustness", "similarity", "consensus")
_OCCASIONAL_PLOTS = ("ranks", "halves", "similarity_*", "*_apart", "*_locus_[0-9]*")


def _has_report(folder: Path) -> bool:
    return (folder / "report.html").exists() and (folder / "leaderboard.tsv").exists()


def outdated_files(folder: Path, subfolders: Iterable[str] = ()) -> list[Path]:
    """Those of an earlier comparison that the next may not write again, and that would pass for its own.

    A comparison of several challenges has their reports in `subfolders`.
    """
    if folder.is_file():
        raise InputError(f"{folder} is a file. The report needs a folder, for its page, tables and plots.")
    if PUBLIC_FOLDER in folder.resolve().parts:
        raise InputError(f"{folder} is meant for the web, but the report shows the truth. Put it elsewhere.")
    if (folder / "provenance.json").exists():
        raise InputError(f"{folder} has a workflow run's report, which would be lost. Choose another folder.")
    if not any(_has_report(folder / name) for name in ("", *subfolders)):
        for name in ("report.html", *(f"{table}.tsv" for table in _ALWAYS + _SOMETIMES)):
            if (folder / name).exists():
                raise InputError(f"{folder / name} would be lost. Choose another folder for the report.")
        return []
    patterns = [f"{table}.tsv" for table in _SOMETIMES] + [f"plots/*_{end}.svg" for end in _OCCASIONAL_PLOTS]
    return sorted({file for pattern in patterns for file in folder.glob(pattern)})
