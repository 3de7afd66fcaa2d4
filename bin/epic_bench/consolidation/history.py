"""The results in `assess_dir`, and this run's scores joined to them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from epic_bench.consolidation.datasets import measurements
from epic_bench.consolidation.records import Score
from epic_bench.consolidation.stored import Inventory, Replicates, StandingFile, StandingFiles
from epic_bench.errors import InputError
from epic_bench.oeb.assess_dir import Aggregations, AssessDir, read_assess_dir
from epic_bench.scoring.result import METRICS, Fingerprint, Result

REMEDY = (
    "Use the same reference data and settings as for assess_dir, or score every entry and baseline again: "
    "give that folder as --rescore, and no assess_dir."
)
Document = TypeVar("Document", Replicates, StandingFiles)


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

    @property
    def fingerprint(self) -> Fingerprint | None:
        results = *self.participants.values(), *self.baselines.values()
        return next((result.fingerprint for result in results if result.fingerprint), None)

    def add(self, score: Score) -> None:
        name = score.participant_id
        if score.is_baseline:
            self.baselines[name] = score.result
            return
        self.aggregations.rows[name], self.participants[name] = measurements(score.result), score.result
        self.new.append(name)
        self.files.pop(name, None)
        if score.path:
            self.files[name] = StandingFile(score.path, score.source["sha256"])

    def remove(self, name: str) -> None:
        self.aggregations.remove(name)
        self.participants.pop(name, None)
        self.files.pop(name, None)


def merge(
    assess_dir: Path | None,
    scores: list[Score],
    withdrawn: Collection[str] = (),
    notes: list[str] | None = None,
) -> dict[str, History]:
    """Every challenge, entered or not, in the order of their ids. A resubmitted name replaces its row.

    What the reader remarks on is added to `notes`.
    """
    earlier = read_assess_dir(assess_dir, METRICS) if assess_dir else AssessDir()
    stored = _by_challenge(Replicates.among(earlier.documents))
    files = _by_challenge(StandingFiles.among(earlier.documents))
    challenges = sorted({*earlier.challenges, *stored, *(score.challenge for score in scores)})
    if len({challenge.lower() for challenge in challenges}) < len(challenges):
        raise InputError(
            f"Two challenge ids, here or in assess_dir, differ only in case: {' '.join(challenges)}"
        )
    histories = {c: _recall(c, earlier.challenges[c], stored.get(c), files.get(c)) for c in challenges}
    _withdraw(withdrawn, histories, list(_listings(earlier, stored.values())))
    for score in scores:
        histories[score.challenge].add(score)
    for challenge, history in histories.items():
        _require_one_fingerprint(challenge, history)
        if history.new:
            history.aggregations.plots = earlier.templates | history.aggregations.plots
    if notes is not None:
        notes += dict.fromkeys(earlier.notes)
    return histories


def _by_challenge(documents: Iterable[tuple[str, Document]]) -> dict[str, Document]:
    found: dict[str, tuple[str, Document]] = {}
    for file, document in documents:
        first_file, first = found.setdefault(document.challenge, (file, document))
        if first != document:
            raise InputError(
                f"{first_file} and {file} in assess_dir are different records of one challenge. Remove one."
            )
    return {challenge: document for challenge, (_, document) in found.items()}


def _recall(
    challenge: str, aggregations: Aggregations, stored: Replicates | None, files: StandingFiles | None
) -> History:
    history = History(aggregations, baselines=stored.baselines if stored else {})
    for name, row in aggregations.rows.items():
        plotted = Result({metric: measurement.value for metric, measurement in row.items()})
        result = history.participants[name] = stored.participants.get(name, plotted) if stored else plotted
        if differing := [m for m in METRICS if result.metrics.get(m) != plotted.metrics.get(m)]:
            raise InputError(
                f"{challenge}/replicates.json in assess_dir disagrees with the aggregations on "
                f"{', '.join(differing)} of {name!r}, so one of them is damaged. Restore it. "
                "To take a participant out, use --withdraw."
            )
        if files and name in files.participants:
            history.files[name] = files.participants[name]
    return history


def _listings(earlier: AssessDir, stored: Iterable[Replicates]) -> Iterator[tuple[str, str, list[str]]]:
    """Each file that says who has results, with the challenge and the names."""
    for replicates in stored:
        yield f"{replicates.challenge}/replicates.json", replicates.challenge, list(replicates.participants)
    for file, inventory in Inventory.among(earlier.documents):
        yield from ((file, challenge, names) for challenge, names in inventory.challenges.items())
    # Release 0.1.0 wrote only OEB's manifest. Beside plots of other metrics, it may list their participants.
    if not any(aggregations.foreign for aggregations in earlier.challenges.values()):
        yield from earlier.manifests


def _withdraw(
    withdrawn: Collection[str], histories: dict[str, History], listings: list[tuple[str, str, list[str]]]
) -> None:
    """This is the only way for results to leave. Any others that have gone would falsify the ranks."""
    for file, challenge, names in listings:
        if gone := sorted(set(names) - {*histories.get(challenge, History()).names, *withdrawn}):
            raise InputError(
                f"{file} in assess_dir lists {', '.join(map(repr, gone[:10]))} on {challenge}, but their "
                "results are not there. Give the outdir of the last run itself, with all its files. To go "
                "on without a participant, use --withdraw; without a whole challenge, delete that listing."
            )
    known = {name for history in histories.values() for name in history.participants}
    for name in withdrawn:
        if name not in known and not any(name in names for _, _, names in listings):
            nearest = ", ".join(map(repr, get_close_matches(name, sorted(known), 5, cutoff=0))) or "none"
            raise InputError(
                f"--withdraw: the earlier results have no participant {name!r}. The nearest names are: "
                f"{nearest}. To withdraw several, list them in a -params-file."
            )
        for history in histories.values():
            history.remove(name)


def _require_one_fingerprint(challenge: str, history: History) -> None:
    holders = defaultdict(list)
    for kind, results in (("", history.participants), ("baseline ", history.baselines)):
        for name, result in results.items():
            if result.fingerprint:
                holders[result.fingerprint].append(f"{kind}{name!r}")
    if len(holders) > 1:
        (first, first_names), (second, second_names), *_ = holders.items()
        raise InputError(
            f"On {challenge}, the scores of {first_names[0]} and {second_names[0]} cannot be compared: their "
            f"fingerprints differ in {differences(first, second)}. {REMEDY}"
        )


def differences(first: Fingerprint, second: Fingerprint) -> str:
    pairs = {part: (value, getattr(second, part)) for part, value in vars(first).items()}
    return ", ".join(f"{part} ({a!s:.16} against {b!s:.16})" for part, (a, b) in pairs.items() if a != b)
