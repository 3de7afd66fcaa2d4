"""The export against OEB's folder schema and validator, with names that need care."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft201909Validator, ValidationError

from consolidation.made_up import AWKWARD_NAMES, baselines, load, result, run, table
from epic_bench.consolidation.records import Score
from published_schemas import check


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The outdir of a run with every awkward name, and a result that has no rocauc."""
    folder = tmp_path_factory.mktemp("export") / "results"
    scores = [Score(name, "Ofas_2.0", result(0.2, 0.4)) for name in AWKWARD_NAMES]
    undefined_rocauc = result(1, 0, metrics={"prauc": 1, "spearman": 0, "pearson": 0})
    run(folder, [*scores, Score("007", "fly", undefined_rocauc), *baselines("Ofas_2.0")], entry_folders=True)
    return folder


@pytest.fixture(scope="module")
def oeb_schema(shared):
    return shared / "openebench/schemas/minimal_bdm_oeb_level2.2024-01.json"


def ext_json_validate(schema, export):
    """The exit status of OEB's own validator: 0 for a valid export, and 2 for an invalid one."""
    command = [Path(sys.executable).with_name("ext-json-validate"), "--guess-schema", schema, export]
    return subprocess.run(command, capture_output=True).returncode


def test_names_stay_apart_and_baselines_stay_out(results):
    export = load(results / "data_model_export.json")
    names = [dataset["participant_id"] for dataset in export if dataset.get("type") == "participant"]
    assert sorted(names) == sorted(AWKWARD_NAMES)
    assert "hexamer" not in json.dumps(export)
    assert len({folder.name.lower() for folder in (results / "participants").iterdir()}) == len(AWKWARD_NAMES)
    assert list(results.parent.iterdir()) == [results]
    cells = [row["participant_id"] for row in table(results) if row["challenge"] == "Ofas_2.0"]
    assert len(set(cells)) == len(AWKWARD_NAMES) + 3
    assert {"007", "dinucleotide", "baseline:dinucleotide", "'baseline:dinucleotide"} <= set(cells)
    assert len((results / "report/leaderboard.tsv").read_bytes().splitlines()) == 1 + len(table(results))


def test_every_file_for_oeb_has_oebs_shapes(results, oeb_schema):
    validator = Draft201909Validator(load(oeb_schema), format_checker=Draft201909Validator.FORMAT_CHECKER)
    export = load(results / "data_model_export.json")
    folder = results / "participants/007"
    documents = [export, load(folder / "data_model_export.json"), load(folder / "validation_result.json")]
    for file in (folder / "assessment_results.json", results / "Manifest.json", results / "fly/fly.json"):
        documents += load(file)
    assert [fault.message for document in documents for fault in validator.iter_errors(document)] == []
    with_participants_last = list(reversed(export))
    assert not validator.is_valid(with_participants_last)


@pytest.mark.parametrize("folder", [".", "participants/007"])
def test_exports_pass_oebs_validator(results, oeb_schema, folder):
    assert ext_json_validate(oeb_schema, results / folder / "data_model_export.json") == 0


def test_an_export_without_manifest_entries_fails_oebs_validator(results, oeb_schema, tmp_path):
    export = load(results / "participants/007/data_model_export.json")
    spoiled = [dataset for dataset in export if "_id" in dataset]
    (tmp_path / "spoiled.json").write_text(json.dumps(spoiled))
    assert ext_json_validate(oeb_schema, tmp_path / "spoiled.json") == 2


def first_point(plot):
    return plot["datalink"]["inline_data"]["challenge_participants"][0]


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda export: export.reverse(), id="participant last"),
        pytest.param(lambda export: export[0]["datalink"].update(validation_date="2026-01-01"), id="no time"),
        pytest.param(lambda export: export[1]["metrics"].update(value=None), id="null score"),
        pytest.param(lambda export: export[-1].update(_id="OEBC001:fly_agg"), id="id of a database record"),
        pytest.param(lambda export: first_point(export[-1]).update(quartile=1), id="unknown key"),
        pytest.param(lambda export: export.append({"id": "fly", "participants": []}), id="empty manifest"),
    ],
)
def test_our_own_schema_refuses_a_spoiled_export(results, spoil):
    export = load(results / "participants/007/data_model_export.json")
    spoil(export)
    with pytest.raises(ValidationError):
        check(export, "data_model_export")
