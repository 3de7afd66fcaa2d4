"""Whatever has gone from `assess_dir` stops the run, since the ranks would be wrong."""

import shutil
from pathlib import Path

import pytest

from consolidation.made_up import DATE, baselines, result, run
from epic_bench.consolidation.admission import check_early
from epic_bench.consolidation.history import merge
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
        (["worm"], "fly/inventory.json in assess_dir lists 'a', 'baseline:chance'.* on worm"),
        (["worm/replicates.json"], "lists 'baseline:chance'.* on worm"),
        (["fly"], "Manifest.json in assess_dir lists 'b' on fly"),
        (
            ["fly/fly.json", "fly/inventory.json", "Manifest.json"],
            "fly/replicates.json in assess_dir lists 'b'",
        ),
    ],
)
def test_a_loss_is_named(whole, tmp_path, lost, words):
    earlier = shutil.copytree(whole, tmp_path / "earlier")
    for name in lost:
        (shutil.rmtree if (earlier / name).is_dir() else Path.unlink)(earlier / name)
    with pytest.raises(InputError, match=words):
        run(tmp_path / "out", [NEW], assess_dir=earlier)


@pytest.mark.parametrize("below", ["results", "2026/season/week1"])
def test_a_folder_above_an_outdir_is_refused(whole, tmp_path, below):
    shutil.copytree(whole, tmp_path / below)
    with pytest.raises(InputError, match=f"no results.* its subfolder {below}\\.$"):
        merge(tmp_path, [NEW])


def test_only_an_empty_folder_may_have_no_results(whole, tmp_path):
    with pytest.raises(InputError, match="has files, but no results"):
        merge(whole / "report", [NEW])
    (tmp_path / "fly").mkdir()
    for name in (".gitkeep", "README.md"):
        (tmp_path / name).touch()
    assert list(merge(tmp_path, [NEW])["fly"].participants) == ["new"]


def test_the_early_check_covers_baselines(whole):
    again = [Verdict("a", "ok", ["worm"], DATE)]
    check_early(whole, again, "final", 0, has_baselines=True)
    with pytest.raises(InputError, match="the baseline 'chance' with phase leaderboard"):
        check_early(whole, again, "final", 0, has_baselines=False)
