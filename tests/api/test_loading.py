"""`api` loads each name when it is first used."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from epic_bench import api


def test_each_name_is_what_type_checkers_are_told():
    nodes = list(ast.walk(ast.parse(Path(api.__file__).read_text())))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and "epic_bench" in node.module]
    declared = {}
    for statement in imports:
        for alias in statement.names:
            declared[alias.asname or alias.name] = getattr(import_module(statement.module), alias.name)
    assert {name: getattr(api, name) for name in api.__all__} == declared
    assert set(api.__all__) <= set(dir(api))


def test_a_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'compar'"):
        _ = api.compar


def test_converting_and_validating_load_neither_models_nor_comparisons():
    code = "import sys; from epic_bench.api import convert, validate_all; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "epic_bench.export.conversion" in loaded
    assert "epic_bench.prediction.shards" not in loaded
    assert "epic_bench.evaluation.comparison" not in loaded
