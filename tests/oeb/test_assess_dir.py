import json

import pytest

from epic_bench.errors import InputError
from epic_bench.oeb.assess_dir import read_assess_dir

METRICS = ("prauc", "spearman", "rocauc", "pearson")
HEADLINE = {"type": "2D-plot", "x_axis": "prauc", "y_axis": "spearman"}
ROW = {"participant_id": "a", "metric_x": 0.2, "metric_y": 0.4}
PARTICIPANT = {"_id": "X:a_P", "type": "participant"}


def plot(*rows, view=HEADLINE, key="challenge_ids", challenges=("fly",)):
    """An aggregation of these rows, which lists its challenges under `key`."""
    data = {"visualization": view, "challenge_participants": rows}
    return {"_id": "X", "type": "aggregation", key: challenges, "datalink": {"inline_data": data}}


def bar(metric, value, key="metric", value_key="metric_value"):
    """A bar plot of the participant `a`, with its metric under `key` and its value under `value_key`."""
    return plot({"participant_id": "a", value_key: value}, view={"type": "bar-plot", key: metric})


def read(folder, files):
    """Writes each file, whose content is bytes or a document, and reads the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return read_assess_dir(folder, METRICS)


LAYOUTS = {
    "object": {"fly.json": plot(ROW)},
    "array in a folder": {"fly/any name.JSON": [plot(ROW)]},
    "a file per plot": {"fly.json": bar("prauc", 0.2), "fly-2.json": bar("spearman", 0.4)},
    "bars with an x axis": {"f.json": [bar("prauc", 0.2, "x_axis", "metric_x"), bar("spearman", 0.4)]},
    "legacy": {"fly/a.json": {"toolname": "a", "x": 0.2, "y": 0.4, "cancer_type": "fly"}},
    "misspelt key": {"fly.json": plot(ROW, key="challenges_ids")},
    "database form": {"fly.json": plot({"tool_id": "a", "metric_x": 0.2, "metric_y": 0.4})},
    "swapped axes, in capitals": {
        "fly.json": plot(
            ROW | {"metric_x": 0.4, "metric_y": 0.2},
            view=HEADLINE | {"x_axis": "Spearman", "y_axis": "PRAUC"},
        )
    },
    "appended resubmission": {"fly.json": plot(ROW | {"metric_x": 0.1}, ROW)},
    "equal copies": {"fly.json": plot(ROW), "fly/fly_summary.json": plot(ROW)},
    "UTF-16": {"fly.json": json.dumps(plot(ROW)).encode("utf-16")},
    "among other files": {
        "fly/fly.json": plot(ROW),
        "Manifest.json": [{"id": "fly", "participants": ["a"], "timestamp": "today"}],
        "validation_result.json": PARTICIPANT,
        "assessment_results.json": [{"type": "assessment"}],
        "export.json": [PARTICIPANT, plot(ROW | {"metric_x": 0.9})],
        "report/provenance.json": {"format": "epic-bench-provenance"},
        "too/deep/file.json": b"?",
        "._fly.json": b"\0\5",
        "README.txt": b"?",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rows(tmp_path, layout):
    challenges = read(tmp_path, LAYOUTS[layout]).challenges
    assert list(challenges) == ["fly"]
    assert challenges["fly"].rows == {"a": {"prauc": (0.2, None), "spearman": (0.4, None)}}


def test_a_stub_and_a_template_define_plots_without_rows(tmp_path):
    template = plot(view={"type": "bar-plot", "metric": "prauc"}, challenges=[])
    found = read(tmp_path, {"fly.json": plot(), "template.json": [template]})
    assert found.challenges["fly"].rows == {}
    assert list(found.challenges["fly"].plots) == [("prauc", "spearman")]
    assert list(found.templates) == [("prauc",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(b"", "not JSON", id="empty"),
        pytest.param(json.dumps(plot(ROW)).encode()[:-9], "not JSON", id="cut short"),
        ({"scores": [1]}, "not an OpenEBench dataset"),
        ([plot(ROW), None], "not an OpenEBench dataset"),
        ({"type": "aggregation"}, "lacks its visualization"),
        (plot(ROW, view={"type": "2D-plot"}), "with its metrics named"),
        (plot(ROW | {"metric_x": float("nan")}), "NaN"),
        (plot(ROW | {"metric_x": "0,2"}), "metric_x must be a number"),
        (plot(ROW | {"metric_x": 20}), "metric_x must be a number from -1 to 1"),
        (plot(ROW | {"metric_y": True}), "metric_y must be a number"),
        (plot(ROW | {"stderr_x": -1}), "stderr_x must be a number from 0"),
        (plot(ROW | {"participant_id": 7}), "needs a participant_id"),
        (plot(ROW, challenges=[]), "challenge_ids"),
        (plot(ROW, challenges=["../up"]), "challenge_ids"),
        (plot(ROW, challenges=["overall"]), "challenge_ids"),
        (plot(ROW, challenges=["for_publication"]), "challenge_ids"),
    ],
)
def test_each_damaged_file_is_named_with_its_fault(tmp_path, content, message):
    with pytest.raises(InputError, match=f"fly/one.json: .*{message}.*\n  two.json: ") as caught:
        read(tmp_path, {"fly/one.json": content, "two.json": content})
    assert str(tmp_path) not in str(caught.value)


def test_conflicting_rows_name_both_files(tmp_path):
    with pytest.raises(InputError, match=r"b\.json: prauc of 'a' on fly is 0\.3, but 0\.2 in a\.json"):
        read(tmp_path, {"a.json": plot(ROW), "b.json": bar("prauc", 0.3)})


@pytest.mark.parametrize(
    ("folder", "plots"),
    [
        ("tcga/assess_dir", {"ACC": 1, "BRCA": 1}),
        ("tcga", {"ACC": 1, "BRCA": 1}),
        ("qfo/assess_dir", {"STD_Fungi": 2, "VGNC": 1}),
        ("vre-viewer-apa/outdir", {"Mayr_CD5B_R3.SRR6795684.3seq.hg38": 4}),
        ("eucanimage/outdir", {"ECI_UC7_Class": 11}),  # Two of its 13 are exact repeats.
    ],
)
def test_other_communities_folders_are_read_as_plots_of_other_metrics(shared, folder, plots):
    challenges = read_assess_dir(shared / "openebench/examples" / folder, METRICS).challenges
    assert {challenge: len(known.foreign) for challenge, known in challenges.items()} == plots
    assert not any(known.rows for known in challenges.values())
