"""Joining this run's scores to those in `assess_dir`."""

import logging
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from pathlib import Path

from epic_bench.consolidation.datasets import standard_errors
from epic_bench.consolidation.inventory import vanished
from epic_bench.consolidation.records import Score
from epic_bench.consolidation.replicates import Stored, read_stored
from epic_bench.consolidation.standing_files import StandingFile, read_standing_files
from epic_bench.errors import InputError
from epic_bench.oeb.assess_dir import Aggregations, AssessDir, read_assess_dir
from epic_bench.oeb.datasets import Measurement
from epic_bench.scoring.result import METRICS, Result

logger = logging.getLogger(__name__)

REMEDY = (
    "Use the same reference data and settings as for assess_dir, or score every entry and baseline again: "
    "give that folder as --rescore, and no assess_dir."
)


@dataclass
class History:
    """Everything known of one challenge. `new` are the participants that this run scored."""

    aggregations: Aggregations = field(default_factory=Aggregations)
    participants: dict[str, Result] = field(default_factory=dict)
    baselines: dict[str, Result] = field(default_factory=dict)
    files: dict[str, StandingFile] = field(default_factory=dict)
    new: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [*sorted(self.participants), *(f"baseline:{name}" for name in sorted(self.baselines))]

    def add(self, score: Score) -> None:
        name, result = score.participant_id, score.result
        if score.is_baseline:
            self.baselines[name] = result
            return
        errors = standard_errors(result)
        row = {
            metric: Measurement(float(value), errors.get(metric)) for metric, value in result.metrics.items()
        }
        self.aggregations.rows[name], self.participants[name] = row, result
        self.new.append(name)
        self.files.pop(name, None)
        if score.path:
            self.files[name] = StandingFile(score.path, score.source["sha256"])

    def remove(self, name: str) -> None:
        self.aggregations.remove(name)
        self.participants.pop(name, None)
        self.files.pop(name, None)


def merge(
    assess_dir: Path | None, scores: list[Score], withdrawn: Collection[str] = ()
) -> dict[str, History]:
    """Every challenge, entered or not, in the order of their ids. A resubmitted name replaces its row."""
    earlier = read_assess_dir(assess_dir, METRICS) if assess_dir else AssessDir()
    stored = read_stored(earlier.others)
    challenges = sorted({*earlier.challenges, *stored, *(score.challenge for score in scores)})
    if len({challenge.lower() for challenge in challenges}) < len(challenges):
        raise InputError(
            f"Two challenge ids, here or in assess_dir, differ only in case: {' '.join(challenges)}"
        )
    histories = {c: _recall(c, earlier.challenges[c], stored.get(c, Stored("", {}, {}))) for c in challenges}
    for challenge, files in read_standing_files(earlier.others).items():
        if history := histories.get(challenge):
            history.files = {name: files[name] for name in files if name in history.participants}
    if assess_dir:
        _name_what_is_missing(earlier, stored, histories)
        _withdraw(withdrawn, histories.values())
    for score in scores:
        histories[score.challenge].add(score)
    for challenge, history in histories.items():
        _require_one_fingerprint(challenge, history)
        if history.new:
            history.aggregations.plots = earlier.templates | history.aggregations.plots
    return histories


def _withdraw(names: Collection[str], histories: Collection[History]) -> None:
    known = sorted({name for history in histories for name in history.participants})
    for name in names:
        if name not in known:
            nearest = ", ".join(map(repr, get_close_matches(name, known, 5, cutoff=0))) or "none"
            raise InputError(
                f"--withdraw: the earlier results have no participant {name!r}. The nearest names are: "
                f"{nearest}. To withdraw several, list them in a -params-file."
            )
        for history in histories:
            history.remove(name)


def _name_what_is_missing(earlier: AssessDir, stored: dict[str, Stored], found: dict[str, History]) -> None:
    gone = vanished(earlier.others, {challenge: history.names for challenge, history in found.items()})
    for challenge, history in found.items():
        if (
            unlisted := stored[challenge].participants.keys() - history.participants
            if challenge in stored
            else ()
        ):
            gone[challenge] = sorted({*unlisted, *gone.get(challenge, ())})
    for challenge, names in sorted(gone.items()):
        logger.warning(
            "assess_dir once had %s on %s, but no aggregation lists them now, so they are left out. "
            "If they should stay, restore that challenge's folder, or give the outdir that holds it.",
            *(", ".join(map(repr, names)), challenge),
        )
    if not (gone or earlier.templates or any(history != History() for history in found.values())):
        logger.warning("assess_dir holds no earlier results. If it should, give the outdir of the last run.")


def _recall(challenge: str, aggregations: Aggregations, stored: Stored) -> History:
    history = History(aggregations, baselines=stored.baselines)
    for name, row in aggregations.rows.items():
        metrics = {metric: measurement.value for metric, measurement in row.items()}
        result = history.participants[name] = stored.participants.get(name, Result(metrics))
        if differing := [metric for metric in METRICS if result.metrics.get(metric) != metrics.get(metric)]:
            raise InputError(
                f"{stored.file} in assess_dir disagrees with the aggregations of {challenge} on "
                f"{', '.join(differing)} of {name!r}, so one of them is damaged. Restore it. "
                "To take a participant out, use --withdraw."
            )
    return history


def _require_one_fingerprint(challenge: str, history: History) -> None:
    holders = defaultdict(list)
    for kind, results in (("", history.participants), ("baseline ", history.baselines)):
        for name, result in results.items():
            if result.fingerprint:
                holders[result.fingerprint].append(f"{kind}{name!r}")
    if len(holders) > 1:
        (first, first_names), (second, second_names), *_ = holders.items()
        differences = [
            f"{part} ({mine!s:.16} against {theirs!s:.16})"
            for (part, mine), theirs in zip(asdict(first).items(), asdict(second).values(), strict=True)
            if mine != theirs
        ]
        raise InputError(
            f"On {challenge}, the scores of {first_names[0]} and {second_names[0]} cannot be compared: their "
            f"fingerprints differ in {', '.join(differences)}. {REMEDY}"
        )
