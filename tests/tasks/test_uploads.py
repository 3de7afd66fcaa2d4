import hashlib
import zipfile
from pathlib import Path

import pytest

from epic_bench.consolidation.history import History
from epic_bench.consolidation.season import Season
from epic_bench.consolidation.stored import StandingFile
from epic_bench.scoring.result import Result
from epic_bench.tasks.uploads import standing_places

KEPT_COPY = "/season/week1/report/submissions/ann/fly.txt.gz"


def recorded(text, path="/old/fly.txt", is_kept=False):
    return StandingFile(path, hashlib.sha256(text.encode()).hexdigest(), is_kept)


def history(**files):
    """A challenge with these standing files by participant. None stands for one that was not recorded."""
    participants = dict.fromkeys(files, Result({}))
    return History(participants=participants, files={name: file for name, file in files.items() if file})


def test_files_are_found_by_content_whatever_their_names():
    Path("fly.txt").write_text("superseded")
    Path("renamed").write_text("ann's")
    with zipfile.ZipFile("both.zip", "w") as archive:
        archive.writestr("bob/fly.txt", "bob's fly")
        archive.writestr("bob/worm.txt", "bob's worm")
    Path("cut.zip").write_bytes(Path("both.zip").read_bytes()[:60])
    fly = history(ann=recorded("ann's"), bob=recorded("bob's fly"), cy=recorded("lost"))
    worm = history(ann=None, bob=recorded("bob's worm"))
    uploads = {f"/new/{name}": Path(name) for name in ("fly.txt", "cut.zip", "renamed", "both.zip")}

    standing = standing_places(Season({"fly": fly, "worm": worm}), "/season/week2", uploads)
    assert standing["ann"]["fly"].places == ["/new/renamed"]
    assert standing["ann"]["worm"] is None
    assert standing["bob"]["fly"].places == ["/new/both.zip"]
    assert standing["bob"]["worm"].places == ["/new/both.zip"]
    assert standing["cy"]["fly"].places == ["/old/fly.txt"]


@pytest.mark.parametrize(
    ("outdir_now", "places"),
    [
        pytest.param("/season/week2", [KEPT_COPY], id="in place"),
        pytest.param(
            "/moved/week2", [KEPT_COPY, "/moved/week1/report/submissions/ann/fly.txt.gz"], id="moved"
        ),
    ],
)
def test_a_kept_copy_is_expected_to_move_with_the_outdir(outdir_now, places):
    fly = history(ann=recorded("ann's", KEPT_COPY, is_kept=True))
    standing = standing_places(Season({"fly": fly}, outdir="/season/week2"), outdir_now, {})
    assert standing["ann"]["fly"].places == places


def test_a_kept_copy_is_preferred_to_the_upload_which_is_not_taken_for_one():
    Path("fly.txt.gz").write_text("ann's")
    season = Season({"fly": history(ann=recorded("ann's", KEPT_COPY, is_kept=True))})
    upload = "/new/submissions/ann/fly.txt.gz"
    copy = "/new/week1/report/submissions/ann/fly.txt.gz"
    of_both = standing_places(season, "/week2", dict.fromkeys([upload, copy], Path("fly.txt.gz")))["ann"][
        "fly"
    ]
    assert (of_both.places, of_both.is_kept) == ([copy], True)
    of_upload = standing_places(season, "/week2", {upload: Path("fly.txt.gz")})["ann"]["fly"]
    assert (of_upload.places, of_upload.spare) == ([KEPT_COPY], upload)
