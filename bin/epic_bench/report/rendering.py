"""Filling the files of `templates/`. A page is one file that fetches nothing, and needs no script."""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from epic_bench.oeb.names import slug
from epic_bench.report import text
from epic_bench.report.sections import Section
from epic_bench.scoring.result import METRICS, RANKING_METRICS
from epic_bench.storage.outputs import write_text

_TEMPLATES = Path(__file__).with_name("templates")


def write_page(path: Path, template: str, **values: Any) -> None:
    """Fills the named template with the values, and writes the result atomically."""
    write_text(path, _environment().get_template(template).render(values))


@cache
def _environment() -> jinja2.Environment:
    """The Jinja environment, with the filters and constants that all templates may use. It escapes HTML."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (_TEMPLATES / "report.js").read_text(encoding="utf-8")
    environment.globals.update(
        DASH=text.DASH,
        METRICS=METRICS,
        RANKING_METRICS=RANKING_METRICS,
        SCRIPT=Markup(script),
        # The page's security policy lets only the script with this digest run.
        SCRIPT_DIGEST=_base64(hashlib.sha256(script.encode()).digest()),
    )
    environment.filters.update(
        body=_body_of,
        commas=text.commas,
        embedded=_file_in_base64,
        escaped=text.escaped,
        fixed=text.fixed,
        number=text.number,
        own_score=text.own_score,
        places=text.places,
        sentence=text.sentence,
        setting=_setting,
        share=text.share,
        slug=slug,
    )
    return environment


def _body_of(section: Section) -> Markup:
    """The HTML of a section's own template, which sees the section's values and no others."""
    return Markup(_environment().get_template(section.template).render(section.values))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _file_in_base64(file: Path) -> str:
    return _base64(file.read_bytes())


def _setting(value: Any) -> str:
    """A provenance value, such as a parameter, on one line: a string as it is, and anything else as JSON."""
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False)
    return text.sentence(value)
