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
    in_config = {}
    for name, value in re.findall(r"(\w+) = (.*)", block):
        if "params.outdir" in value:
            # A schema's default cannot follow another parameter, so its description says it.
            assert value.strip('"').replace("${params.outdir}", "<outdir>") in PARAMETERS[name]["description"]
            in_config[name] = None
        else:
            in_config[name] = json.loads(value.replace("'", '"'))
    assert in_config == DEFAULTS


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


def parts_that_each_may_import():
    """By part of the package, the parts in the rows below its own in the architecture's table."""
    table = text("docs/architecture.md").split("| Part |")[1].split("\n\n")[0]
    first_cells = re.findall(r"^\| (.*?) \|", table, re.MULTILINE)
    allowed = {}
    for cell in reversed(first_cells):
        below = set(allowed)
        allowed |= dict.fromkeys(re.findall(r"`(\w+)`", cell), below)
    return allowed


def test_imports_follow_the_table():
    allowed = parts_that_each_may_import()
    parts = {path.stem for path in PACKAGE.iterdir() if path.name[0] != "_" and path.suffix in ("", ".py")}
    assert parts == {*allowed, *SHARED_MODULES}
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__main__.py"}:
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        imported = re.findall(r"(?:from|import) epic_bench(?:\.| import )([a-z][a-z_]*)", file.read_text())
        assert set(imported) <= {part, *SHARED_MODULES, *allowed.get(part, ())}, file


def test_no_two_classes_share_a_name():
    sources = "".join(file.read_text() for file in PACKAGE.rglob("*.py"))
    names = Counter(re.findall(r"^class (\w+)", sources, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text()):
        target, _, anchor = link.partition("#")
        path = page.parent / target if target else page
        assert path.exists(), link
        assert not anchor or anchor in anchors(path), link
