"""`report.html`: one file with no scripts, which fetches nothing."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from epic_bench.leaderboard.board import BAR
from epic_bench.report import text
from epic_bench.report.curves import Curves
from epic_bench.report.run import Run
from epic_bench.scoring.result import METRICS, RANKING_METRICS, Group

_MOST_CONTIGS = 6


def write_page(path: Path, run: Run, scatters: Mapping[str, Path], provenance: dict[str, Any]) -> None:
    """`scatters` has the SVG file to show for each challenge with a ranked participant."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(BAR=BAR, METRICS=METRICS, RANKING_METRICS=RANKING_METRICS, Curves=Curves)
    templates.filters.update(
        name=text.escaped,
        sentence=text.sentence,
        number=text.number,
        places=text.places,
        main_groups=_main_groups,
        setting=_setting,
    )
    images = {challenge: base64.b64encode(file.read_bytes()).decode() for challenge, file in scatters.items()}
    page = templates.get_template("report.html").render(run=run, scatters=images, provenance=provenance)
    path.write_text(page, encoding="utf-8")


def _main_groups(groups: list[Group]) -> list[Group]:
    """Of the contigs, which can be hundreds, only those with the most positives."""
    contigs = sorted((group for group in groups if group.by == "contig"), key=lambda group: -group.positives)
    return [group for group in groups if group.by != "contig"] + contigs[:_MOST_CONTIGS]


def _setting(value: Any) -> str:
    return text.sentence(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
