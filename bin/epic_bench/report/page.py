"""`report.html`: one file, which fetches nothing and can be read without its script."""

import base64
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from epic_bench.formats.streams import replacing
from epic_bench.leaderboard.board import BAR
from epic_bench.oeb.names import slug
from epic_bench.report import diagnosis, text
from epic_bench.report.figures import Figures
from epic_bench.report.pens import GREY, Pens
from epic_bench.report.picker import Picker
from epic_bench.report.run import Run
from epic_bench.scoring.result import METRICS, RANKING_METRICS

_TEMPLATES = Path(__file__).with_name("templates")


def write_page(
    path: Path, run: Run, pens: Pens, figures: Mapping[str, Figures], provenance: dict[str, Any]
) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    decimals = {board.challenge: text.column_decimals(board) for board in run.boards}
    templates.globals.update(
        BAR=BAR,
        DASH=text.DASH,
        GREY=GREY,
        METRICS=METRICS,
        RANKING_METRICS=RANKING_METRICS,
        diagnosis=diagnosis,
        run=run,
        pens=pens,
        figures=figures,
        decimals=decimals,
        picker=Picker(run, decimals),
        warned={entry.name: warnings for entry in run.entries if (warnings := run.warnings(entry))},
    )
    templates.filters.update(
        name=text.escaped,
        sentence=text.sentence,
        fixed=text.fixed,
        number=text.number,
        significant=text.significant,
        places=text.places,
        commas="{:,}".format,
        slug=slug,
        setting=_setting,
        embedded=lambda file: base64.b64encode(file.read_bytes()).decode(),
    )
    script = (_TEMPLATES / "report.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = templates.get_template("report.html").render(provenance=provenance, script=script, digest=digest)
    with replacing(path) as unfinished:
        unfinished.write_text(page, encoding="utf-8")


def _setting(value: Any) -> str:
    return text.sentence(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
