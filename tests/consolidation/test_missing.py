"""Whatever has gone from `assess_dir` is named in the summary and on the page."""

import shutil
from pathlib import Path

import pytest

from consolidation.made_up import DATE, baselines, result, run
from epic_bench.consolidation.admission import check_early
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.errors import InputError

NEW = Score("new", "fly", result(0.2, 0.2))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Its last run did not enter `worm`, so OEB's manifest does not know of that."""
    folder = tmp_path_factory.mktemp("earlier")
    run(folder / "1", [Score("a", "worm", result(0.5, 0.4)), *baselines("worm")])
    run(folder / "2", [Score("b", "fly", result(0.3, 0.3))], assess_dir=folder / "1")
    return folder / "2"


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        (["worm"], ["once had 'a', 'baseline:chance'", "on worm"]),
        (["fly"], ["once had 'b' on fly"]),
        (
            ["fly/fly.json", "fly/inventory.json", "Manifest.json", "worm/replicates.json"],
            ["once had 'b' on fly", "no replicates.json for 'a', so their phase is unknown"],
        ),
        (["fly", "worm", "Manifest.json", "data_model_export.json"], ["holds no earlier results"]),
    ],
)
def test_a_loss_is_named(whole, tmp_path, lost, words):
    earlier = shutil.copytree(whole, tmp_path / "earlier")
    for name in lost:
        (shutil.rmtree if (earlier / name).is_dir() else Path.unlink)(earlier / name)
    summary = run(tmp_path / "out", [NEW], assess_dir=earlier)
    page = (tmp_path / "out/report/report.html").read_text().replace("&#39;", "'")
    assert all(each in summary and each in page for each in words), summary


def test_the_folder_above_an_outdir_is_named_and_a_whole_one_is_not(whole, tmp_path):
    assert "assess_dir" not in run(tmp_path / "out", [NEW], assess_dir=whole)
    shutil.copytree(whole, tmp_path / "above/results")
    assert "give the outdir that holds it" in run(tmp_path / "again", [NEW], assess_dir=tmp_path / "above")


def test_the_early_check_covers_baselines(whole):
    again = [Verdict("a", "ok", ["worm"], DATE)]
    check_early(whole, again, "final", 0, has_baselines=True)
    with pytest.raises(InputError, match="the baseline 'chance' with phase leaderboard"):
        check_early(whole, again, "final", 0, has_baselines=False)
