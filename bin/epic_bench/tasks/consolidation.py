"""The task of OEB's third step."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from epic_bench.consolidation.records import Score, Verdict
from epic_bench.errors import InputError
from epic_bench.oeb.datasets import Naming
from epic_bench.oeb.names import folder_names
from epic_bench.tasks import fates
from epic_bench.tasks.task import Outcome, Task, read, read_all


def _warnings(outcomes: list[Outcome]) -> list[str]:
    return sorted({warning for outcome in outcomes for warning in outcome.placed(outcome.warnings)})


class Consolidate(Task):
    """Ranks and reports, and leaves `summary.txt` for the log. `record` goes into provenance.json."""

    naming: Naming
    phase: str
    withdraw: list[str]
    predict_only: bool
    has_many: bool
    is_rescoring: bool
    otherdir: str
    record: dict[str, Any]
    notes: list[str]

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

    def run(self) -> None:
        outcomes, summary = read_all("outcomes", Outcome), Path("summary.txt")
        verdicts = [self._final(each, outcomes) for each in read(Path("verdicts.json"), list[Verdict])]
        notes = self.notes + _warnings([each for each in outcomes if not each.participant])
        if self.is_rescoring:
            fates.require_all(verdicts)
        if verdicts and all(verdict.status != "ok" for verdict in verdicts):
            raise InputError(fates.listed(verdicts, notes, "predicted" if self.predict_only else "scored"))
        if self.predict_only:
            summary.write_text(fates.listed(verdicts, notes, "predicted"), encoding="utf-8")
            return
        from epic_bench.consolidation.consolidate import consolidate
        from epic_bench.evaluation.analysis import Analysis

        folders = folder_names([verdict.participant_id for verdict in verdicts]) if self.has_many else {}
        analyses = [pair for each in read_all("analyses", dict[str, Analysis]) for pair in each.items()]
        text = consolidate(
            verdicts,
            [self._located(score, folders) for score in read_all("scores", Score)],
            naming=self.naming,
            phase=self.phase,
            assess_dir=Path("assess_dir") if Path("assess_dir").exists() else None,
            outdir=Path("outdir"),
            otherdir=Path("otherdir"),
            export=Path("data_model_export.json"),
            entry_folders=self.has_many,
            run=self.record,
            notes=notes,
            withdrawn=self.withdraw,
            analyses=dict(sorted(analyses)),
        )
        summary.write_text(text, encoding="utf-8")
