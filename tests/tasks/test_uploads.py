import hashlib
import zipfile
from pathlib import Path

from epic_bench.consolidation.stored import StandingFile
from epic_bench.tasks.uploads import relocate


def recorded(text):
    return StandingFile("/old/fly.txt", hashlib.sha256(text.encode()).hexdigest())


def test_files_are_found_by_content_whatever_their_names():
    Path("fly.txt").write_text("superseded")
    Path("renamed").write_text("ann's")
    with zipfile.ZipFile("both.zip", "w") as archive:
        for challenge in ("fly", "worm"):
            archive.writestr(f"bob/{challenge}.txt", f"bob's {challenge}")
    Path("cut.zip").write_bytes(Path("both.zip").read_bytes()[:60])
    standing = {
        "ann": {"fly": recorded("ann's"), "worm": None},
        "bob": {"fly": recorded("bob's fly"), "worm": recorded("bob's worm")},
        "cy": {"fly": recorded("lost")},
    }
    relocate(
        standing,
        {f"/new/{name}": Path(name) for name in ("fly.txt", "cut.zip", "renamed", "both.zip")},
        ["fly", "worm"],
    )
    assert {name: [file and file.path for file in files.values()] for name, files in standing.items()} == {
        "ann": ["/new/renamed", None],
        "bob": ["/new/both.zip", "/new/both.zip"],
        "cy": ["/old/fly.txt"],
    }
