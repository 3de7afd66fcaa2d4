"""The task of OEB's third step."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from epic_bench.consolidation.records import Score, Verdict
from epic_bench.oeb.datasets import Naming
from epic_bench.oeb.names import folder_names
from epic_bench.report.text import escaped
from epic_bench.tasks import handover

_ALL_OR_NONE = (
    "The standing files are ranked all together or not at all. Restore those above and repeat the command "
    "with -resume, or leave their participants out with --withdraw."
)


def _fates(verdicts: list[Verdict], notes: list[str], goal: str) -> str:
    """For a run that has no report."""
    words = {"ok": f"was {goal}.", "corrupted": "was refused:", "interrupted": f"was not {goal}:"}
    lines = []
    for verdict in verdicts:
        details = [*verdict.reasons, *(f"Warning: {warning}" for warning in verdict.all_warnings())]
        lines.append("\n  ".join([f"{escaped(verdict.participant_id)} {words[verdict.status]}", *details]))
    return "\n".join([*lines, *(f"Warning: {note}" for note in notes)])


def _located(scores: list[Score], submissions: Path, folders: dict[str, str]) -> list[Score]:
    """A model's standing file is the submission that it made, where the workflow publishes that."""
    return [
        score
        if score.path or score.is_baseline
        else replace(
            score, path=str(submissions / folders.get(score.participant_id, "") / f"{score.challenge}.txt.gz")
        )
        for score in scores
    ]


def consolidate(
    phase: str,
    entry_folders: bool,
    predict_only: bool,
    all_or_none: bool,
    withdraw: list[str],
    submissions: Path,
    **names: Any,
) -> None:
    """Leaves `summary.txt` for the log, or `refusal.txt` and nothing else if there is nothing to rank."""
    warnings = handover.read_warnings()
    verdicts = [
        replace(each, warnings=each.warnings + warnings[each.participant_id])
        for each in map(handover.after_failures, handover.read_verdicts())
    ]
    failed = [verdict for verdict in verdicts if verdict.status != "ok"]
    if failed and all_or_none:
        Path("refusal.txt").write_text(f"{_fates(failed, [], 'scored')}\n{_ALL_OR_NONE}", encoding="utf-8")
        return
    if (has_failed := 0 < len(failed) == len(verdicts)) or predict_only:
        text = _fates(verdicts, warnings[None], "predicted" if predict_only else "scored")
        Path("refusal.txt" if has_failed else "summary.txt").write_text(text, encoding="utf-8")
        return
    from epic_bench.consolidation.consolidate import consolidate as rank_and_publish

    folders = folder_names([verdict.participant_id for verdict in verdicts]) if entry_folders else {}
    summary = rank_and_publish(
        verdicts,
        _located(handover.read_scores(), submissions.absolute(), folders),
        naming=Naming(**names),
        phase=phase,
        assess_dir=Path("assess_dir") if Path("assess_dir").exists() else None,
        outdir=Path("outdir"),
        otherdir=Path("otherdir"),
        export=Path("data_model_export.json"),
        entry_folders=entry_folders,
        run=json.loads(Path("run.json").read_bytes()),
        notes=warnings[None],
        withdrawn=withdraw,
    )
    Path("summary.txt").write_text(summary, encoding="utf-8")
