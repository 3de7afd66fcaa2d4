"""The task of OEB's third step."""

import json
from pathlib import Path
from typing import Any

from epic_bench.consolidation.consolidate import consolidate as rank_and_publish
from epic_bench.oeb.datasets import Naming
from epic_bench.tasks import handover


def consolidate(phase: str, entry_folders: bool, **names: Any) -> None:
    """Leaves `summary.txt` for the log, or `refusal.txt` and nothing else if no entry was scored."""
    verdicts = [handover.after_failures(verdict) for verdict in handover.read_verdicts()]
    if all(verdict.status != "ok" for verdict in verdicts):
        fates = (
            [f"{v.participant_id} was {'refused' if v.status == 'corrupted' else 'not scored'}:", *v.reasons]
            for v in verdicts
        )
        Path("refusal.txt").write_text("\n".join(map("\n  ".join, fates)), encoding="utf-8")
        return
    summary = rank_and_publish(
        verdicts,
        handover.read_scores(),
        naming=Naming(**names),
        phase=phase,
        assess_dir=Path("assess_dir"),
        outdir=Path("outdir"),
        otherdir=Path("otherdir"),
        export=Path("data_model_export.json"),
        entry_folders=entry_folders,
        run=json.loads(Path("run.json").read_bytes()),
    )
    Path("summary.txt").write_text(summary, encoding="utf-8")
