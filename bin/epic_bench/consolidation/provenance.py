"""`provenance.json`: what a run's results were made from."""

import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from epic_bench import __version__
from epic_bench.consolidation.records import Score
from epic_bench.leaderboard.board import Board

_PACKAGES = ("numpy", "scikit-learn", "matplotlib", "jsonschema", "jinja2")


def provenance_document(run: dict[str, Any], boards: list[Board], scores: list[Score]) -> dict[str, Any]:
    return {
        "format": "epic-bench-provenance",
        "version": 1,
        "run": run,
        "software": {"epic-bench": __version__, "python": platform.python_version()}
        | {package: version(package) for package in _PACKAGES},
        "fingerprints": {board.challenge: asdict(board.fingerprint) for board in boards if board.fingerprint},
        "sources": [
            {
                "challenge": score.challenge,
                "participant_id": score.participant_id,
                "kind": "baseline" if score.is_baseline else "participant",
                "source": score.source,
            }
            for score in scores
        ],
    }
