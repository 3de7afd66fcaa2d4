"""Whatever has gone from `assess_dir` stops the run, since the ranks would be wrong."""

import shutil

import pytest

from consolidation.made_up import baselines, edit, run, sent
from epic_bench.consolidation.season import read_season
from epic_bench.errors import InputError
from places import ROOT, TEST_DATA

NEEDED_FILES = [
    f"{challenge}/{name}"
    for challenge in ("fly", "worm")
    for name in (f"{challenge}.json", "replicates.json", "standing-files.json", "submission-ledger.json")
]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """An outdir whose run did not enter `worm`, so that OEB's manifest does not know of that challenge."""
    folder = tmp_path_factory.mktemp("earlier")
    run(folder / "1", [sent("a", "worm", "1"), *baselines("worm")])
    run(folder / "2", [sent("b", "fly", "2")], assess_dir=folder / "1")
    return folder / "2"


@pytest.fixture
def earlier(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "earlier")


def remove(folder, *names):
    for name in names:
        if (folder / name).is_dir():
            shutil.rmtree(folder / name)
        else:
            (folder / name).unlink()


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        pytest.param(
            ["worm"],
            "fly/inventory.json in assess_dir lists 'a', 'baseline:chance'.* on worm",
            id="a challenge that was not entered",
        ),
        pytest.param(["worm/replicates.json"], "lists 'baseline:chance'.* on worm", id="the baselines"),
        pytest.param(["fly"], "Manifest.json in assess_dir lists 'b' on fly", id="the entered challenge"),
        pytest.param(
            ["fly/fly.json", "fly/inventory.json", "Manifest.json"],
            "fly/replicates.json in assess_dir lists 'b'",
            id="all but the replicates",
        ),
    ],
)
def test_a_loss_is_named(earlier, lost, words):
    remove(earlier, *lost)
    with pytest.raises(InputError, match=words):
        read_season(earlier)


@pytest.mark.parametrize("name", NEEDED_FILES)
def test_no_file_that_a_later_run_needs_can_go_unnoticed(earlier, name):
    remove(earlier, name)
    with pytest.raises(InputError, match="Give the outdir of the last finished run"):
        read_season(earlier)


def test_a_challenge_is_dropped_by_deleting_it_and_its_listings(earlier):
    remove(earlier, "worm", "fly/inventory.json", "season.json", "for_publication/Manifest.json")
    season = read_season(earlier)
    assert (season.challenges, season.runs) == (["fly"], 2)


def test_an_outdir_that_is_not_finished_is_refused(earlier, tmp_path):
    (earlier / ".epic-bench-unfinished").touch()
    only_claimed = tmp_path / "claimed"
    only_claimed.mkdir()
    (only_claimed / ".epic-bench-run").touch()
    for folder in (earlier, only_claimed):
        with pytest.raises(InputError, match="a run that has not finished"):
            read_season(folder)


@pytest.mark.parametrize("mark", ["toyFly/inventory.json", ".epic-bench-run"])
def test_an_earlier_releases_outdir_needs_its_replicates(tmp_path, mark):
    earlier = shutil.copytree(TEST_DATA / "assess_dir", tmp_path / "earlier")
    shutil.copy(ROOT / "tests/release/0.2.0/assess_dir/lab/inventory.json", earlier / mark)
    edit(earlier / mark, lambda inventory: inventory.update(challenges={"toyFly": ["noisy-net"]}))
    remove(earlier, "toyFly/replicates.json")
    with pytest.raises(InputError, match=f"lacks toyFly/replicates.json.* delete {mark} instead"):
        read_season(earlier)
    remove(earlier, mark)
    assert read_season(earlier).histories["toyFly"].fingerprint is None


@pytest.mark.parametrize("below", ["results", "2026/season/week1"])
def test_a_folder_above_an_outdir_is_refused(whole, tmp_path, below):
    shutil.copytree(whole, tmp_path / below)
    with pytest.raises(InputError, match=f"no results.* its subfolder {below}\\.$"):
        read_season(tmp_path)


def test_only_an_empty_folder_may_have_no_results(whole, tmp_path):
    with pytest.raises(InputError, match="has files, but no results"):
        read_season(whole / "report")
    (tmp_path / "fly").mkdir()
    (tmp_path / ".gitkeep").touch()
    (tmp_path / "README.md").touch()
    assert read_season(tmp_path).challenges == []
