"""JSON files are read within limits of size and depth."""

import json

import pytest

from epic_bench.errors import InputError
from epic_bench.storage import documents
from epic_bench.storage.documents import load_json


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "file").write_text(text)
        return load_json(tmp_path / "file", "it")

    return loaded


@pytest.mark.parametrize(("start", "end"), [("[", "]"), ('{"a":', "}")], ids=["lists", "objects"])
def test_nesting_past_the_limit_is_refused(load, start, end):
    deepest = start * 100 + "1" + end * 100
    assert load(deepest) == json.loads(deepest)
    for depth in (101, 100_000):
        with pytest.raises(InputError, match=r"^it is nested deeper than the limit of 100 "):
            load(start * depth + "1" + end * depth)


def test_too_many_items_or_bytes_are_refused(load, monkeypatch):
    with pytest.raises(InputError, match="more keys and values than the limit of 5,000,000"):
        load("[" + "{}," * 2_500_000 + "{}]")
    monkeypatch.setattr(documents, "MAX_BYTES", 10)
    assert load('"12345678"') == "12345678"
    with pytest.raises(InputError, match="larger than the limit"):
        load('"123456789"')


@pytest.mark.parametrize("text", ["", "[1,", "1" * 5000], ids=["empty", "cut short", "an endless number"])
def test_what_is_no_json_is_named(load, text):
    with pytest.raises(InputError, match=r"^it is not JSON"):
        load(text)
