"""The seasons of earlier releases go on whole. Only a release itself can remake its folder.

Each scored the entries `sharp` and `blurred` of `0.1.0/` on its challenge `lab`, in the leaderboard phase.
`0.3.0/deposit` has the results of that season's final, as its `for_publication` stored them.
"""

import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

import oracle
from epic_bench import api
from workflow.expected_season import ExpectedSeason
from workflow.in_process import StoppedError, play
from workflow.launching import load, rows

RELEASES = Path(__file__).parent
FIRST = RELEASES / "0.1.0"
REFERENCE = {"public_ref_dir": FIRST, "goldstandard_dir": FIRST}
DEPOSIT = RELEASES / "0.3.0/deposit"


def entry_file(name):
    return FIRST / "entries" / f"{name}.txt.gz"


def expected_season(*names, **state):
    """What a season of these entries should give."""
    standing = {(name, "lab"): oracle.read_vector(entry_file(name)) for name in names}
    return ExpectedSeason(FIRST, noise_threshold=0, standing=standing, **state)


def enter(name, outdir, assess_dir):
    """Runs the lone entry of this name, and returns the summary."""
    return play(outdir, input=entry_file(name), participant_id=name, assess_dir=assess_dir, **REFERENCE)


@pytest.fixture(autouse=True)
def work_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module", params=["0.1.0", "0.2.0", "0.3.0"])
def release(request):
    return RELEASES / request.param


@pytest.fixture(scope="module")
def carried_on(release, tmp_path_factory):
    """The outdir after `sharp` has entered its file again. `blurred`, and any baselines, are only read."""
    folder = tmp_path_factory.mktemp("carried_on")
    with chdir(folder):
        enter("sharp", folder / "outdir", release / "assess_dir")
    return folder / "outdir"


def holds(now, then):
    """Whether nothing of a document was lost or changed. Keys may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_an_assess_dir_opens_whole(release, carried_on):
    own_documents = [file for file in release.glob("assess_dir/lab/*.json") if file.name != "lab.json"]
    for file in own_documents:
        then = load(file)
        del then["version"]
        then.get("participants", {}).pop("sharp", None)
        assert holds(load(carried_on / "lab" / file.name), then), file.name


def test_a_new_score_pairs_with_the_stored_ones(release, carried_on):
    then = load(release / "assess_dir/lab/replicates.json")["participants"]["sharp"]
    now = load(carried_on / "lab/replicates.json")["participants"]["sharp"]
    assert now["fingerprint"] == then["fingerprint"]
    assert now["replicates"] == oracle.close_to(then["replicates"])


def test_every_table_starts_with_the_same_columns(release, carried_on):
    for file in release.glob("report/*.tsv"):
        then = list(rows(file)[0])
        now = list(rows(carried_on / "report" / file.name)[0])
        assert now[: len(then)] == then


def is_decimal(cell):
    return re.fullmatch(r"-?\d+\.\d+(e-\d+)?", cell) is not None


def identity(row):
    return tuple(row.get(column) for column in ("challenge", "participant_id", "by", "group"))


@pytest.mark.parametrize("name", ["leaderboard.tsv", "breakdown.tsv"])
def test_a_table_has_the_same_cells(release, carried_on, name):
    now = {identity(row): row for row in rows(carried_on / "report" / name)}
    for row in rows(release / "report" / name):
        for column, cell_then in row.items():
            cell_now = now[identity(row)][column]
            if is_decimal(cell_then):
                assert float(cell_now) == oracle.close_to(float(cell_then)), column
            else:
                assert cell_now == cell_then, column


def test_the_ledger_starts_with_the_files_that_were_recorded(release, carried_on):
    ledger = [
        (row["run"], row["participant_id"], row["standing"])
        for row in rows(carried_on / "report/submissions.tsv")
    ]
    if release == FIRST:
        assert ledger == [("1", "sharp", "yes")]
    else:
        assert ledger == [("1", "blurred", "yes"), ("1", "sharp", "no"), ("2", "sharp", "yes")]


def test_a_season_reaches_its_final_and_then_owns_its_files(release, carried_on, tmp_path):
    final = {"rescore": carried_on, "phase": "final", **REFERENCE}
    uploads = tmp_path / "uploads"
    uploads.mkdir()
    if release == FIRST:
        with pytest.raises(StoppedError, match=r"no file on record\. Enter the file again"):
            play(tmp_path / "never", **final)
        enter("blurred", tmp_path / "again", carried_on)
        final["rescore"] = tmp_path / "again"
    else:
        with pytest.raises(StoppedError, match=r"/uploads/blurred\.txt\.gz has gone"):
            play(tmp_path / "never", **final)
        shutil.copy(entry_file("blurred"), uploads / "renamed")
    play(tmp_path / "final", uploads=uploads, **final)

    has_baselines = release == FIRST
    expected_season("sharp", "blurred", phase="final", has_baselines=has_baselines).check(tmp_path / "final")
    shutil.rmtree(uploads)
    for name, file in load(tmp_path / "final/lab/standing-files.json")["participants"].items():
        assert Path(file["path"]).read_bytes() == entry_file(name).read_bytes()


def test_a_deposit_takes_a_late_entry(tmp_path):
    expected = expected_season("sharp", "blurred", "kmer", phase="final", late={"kmer"}, has_baselines=False)
    enter("kmer", tmp_path / "late", DEPOSIT)
    expected.check(tmp_path / "late")
    official = [row for row in rows(tmp_path / "late/report/leaderboard.tsv") if row.pop("late") == "no"]
    assert official == rows(DEPOSIT / "leaderboard.tsv")

    compared = api.compare({"kmer": entry_file("kmer")}, FIRST / "lab", against=DEPOSIT).leaderboard
    (own_rank,) = compared.query("challenge == 'lab' and participant_id == 'kmer'")["rank"]
    assert own_rank == expected.ranks(expected.scores("final"))["kmer", "lab"]
