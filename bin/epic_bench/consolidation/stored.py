"""The documents that an `outdir` keeps for later runs, beside OpenEBench's aggregations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar, Self

from msgspec import Meta

from epic_bench.consolidation.damage import damage_in
from epic_bench.consolidation.records import EntryStatus, SeasonSettings
from epic_bench.errors import InputError
from epic_bench.evaluation.analysis import Analysis
from epic_bench.scoring.result import Result
from epic_bench.storage.documents import as_type

KEPT_FOLDER = "submissions"
"""The folder in an `otherdir` that has a run's copies of the files that it accepted."""


class StoredDocument:
    """The base class of EPIC Bench's own JSON files, each of which names its format and version.

    Later versions only add fields, so a field that an older file lacks gets its default.
    """

    FILE_NAME: ClassVar[str]
    FORMAT: ClassVar[str]
    VERSION: ClassVar[int] = 1

    def to_json(self) -> dict[str, Any]:
        return {"format": self.FORMAT, "version": self.VERSION} | vars(self)

    def damage(self) -> Iterator[str]:
        """A phrase for each fault that checking the fields' types cannot find. By default there are none."""
        return iter(())

    @classmethod
    def among(cls, documents: Mapping[str, Any], folder_name: str) -> Iterator[tuple[str, Self]]:
        """The file name and the checked content of each of the `documents` that has this class's `FORMAT`.

        `documents` are parsed JSON by file name. A file is recognised by its `format` field, whatever its
        name. It is refused if it is damaged or of a newer version, or has this class's `FILE_NAME` but
        another format.
        """
        for file, document in documents.items():
            match document:
                case {"format": cls.FORMAT, "version": int(version)} if version > cls.VERSION:
                    raise InputError(
                        f"{file} in {folder_name} is version {version} of {cls.FORMAT}, and this EPIC Bench "
                        f"reads version {cls.VERSION}. Use a newer EPIC Bench."
                    )
                case {"format": cls.FORMAT}:
                    stored = as_type(document, cls, f"{file} in {folder_name}")
                    for fault in stored.damage():
                        raise InputError(f"{file} in {folder_name} is damaged: {fault}")
                    yield file, stored
                case {"type": "aggregation"} | [{"type": "aggregation"}, *_]:
                    # The plots of a challenge called `season` are in a `season.json` too, and are no fault.
                    pass
                case _ if PurePosixPath(file).name == cls.FILE_NAME:
                    raise InputError(f"{file} in {folder_name} does not fit its format, {cls.FORMAT}.")


@dataclass(frozen=True)
class ChallengeDocument(StoredDocument):
    """A document about one challenge, which lies in that challenge's folder."""

    challenge: str


@dataclass(frozen=True)
class Replicates(ChallengeDocument):
    """A challenge's full results with their bootstrap replicates, for paired tests against later entries."""

    FILE_NAME = "replicates.json"
    FORMAT = "epic-bench-replicates"
    VERSION = 4

    participants: dict[str, Result]
    baselines: dict[str, Result]
    late: list[str] = field(default_factory=list)
    """The participants that came after the challenge closed."""

    def damage(self) -> Iterator[str]:
        for name, result in (*self.participants.items(), *self.baselines.items()):
            for fault in damage_in(result):
                yield f"{name!r} {fault}"


@dataclass(frozen=True)
class StandingFile:
    """The file behind a participant's current scores on a challenge.

    With `is_kept`, `path` is a run's own copy of the file. Releases before 0.4.0 recorded the upload's path
    instead. If that upload is an archive, `sha256` is the checksum of the challenge's member.
    """

    path: Annotated[str, Meta(pattern="^/")]
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    is_kept: bool = False

    def moved_to(self, path: str) -> Self:
        """A copy of this record with a new `path`, where the same bytes were found.

        `is_kept` stays true only if the new path ends as the old one does from the `otherdir` on, such as in
        `report/submissions/ann/fly.txt.gz`. Any other path may be an upload, which is copied when it is
        scored.
        """
        before_kept_folder, _, within = self.path.rpartition(f"/{KEPT_FOLDER}/")
        otherdir_name = PurePosixPath(before_kept_folder).name
        has_same_ending = path.endswith(f"/{otherdir_name}/{KEPT_FOLDER}/{within}")
        return replace(self, path=path, is_kept=self.is_kept and has_same_ending)


@dataclass(frozen=True)
class StandingFiles(ChallengeDocument):
    """Each participant's standing file on a challenge, for scoring it again. This is private."""

    FILE_NAME = "standing-files.json"
    FORMAT = "epic-bench-standing-files"
    VERSION = 2

    participants: dict[str, StandingFile]


@dataclass(frozen=True)
class LedgerLine:
    """One file that a run accepted, refused or scored again. A checksum that is not known is empty."""

    run: Annotated[int, Meta(ge=1)]
    date: str
    participant_id: str
    status: EntryStatus
    phase: str
    sha256: str = ""
    values_sha256: str = ""
    prauc: float | None = None
    spearman: float | None = None

    def may_show_in(self, phase: str) -> bool:
        """Whether the team may see this line in a run of this `phase`.

        The leaderboard phase shows only its own lines, since the others have scores on the second half.
        """
        return phase != "leaderboard" or self.phase == "leaderboard"


@dataclass(frozen=True)
class Ledger(ChallengeDocument):
    """Every file that was sent for a challenge in the season, the oldest first. This is private."""

    FILE_NAME = "submission-ledger.json"
    FORMAT = "epic-bench-ledger"

    lines: list[LedgerLine]


@dataclass(frozen=True)
class StoredAnalysis(ChallengeDocument):
    """What `--analyse` found among a challenge's official entries."""

    FILE_NAME = "stored-analysis.json"
    FORMAT = "epic-bench-analysis"

    analysis: Analysis


@dataclass(frozen=True)
class Inventory(StoredDocument):
    """Who had results in an `outdir`, by challenge, so that the next run can tell if any have gone."""

    FILE_NAME = "inventory.json"
    FORMAT = "epic-bench-inventory"

    challenges: dict[str, list[str]]


@dataclass(frozen=True)
class SeasonRecord(StoredDocument):
    """What an `outdir` says of the season as a whole.

    `runs` counts the season's runs, including the run that wrote this record, and `settings` are that run's.
    `documents` are the files in the `outdir` that a later run needs. `outdir` is the path at which they were
    published, so that a later run can tell where the season's folders have moved.
    """

    FILE_NAME = "season.json"
    FORMAT = "epic-bench-season"

    runs: Annotated[int, Meta(ge=0)]
    settings: SeasonSettings
    documents: list[str]
    outdir: str | None = None
