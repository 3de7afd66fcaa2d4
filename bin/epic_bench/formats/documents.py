"""JSON files, checked against the schemas in `schemas/` on the way in and out."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry, Resource

from epic_bench.errors import InputError
from epic_bench.formats.installation import WORKFLOW_DIR


@cache
def _schemas() -> Registry[Any]:
    files = (WORKFLOW_DIR / "schemas").glob("*.json")
    return Registry().with_resources(
        (file.name, Resource.from_contents(json.loads(file.read_bytes()))) for file in files
    )


def check(document: Any, schema: str, name: str | Path) -> None:
    """`schema` is a file's name without `.json`, or a full reference to a part of one."""
    reference = schema if "#" in schema else f"{schema}.json"
    validator = Draft202012Validator({"$ref": reference}, registry=_schemas())
    if fault := best_match(validator.iter_errors(document)):
        raise InputError(f"{name} does not fit schemas/{reference}: {fault.json_path}: {fault.message:.300}")


def write_json(path: Path, document: Any, schema: str) -> None:
    check(document, schema, path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path, schema: str) -> Any:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as fault:
        raise InputError(f"{path} is not JSON: {fault}") from fault
    check(document, schema, path)
    return document
