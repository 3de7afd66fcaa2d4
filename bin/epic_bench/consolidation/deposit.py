"""What anyone may see of a season: `for_publication/`, and what OpenEBench may hand to an entry's sender."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from epic_bench.consolidation.history import History
from epic_bench.consolidation.outdir import write_season
from epic_bench.consolidation.season import Season
from epic_bench.leaderboard.standings import can_rank
from epic_bench.oeb.assess_dir import Aggregations
from epic_bench.oeb.datasets import Naming
from epic_bench.storage.outputs import write_text
from epic_bench.storage.streams import checksum

CHECKSUMS = "SHA256SUMS"


def public_season(season: Season, phase: str, senders: Collection[str] = ()) -> Season:
    """A copy of the season with only the challenges of this `phase`, and only what is public of them.

    That is the results that have a rank, the baselines and the analysis. Warnings, standing files and ledger
    lines are kept only for the participants in `senders`. Public fields are copied one by one, so that a
    private field that is added later stays out.
    """
    histories = {}
    for challenge, history in season.histories.items():
        if history.is_of(phase):
            histories[challenge] = _public_history(history, phase, season.has_known_phase, senders)
    return Season(histories, late=season.late, runs=season.runs, last_settings=season.last_settings)


def _public_history(history: History, phase: str, known_only: bool, senders: Collection[str]) -> History:
    """A copy of one challenge's history with its public fields, and the private ones of the `senders`.

    With `known_only`, results without a fingerprint are left out, since they may be of the second half.
    """
    public = History(Aggregations(plots=history.aggregations.plots), analysis=history.analysis)
    for name, result in history.participants.items():
        if can_rank(result, known_only):
            public.participants[name] = result if name in senders else replace(result, warnings=[])
            public.aggregations.rows[name] = history.aggregations.rows[name]
    for name, result in history.baselines.items():
        public.baselines[name] = replace(result, warnings=[])
    public.new = [name for name in history.new if name in senders]
    public.files = {name: file for name, file in history.files.items() if name in senders}
    public.ledger = [
        line for line in history.ledger if line.participant_id in senders and line.may_show_in(phase)
    ]
    return public


def write_deposit(folder: Path, naming: Naming, season: Season, phase: str) -> None:
    """Writes the season's public results into `folder`, and then `SHA256SUMS` for every file there.

    The public report must be in the folder already, so that its files get checksums too.
    """
    public = public_season(season, phase)
    public.runs = 0
    public.histories = {
        challenge: history for challenge, history in public.histories.items() if history.names
    }
    for history in public.histories.values():
        # The deposit has our three plots, whatever others the organiser's `assess_dir` asked for.
        history.aggregations.plots = {}
    write_season(folder, naming, public)

    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CHECKSUMS)
    lines = [f"{checksum(file)}  {file.relative_to(folder).as_posix()}\n" for file in files]
    write_text(folder / CHECKSUMS, "".join(lines))
