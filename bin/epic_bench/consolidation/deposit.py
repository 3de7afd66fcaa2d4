"""`for_publication/`: the benchmark, as it can be deposited and later entered."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from epic_bench.consolidation.history import History
from epic_bench.consolidation.publication import write_outdir
from epic_bench.oeb.assess_dir import Aggregations
from epic_bench.oeb.datasets import Naming
from epic_bench.report.run import Run
from epic_bench.storage.streams import checksum, write_text

CHECKSUMS = "SHA256SUMS"


def write_deposit(folder: Path, naming: Naming, public: Run, histories: Mapping[str, History]) -> None:
    """Adds the results that the `public` report in the folder shows, and then every file's checksum."""
    shown = {}
    for board in public.boards:
        history = shown[board.challenge] = History(Aggregations(histories[board.challenge].aggregations.rows))
        for standing in board.standings:
            results = history.baselines if standing.is_baseline else history.participants
            results[standing.name] = replace(standing.result, warnings=[])
    write_outdir(folder, naming, shown)
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CHECKSUMS)
    sums = [f"{checksum(file)}  {file.relative_to(folder).as_posix()}\n" for file in files]
    write_text(folder / CHECKSUMS, "".join(sums))
