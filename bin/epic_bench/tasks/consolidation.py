"""The task of OpenEBench's third step, which joins a run's scores to the earlier results.

A *standing file* is the file behind a participant's earlier scores. A *lone* entry came without a CSV.
"""

from pathlib import Path
from typing import Any

from epic_bench.consolidation.records import Score, ScoredRun, SeasonSettings, Verdict
from epic_bench.consolidation.season import read_season
from epic_bench.evaluation.analysis import Analysis
from epic_bench.oeb.datasets import Naming
from epic_bench.scoring.result import Fingerprint
from epic_bench.tasks import fates
from epic_bench.tasks.task import Outcome, Task, read, read_all

EARLIER = Path("assess_dir")
SUMMARY = Path("summary.txt")


class Consolidate(Task, kw_only=True):
    """Joins the run to the earlier results in `assess_dir`, and writes `outdir`, `otherdir` and the export.

    It also reads `verdicts.json` and the folders `outcomes`, `scores`, `analyses` and `fingerprints`, and
    leaves `summary.txt` for the log.
    """

    naming: Naming
    settings: SeasonSettings
    withdraw: list[str]
    predict_only: bool
    is_batch: bool
    """Whether the entries come from a CSV or from `--rescore`."""
    record: dict[str, Any]
    """How the run was launched, for `provenance.json`."""
    notes: list[str]
    rescored: list[str]
    """The challenges on which `--rescore` has scored the standing files anew."""
    late_names: list[str]
    is_handed_back: bool
    """Whether every output goes to the entry's sender, as on OpenEBench."""
    outdir: str
    """Where the workflow publishes `outdir`."""
    standing: dict[str, dict[str, str | None]]
    """By participant and challenge, where each earlier standing file is now, or None if it has gone."""

    def run(self) -> Outcome:
        """Writes the results and the summary. The outcome says whether the run must end as a failure."""
        outcomes = read_all("outcomes", Outcome)
        first_verdicts = read(Path("verdicts.json"), list[Verdict])
        may_fall_alone = self.is_batch and not self.rescored
        verdicts = fates.final_verdicts(first_verdicts, outcomes, self.predict_only, may_fall_alone)
        notes = self.notes + fates.warnings_of([outcome for outcome in outcomes if not outcome.participant])
        if self.rescored:
            fates.require_all(verdicts)
        if self.predict_only:
            summary = fates.listed(verdicts, notes, "predicted")
        else:
            summary = self._consolidate(verdicts, notes)
        SUMMARY.write_text(summary, encoding="utf-8")
        # Refusing every entry fails the run only for a lone entry, or with `predict_only`. The run of a CSV
        # must succeed, since its outdir carries the season on.
        are_all_refused = bool(verdicts) and all(verdict.status != "ok" for verdict in verdicts)
        return Outcome(is_refused=are_all_refused and (self.predict_only or not self.is_batch))

    def _consolidate(self, verdicts: list[Verdict], notes: list[str]) -> str:
        """Writes all the results, and returns their summary."""
        # This loads matplotlib, which the tasks that only describe this one do not need.
        from epic_bench.consolidation.consolidate import Destination, consolidate

        season = read_season(EARLIER if EARLIER.exists() else None, self.withdraw)
        analyses = {}
        for by_challenge in read_all("analyses", dict[str, Analysis]):
            analyses.update(by_challenge)
        found_files = {
            (name, challenge): path
            for name, paths in self.standing.items()
            for challenge, path in paths.items()
        }
        run = ScoredRun(
            self.settings,
            verdicts,
            read_all("scores", Score),
            rescored=self.rescored,
            late_names=self.late_names,
            analyses=analyses,
            truths=read_all("fingerprints", dict[str, Fingerprint]),
            found_files=found_files,
            notes=notes,
            record=self.record,
        )
        destination = Destination(
            outdir=Path("outdir"),
            otherdir=Path("otherdir"),
            export=Path("data_model_export.json"),
            naming=self.naming,
            is_batch=self.is_batch,
            is_handed_back=self.is_handed_back,
            published_outdir=self.outdir,
        )
        return consolidate(season, run, destination)
