"""`replicates.json`: a challenge's full results, so that later entries can be compared with them in pairs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from epic_bench.errors import InputError
from epic_bench.formats.documents import check
from epic_bench.scoring.intervals import REPLICATES
from epic_bench.scoring.result import RANKING_METRICS, Result, plain

FILE_NAME = "replicates.json"
_FORMAT, _VERSION = "epic-bench-replicates", 2


@dataclass(frozen=True)
class Stored:
    file: str
    participants: dict[str, Result]
    baselines: dict[str, Result]


def replicates_document(
    challenge: str, participants: Mapping[str, Result], baselines: Mapping[str, Result]
) -> dict[str, Any]:
    """Results without a fingerprint came from elsewhere, and the aggregation has all there is of them."""
    return {"format": _FORMAT, "version": _VERSION, "challenge": challenge} | {
        kind: {name: plain(results[name]) for name in sorted(results) if results[name].fingerprint}
        for kind, results in (("participants", participants), ("baselines", baselines))
    }


def read_stored(documents: Mapping[str, Any]) -> dict[str, Stored]:
    """Picks the replicate files from the documents of `assess_dir`, and returns them by challenge.

    Version 2 only added to a result, so what version 1 lacks is read as not computed.
    """
    found: dict[str, Stored] = {}
    for file, document in documents.items():
        is_ours = isinstance(document, dict) and document.get("format") == _FORMAT
        if not is_ours and PurePosixPath(file).name != FILE_NAME:
            continue
        where = f"{file} in assess_dir"
        if is_ours and isinstance(version := document.get("version"), int) and version > _VERSION:
            raise InputError(
                f"{where} is version {version} of {_FORMAT}, and this EPIC Bench reads version {_VERSION}. "
                "Use a newer EPIC Bench."
            )
        check(document, "replicates", where)
        participants, baselines = (
            {
                name: _result(stored, f"{where} is damaged: {name!r}")
                for name, stored in document[kind].items()
            }
            for kind in ("participants", "baselines")
        )
        first = found.setdefault(document["challenge"], Stored(file, participants, baselines))
        if (first.participants, first.baselines) != (participants, baselines):
            raise InputError(
                f"{first.file} and {where} hold different results for one challenge. Remove one."
            )
    return found


def _result(stored: dict[str, Any], owner: str) -> Result:
    result = Result.from_json(stored)
    if not set(RANKING_METRICS) <= set(result.metrics):
        raise InputError(f"{owner} lacks {' or '.join(RANKING_METRICS)}")
    scores = [value for part in (stored, *stored["groups"]) for value in part["metrics"].values()]
    scores += [bound for group in result.groups for bound in group.interval or []]
    if (summits := result.summits) and summits.loci:
        scores += [summits.exact, summits.within_5, summits.chance_exact, summits.chance_within_5]
    for what, values, length in [
        *((f"replicates of {metric}", values, REPLICATES) for metric, values in result.replicates.items()),
        ("values of recall", result.recall, len(result.precision)),
        ("values of precision", result.precision, len(result.recall)),
        ("scores", scores, len(scores)),
    ]:
        is_numeric = len(values) == length and set(map(type, values)) <= {int, float}
        if not is_numeric or not np.all(np.abs(values) <= 1 + 1e-6):
            raise InputError(f"{owner} should have {length} {what}, all numbers from -1 to 1")
    if summits and not (
        all(type(count) is int and count >= 0 for count in summits.offsets)
        and sum(summits.offsets) == summits.loci
    ):
        raise InputError(
            f"{owner} should have counts of summit offsets that add up to its {summits.loci} loci"
        )
    return result
