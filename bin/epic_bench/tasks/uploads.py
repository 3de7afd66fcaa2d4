"""Where a season's standing files may be now: where they were recorded, or among `--uploads`.

A *standing file* is the file behind a participant's current scores on a challenge.
"""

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
    """The `places` at which to look for a standing file, the preferred one first.

    `is_kept` says whether the file is a run's own copy, rather than an upload. `spare` is an upload with the
    same bytes, which serves only if that copy has gone. A task cannot see outside its folder, so the workflow
    does the looking. After that, `found` is where the file is, or None if it has gone.
    """

    places: list[str]
    sha256: str
    is_kept: bool
    spare: str | None = None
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
            else:
                places = _recorded_places(file.path, season.outdir, str(earlier_path))
                upload = among_uploads.get((challenge, file.sha256))
                by_challenge[challenge] = _places_of(file, places, upload)
    return standing


def _places_of(file: StandingFile, recorded_places: list[str], upload: str | None) -> StandingPlaces:
    """Where to look for the file, given the path of any `upload` that has its checksum.

    Such an upload replaces the `recorded_places`, unless that would swap a run's own copy for a team's file,
    which the team may still overwrite.
    """
    if upload is None:
        return StandingPlaces(recorded_places, file.sha256, file.is_kept)
    moved = file.moved_to(upload)
    if file.is_kept and not moved.is_kept:
        return StandingPlaces(recorded_places, file.sha256, is_kept=True, spare=upload)
    return StandingPlaces([upload], file.sha256, moved.is_kept)


def _recorded_places(path: str, outdir_then: str | None, outdir_now: str) -> list[str]:
    """The paths to try for a file that was recorded at `path`, which is itself the first.

    If the outdir is now elsewhere, the second is where the file would be had it moved along with the outdir.
    """
    if outdir_then is None or outdir_then == outdir_now:
        return [path]
    from_outdir = posixpath.relpath(path, outdir_then)
    moved_along = posixpath.normpath(posixpath.join(outdir_now, from_outdir))
    return list(dict.fromkeys([path, moved_along]))


def _find_by_checksum(
    recorded: Collection[tuple[str, StandingFile]], uploads: Mapping[str, Path], challenges: Collection[str]
) -> dict[FileKey, str]:
    """By challenge and checksum, the path of an upload that is the recorded file or an archive that holds it.

    `recorded` has each file with its challenge. Files that are not found are left out. A season has many
    superseded uploads, so the likeliest are read first, and the others only while some file is missing.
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
    """The paths, sorted by how many trailing components they share with a recorded path, the most first."""
    recorded_endings = {ending for path in recorded_paths for ending in _endings(path)}
    return sorted(paths, key=lambda path: -len(_endings(path) & recorded_endings))


def _endings(path: str) -> set[tuple[str, ...]]:
    """Each trailing run of the path's components: `a/b/c` gives (a, b, c), (b, c) and (c,)."""
    parts = PurePosixPath(path).parts
    return {parts[start:] for start in range(len(parts))}


def _files_in(upload: Path, wanted: Collection[str], challenges: Collection[str]) -> Iterator[FileKey]:
    """The challenge and checksum of the upload's file for each `wanted` challenge that it has a file for.

    The upload is a plain file or an archive. `challenges` are all the season's ids, by which an archive's
    members are told apart.
    """
    # A plain file serves for every challenge, and is read only once.
    checksums: dict[Path, str] = {}
    for challenge in wanted:
        with TemporaryDirectory(dir=".") as scratch:
            vector = Path(scratch, "vector")
            try:
                find_vector(upload, challenge, True, vector, others=challenges)
            except InputError:
                # An upload that is broken, or is for other challenges, cannot be the recorded file.
                continue
            real_path = vector.resolve()
            if real_path not in checksums:
                checksums[real_path] = checksum(real_path)
        yield challenge, checksums[real_path]
