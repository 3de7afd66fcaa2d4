"""The schemas in `schemas/` are published for other programs, so the tests hold every document to them."""

import json

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from places import ROOT

SCHEMAS = Registry().with_resources(
    (file.name, Resource.from_contents(json.loads(file.read_bytes()))) for file in ROOT.glob("schemas/*.json")
)


def check(document, schema):
    Draft202012Validator({"$ref": f"{schema}.json"}, registry=SCHEMAS).validate(document)


def read_json(path, schema):
    """The content of a JSON file, which must fit the schema."""
    document = json.loads(path.read_bytes())
    check(document, schema)
    return document
