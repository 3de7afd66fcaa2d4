"""The task of OpenEBench's third step."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from epic_bench.consolidation.records import Score, ScoredRun, SeasonSettings, Verdict
from epic_bench.consolidation.season import read_season
from epic_bench.errors import InputError
from epic_bench.evaluation.analysis import Analysis
from epic_bench.oeb.datasets import Naming
from epic_bench.oeb.names import folder_names
from epic_bench.scoring.result import Fingerprint
from epic_bench.tasks import fates
from epic_bench.tasks.task import Outcome, Task, read, read_all

EARLIER = Path("assess_dir")
SUMMARY = Path("summary.txt")


def _warnings(outcomes: list[Outcome]) -> list[str]:
    """The tasks' warnings, each once and after its challenge's id."""
    return sorted({warning for outcome in outcomes for warning in outcome.placed(outcome.warnings)})


class Consolidate(Task):
    """Joins the run to the earlier results in `assess_dir`, and writes `outdir`, `otherdir` and the export.

    It also reads `verdicts.json` and the folders `outcomes`, `scores`, `analyses` and `fingerprints`, and
    leaves `summary.txt` for the log.
    """

    naming: Naming
    phase: str
    withdraw: list[str]
    predict_only: bool
    has_many: bool
    is_rescoring: bool
    otherdir: str
    record: dict[str, Any]
    """How the run was launched, for `provenance.json`."""
    notes: list[str]
    noise_threshold: float = 0
    baselines: bool = False
    rescored: list[str] = []  # noqa: RUF012 (msgspec copies it)
    """The challenges on which `--rescore` has scored the standing files anew."""
    late_names: list[str] = []  # noqa: RUF012 (msgspec copies it)
    is_handed_back: bool = False
    """Whether every output goes to the entry's sender, as on OpenEBench."""
    outdir: str | None = None
    """Where the workflow publishes `outdir`."""
    standing: dict[str, dict[str, str | None]] = {}  # noqa: RUF012 (msgspec copies it)
    """By participant and challenge, where each earlier standing file is now, or None if it has gone."""

    def _final(self, verdict: Verdict, outcomes: list[Outcome]) -> Verdict:
        """An entry that passed validation is still out if one of its later tasks failed."""
        last_steps = ("Check", "Gather") if self.predict_only else ("ScoreEntry",)
        outcomes = [each for each in outcomes if each.participant == verdict.participant_id]
        outcomes = [each for each in outcomes if each.challenge_id in verdict.challenges]
        done = [each.challenge_id for each in outcomes if each.step in last_steps and not each.is_model]
        return replace(fates.judged(verdict, outcomes, done), warnings=_warnings(outcomes))

    def _located(self, score: Score, folders: dict[str, str]) -> Score:
        """A model's standing file is the submission that it made, where the workflow publishes that."""
        folder = Path(self.otherdir, "submissions", folders.get(score.participant_id, ""))
        is_placed = score.path or score.is_baseline
        return score if is_placed else replace(score, path=str(folder / f"{score.challenge}.txt.gz"))

    def run(self) -> Outcome:
        outcomes = read_all("outcomes", Outcome)
        verdicts = [self._final(each, outcomes) for each in read(Path("verdicts.json"), list[Verdict])]
        notes = self.notes + _warnings([outcome for outcome in outcomes if not outcome.participant])
        if self.is_rescoring:
            fates.require_all(verdicts)
        are_all_refused = bool(verdicts) and all(verdict.status != "ok" for verdict in verdicts)
        if are_all_refused and (self.predict_only or not self.has_many):
            raise InputError(fates.listed(verdicts, notes, "predicted" if self.predict_only else "scored"))
        if self.predict_only:
            summary = fates.listed(verdicts, notes, "predicted")
        else:
            summary = self._consolidate(verdicts, notes)
        SUMMARY.write_text(summary, encoding="utf-8")
        # A week of many entries is a week even if all were refused. A lone entry's run fails with it.
        return Outcome(is_refused=are_all_refused and (self.predict_only or not self.has_many))

    def _consolidate(self, verdicts: list[Verdict], notes: list[str]) -> str:
        """Writes all the results, and returns their summary."""
        # This loads matplotlib, which the tasks that only describe this one do not need.
        from epic_bench.consolidation.consolidate import Destination, consolidate

        season = read_season(EARLIER if EARLIER.exists() else None, self.withdraw)
        phase = self.phase
        if not verdicts:
            phase = season.settings(
                None if phase == "leaderboard" else phase, None, None, is_scoring=False
            ).phase
        folders = folder_names([verdict.participant_id for verdict in verdicts]) if self.has_many else {}
        analyses = {}
        for by_challenge in read_all("analyses", dict[str, Analysis]):
            analyses.update(by_challenge)
        found_files = {
            (name, challenge): path
            for name, paths in self.standing.items()
            for challenge, path in paths.items()
        }
        run = ScoredRun(
            SeasonSettings(phase, self.noise_threshold, self.baselines),
            verdicts,
            [self._located(score, folders) for score in read_all("scores", Score)],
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
            has_many=self.has_many,
            is_handed_back=self.is_handed_back,
            published_outdir=self.outdir,
        )
        return consolidate(season, run, destination)
