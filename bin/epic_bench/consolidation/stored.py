"""The documents that an `outdir` keeps for later runs, beside OEB's aggregations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from msgspec import Meta

from epic_bench.errors import InputError
from epic_bench.scoring.intervals import REPLICATES
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.storage.documents import checked


class StoredDocument:
    """Later versions have only added fields, so what an earlier one lacks is read as not computed."""

    FILE_NAME: ClassVar[str]
    FORMAT: ClassVar[str]
    VERSION: ClassVar[int] = 1

    def to_json(self) -> dict[str, Any]:
        return {"format": self.FORMAT, "version": self.VERSION} | vars(self)

    def damage(self) -> Iterator[str]:
        """What the types of its fields do not rule out."""
        return iter(())

    @classmethod
    def among(cls, documents: Mapping[str, Any]) -> Iterator[tuple[str, Self]]:
        """Those of this format, each with its file. A renamed copy counts too."""
        for file, document in documents.items():
            match document:
                case {"format": cls.FORMAT, "version": int(version)} if version > cls.VERSION:
                    raise InputError(
                        f"{file} in assess_dir is version {version} of {cls.FORMAT}, and this EPIC Bench "
                        f"reads version {cls.VERSION}. Use a newer EPIC Bench."
                    )
                case {"format": cls.FORMAT}:
                    stored = checked(document, cls, f"{file} in assess_dir")
                    if fault := next(stored.damage(), None):
                        raise InputError(f"{file} in assess_dir is damaged: {fault}")
                    yield file, stored
                case _ if PurePosixPath(file).name == cls.FILE_NAME:
                    raise InputError(f"{file} in assess_dir does not fit its format, {cls.FORMAT}.")


@dataclass(frozen=True)
class Replicates(StoredDocument):
    """A challenge's full results, so that later entries can be compared with them in pairs."""

    FILE_NAME, FORMAT, VERSION = "replicates.json", "epic-bench-replicates", 3
    challenge: str
    participants: dict[str, Result]
    baselines: dict[str, Result]

    def damage(self) -> Iterator[str]:
        for name, result in (*self.participants.items(), *self.baselines.items()):
            yield from (f"{name!r} {fault}" for fault in _damage(result))


@dataclass(frozen=True)
class StandingFile:
    """If `path` is an archive, `sha256` is that of the challenge's member."""

    path: Annotated[str, Meta(pattern="^/")]
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


@dataclass(frozen=True)
class StandingFiles(StoredDocument):
    """The file behind each participant's scores on a challenge, for scoring it again."""

    FILE_NAME, FORMAT = "standing-files.json", "epic-bench-standing-files"
    challenge: str
    participants: dict[str, StandingFile]


@dataclass(frozen=True)
class Inventory(StoredDocument):
    """Who had results in an `outdir`, by challenge, so that the next run can tell if any have gone."""

    FILE_NAME, FORMAT = "inventory.json", "epic-bench-inventory"
    challenges: dict[str, list[str]]


def _damage(result: Result) -> Iterator[str]:
    if not (result.fingerprint and set(RANKING_METRICS) <= set(result.metrics)):
        yield f"lacks {', '.join(RANKING_METRICS)} or its fingerprint"
    scores = [*result.metrics.values()]
    for group in result.groups:
        scores += [*group.metrics.values(), group.found or 0]
        if group.interval is not None:
            scores += group.interval if len(group.interval) == 2 else [np.nan]
    for each in result.profiles.values():
        scores += [value or 0 for value in (each.jsd, each.profile_r, each.log_count_r)]
    if summits := result.summits:
        if len(summits.offsets) != 199 or min(summits.offsets) < 0 or sum(summits.offsets) != summits.loci:
            yield f"should have 199 counts of summit offsets that add up to its {summits.loci} loci"
        shares = summits.exact, summits.within_5, summits.chance_exact, summits.chance_within_5
        scores += [np.nan if share is None else share for share in shares if summits.loci]
    for what, values, length in [
        *((f"replicates of {m}", result.replicates.get(m, []), REPLICATES) for m in RANKING_METRICS),
        ("values of recall", result.recall, len(result.precision)),
        ("values of precision", result.precision, len(result.recall)),
        ("scores", scores, len(scores)),
    ]:
        if len(values) != length or not np.all(np.abs(values) <= 1 + 1e-6):
            yield f"should have {length} {what}, all numbers from -1 to 1"
