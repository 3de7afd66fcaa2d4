"""The task of OEB's third step."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from epic_bench.consolidation.records import Verdict
from epic_bench.oeb.datasets import Naming
from epic_bench.report.text import escaped
from epic_bench.tasks import handover


def _fates(verdicts: list[Verdict], notes: list[str], goal: str) -> str:
    """For a run that has no report."""
    words = {"ok": f"was {goal}.", "corrupted": "was refused:", "interrupted": f"was not {goal}:"}
    lines = []
    for verdict in verdicts:
        details = [*verdict.reasons, *(f"Warning: {warning}" for warning in verdict.warnings)]
        lines.append("\n  ".join([f"{escaped(verdict.participant_id)} {words[verdict.status]}", *details]))
    return "\n".join([*lines, *(f"Warning: {note}" for note in notes)])


def consolidate(phase: str, entry_folders: bool, predict_only: bool, **names: Any) -> None:
    """Leaves `summary.txt` for the log, or `refusal.txt` and nothing else if no entry came through."""
    warnings = handover.read_warnings()
    verdicts = [
        replace(each, warnings=each.warnings + warnings[each.participant_id])
        for each in map(handover.after_failures, handover.read_verdicts())
    ]
    if (has_failed := all(verdict.status != "ok" for verdict in verdicts)) or predict_only:
        text = _fates(verdicts, warnings[None], "predicted" if predict_only else "scored")
        Path("refusal.txt" if has_failed else "summary.txt").write_text(text, encoding="utf-8")
        return
    from epic_bench.consolidation.consolidate import consolidate as rank_and_publish

    summary = rank_and_publish(
        verdicts,
        handover.read_scores(),
        naming=Naming(**names),
        phase=phase,
        assess_dir=Path("assess_dir") if Path("assess_dir").exists() else None,
        outdir=Path("outdir"),
        otherdir=Path("otherdir"),
        export=Path("data_model_export.json"),
        entry_folders=entry_folders,
        run=json.loads(Path("run.json").read_bytes()),
        notes=warnings[None],
    )
    Path("summary.txt").write_text(summary, encoding="utf-8")
