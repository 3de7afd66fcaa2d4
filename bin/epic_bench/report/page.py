"""`report.html`: one file, which fetches nothing and can be read without its script."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from epic_bench.leaderboard.board import BAR
from epic_bench.oeb.names import slug
from epic_bench.report import diagnosis, rendering, text
from epic_bench.report.figures import Pictures
from epic_bench.report.palette import GREY
from epic_bench.report.picker import PairPicker
from epic_bench.report.run import Run
from epic_bench.report.sections import Section
from epic_bench.scoring.result import METRICS, RANKING_METRICS
from epic_bench.storage.streams import write_text

_FOLDER = Path(__file__).with_name("templates")


def write_page(
    path: Path,
    run: Run,
    figures: Mapping[str, Pictures],
    provenance: dict[str, Any],
    template: str = "report.html",
    sections: Sequence[Section] = (),
) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    decimals = {board.challenge: text.column_decimals(board) for board in run.boards}
    templates.globals.update(BAR=BAR, GREY=GREY, METRICS=METRICS, RANKING_METRICS=RANKING_METRICS)
    templates.globals.update(DASH=text.DASH, diagnosis=diagnosis, run=run, figures=figures, decimals=decimals)
    templates.globals.update(picker=PairPicker(run, decimals))
    templates.filters.update({each.__name__: each for each in _FILTERS}, commas="{:,}".format)
    templates.filters.update(body=rendering._body_of)
    templates.globals.update(sections=sections)
    script = (_FOLDER / "report.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    provenance = provenance | {"fingerprints": run.fingerprints}
    page = templates.get_template(template).render(provenance=provenance, script=script, digest=digest)
    write_text(path, page)


def embedded(file: Path) -> str:
    return base64.b64encode(file.read_bytes()).decode()


def setting(value: Any) -> str:
    return text.sentence(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


_FILTERS = (
    text.escaped,
    text.sentence,
    text.fixed,
    text.number,
    text.significant,
    text.places,
    slug,
    embedded,
    setting,
)
