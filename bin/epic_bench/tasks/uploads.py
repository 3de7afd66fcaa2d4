"""Where a season's standing files may be now: where they were recorded, or among `--uploads`."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from epic_bench.consolidation.season import Season
from epic_bench.consolidation.stored import StandingFile
from epic_bench.errors import InputError
from epic_bench.storage.streams import checksum
from epic_bench.uploads.unpacking import find_vector

FileKey = tuple[str, str]
"""A challenge's id and a checksum, which together tell a standing file from any other."""


@dataclass(frozen=True)
class StandingPlaces:
    """The `places` at which to look for a standing file, the likeliest first.

    `is_kept` says whether it is a run's own copy. A task cannot see outside its folder, so the workflow does
    the looking: `found` is the first place that it could read, or None if the file has gone.
    """

    places: list[str]
    sha256: str
    is_kept: bool
    found: str | None = None


def standing_places(
    season: Season, earlier_path: str | Path, uploads: Mapping[str, Path]
) -> dict[str, dict[str, StandingPlaces | None]]:
    """By participant and challenge, where its standing file may be, or None if no file was recorded.

    `earlier_path` is where the season's last outdir is now. `uploads` has the staged files of `--uploads`,
    by their paths outside the task.
    """
    recorded = [
        (challenge, file)
        for challenge, history in season.histories.items()
        for file in history.files.values()
    ]
    among_uploads = _find_by_checksum(recorded, uploads, season.challenges)

    standing: dict[str, dict[str, StandingPlaces | None]] = {}
    for challenge, history in season.histories.items():
        for name in history.participants:
            by_challenge = standing.setdefault(name, {})
            file = history.files.get(name)
            if file is None:
                by_challenge[challenge] = None
            elif (challenge, file.sha256) in among_uploads:
                moved = file.moved_to(among_uploads[challenge, file.sha256])
                by_challenge[challenge] = StandingPlaces([moved.path], moved.sha256, moved.is_kept)
            else:
                places = _recorded_places(file.path, season.outdir, str(earlier_path))
                by_challenge[challenge] = StandingPlaces(places, file.sha256, file.is_kept)
    return standing


def _recorded_places(path: str, outdir_then: str | None, outdir_now: str) -> list[str]:
    """The recorded path, and before it the same place relative to the outdir, if that has moved."""
    if outdir_then is None or outdir_then == outdir_now:
        return [path]
    from_outdir = posixpath.relpath(path, outdir_then)
    moved_along = posixpath.normpath(posixpath.join(outdir_now, from_outdir))
    return list(dict.fromkeys([moved_along, path]))


def _find_by_checksum(
    recorded: Collection[tuple[str, StandingFile]], uploads: Mapping[str, Path], challenges: Collection[str]
) -> dict[FileKey, str]:
    """The path of an upload that is or holds each recorded file, for those that any does.

    `recorded` has each file with its challenge. A season has many superseded uploads, so the likeliest are
    read first, and the others only while some file is still missing.
    """
    recorded_paths = [file.path for _, file in recorded]
    missing = {(challenge, file.sha256) for challenge, file in recorded}
    found = {}
    for path in _likeliest_first(uploads, recorded_paths):
        wanted_challenges = {challenge for challenge, _ in missing}
        for key in _files_in(uploads[path], wanted_challenges, challenges):
            if key in missing:
                missing.remove(key)
                found[key] = path
    return found


def _likeliest_first(paths: Collection[str], recorded_paths: Collection[str]) -> list[str]:
    """The paths, from those that share the most of their last parts with a recorded path down."""
    recorded_endings = {ending for path in recorded_paths for ending in _endings(path)}
    return sorted(paths, key=lambda path: -len(_endings(path) & recorded_endings))


def _endings(path: str) -> set[tuple[str, ...]]:
    """The path's last part, its last two parts, and so on."""
    parts = PurePosixPath(path).parts
    return {parts[start:] for start in range(len(parts))}


def _files_in(upload: Path, wanted: Collection[str], challenges: Collection[str]) -> Iterator[FileKey]:
    """Each `wanted` challenge for which the upload is or holds a file, with that file's checksum."""
    # A plain file serves for every challenge, and is read only once.
    checksums: dict[Path, str] = {}
    for challenge in wanted:
        with TemporaryDirectory(dir=".") as scratch:
            vector = Path(scratch, "vector")
            try:
                find_vector(upload, challenge, True, vector, others=challenges)
            except InputError:
                # A broken upload, or one for other challenges, is just not the file.
                continue
            real_path = vector.resolve()
            if real_path not in checksums:
                checksums[real_path] = checksum(real_path)
        yield challenge, checksums[real_path]
