"""What is written in more than one place agrees, and imports follow the table in docs/architecture.md."""

import json
import re
import runpy
from collections import Counter
from dataclasses import asdict

import pytest
from jsonschema import Draft202012Validator

from epic_bench import __version__
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.tasks.parameters import RULES as PARAMETERS
from places import PAGES, ROOT

PACKAGE = ROOT / "bin/epic_bench"
SHARED_MODULES = ("array_types", "errors", "progress")
DEFAULTS = {name: rule.get("default") for name, rule in PARAMETERS.items()}


def text(name):
    return (ROOT / name).read_text()


@pytest.mark.parametrize(
    "path", [*sorted(ROOT.glob("schemas/*.json")), ROOT / "nextflow_schema.json"], ids=lambda path: path.name
)
def test_a_schema_is_one(path):
    Draft202012Validator.check_schema(json.loads(path.read_bytes()))


def test_the_config_has_the_schemas_defaults():
    block = re.search(r"^params \{$(.*?)^\}", text("nextflow.config"), re.DOTALL | re.MULTILINE)[1]
    assigned = re.findall(r"(\w+) = (.*)", block)
    in_outdir = {name for name, value in assigned if "params.outdir" in value}
    assert {name: json.loads(value.replace("'", '"')) for name, value in assigned} | dict.fromkeys(
        in_outdir
    ) == DEFAULTS
    for name, value in assigned:
        if name in in_outdir:
            assert value.strip('"').replace("${params.outdir}", "<outdir>") in PARAMETERS[name]["description"]


def test_the_workflow_asks_a_predictor_as_the_command_does():
    settings = asdict(PredictionSettings())
    assert settings.items() <= DEFAULTS.items()


def test_the_workflow_does_not_know_a_challenges_layout():
    sources = "".join(file.read_text() for file in [ROOT / "main.nf", *ROOT.glob("*/*.nf")])
    assert "process SCORE" in sources
    assert not re.findall("for_participants|ground_truth|csRNA|genome", sources)


def test_one_version():
    files = [ROOT / "nextflow.config", ROOT / "CITATION.cff", *ROOT.glob("conf/*"), *PAGES]
    pattern = r"(?:\bversion = '|^version: |':|epic-bench[\w-]*:)(\d+\.\d+\.\d+)"
    assert {found for file in files for found in re.findall(pattern, file.read_text(), re.MULTILINE)} == {
        __version__
    }


def test_the_references_are_those_of_the_code():
    for page, made in runpy.run_path(str(ROOT / "scripts/make_references.py"))["references"]().items():
        assert page.read_text() == made, "Run `make references`."


def test_imports_follow_the_table():
    table = text("docs/architecture.md").split("| Part |")[1].split("\n\n")[0]
    rows = [re.findall(r"`(\w+)`", cell) for cell in re.findall(r"^\| (.*?) \|", table, re.MULTILINE)]
    allowed = {
        name: {n for below in rows[i + 1 :] for n in below} for i, row in enumerate(rows) for name in row
    }
    parts = {path.stem for path in PACKAGE.iterdir() if path.name[0] != "_" and path.suffix in ("", ".py")}
    assert parts == {*allowed, *SHARED_MODULES}
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        imported = set(
            re.findall(r"(?:from|import) epic_bench(?:\.| import )([a-z][a-z_]*)", file.read_text())
        )
        assert part == "__main__" or imported <= {part, *SHARED_MODULES, *allowed.get(part, ())}, file


def test_no_two_classes_share_a_name():
    sources = "".join(file.read_text() for file in PACKAGE.rglob("*.py"))
    names = Counter(re.findall(r"^class (\w+)", sources, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text())
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
