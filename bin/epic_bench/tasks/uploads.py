"""Finding standing files that have moved, by their checksums."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from epic_bench.consolidation.stored import StandingFile
from epic_bench.errors import InputError
from epic_bench.storage.streams import checksum
from epic_bench.uploads.unpacking import find_vector

FilesByEntry = dict[str, dict[str, StandingFile | None]]
"""Each participant's files by challenge, with None where no file was recorded."""


def relocate(standing: FilesByEntry, uploads: Mapping[str, Path], challenges: Collection[str]) -> None:
    """Points each file that is among the `uploads` there. Those are staged files, by their paths outside.

    A season has many superseded uploads, so files of a recorded name are read first, and the others only
    while some are still missing.
    """
    recorded = [(c, file) for files in standing.values() for c, file in files.items() if file]
    wanted, names = {(c, file.sha256) for c, file in recorded}, {Path(file.path).name for _, file in recorded}
    found: dict[tuple[str, str], str] = {}
    for path in sorted(uploads, key=lambda path: Path(path).name not in names):
        digests: dict[Path, str] = {}
        for challenge in {challenge for challenge, _ in wanted - found.keys()}:
            # A broken upload, or one for other challenges, is just not the file.
            with TemporaryDirectory(dir=".") as scratch, suppress(InputError):
                vector = Path(scratch, "vector")
                find_vector(uploads[path], challenge, True, vector, others=challenges)
                if (real := vector.resolve()) not in digests:
                    digests[real] = checksum(real)
                found.setdefault((challenge, digests[real]), path)
    for files in standing.values():
        for challenge, file in files.items():
            if file:
                files[challenge] = replace(file, path=found.get((challenge, file.sha256), file.path))
