"""The tasks of OEB's first step."""

import shutil
from functools import partial
from pathlib import Path

from epic_bench.consolidation.admission import check_early
from epic_bench.consolidation.datasets import participant_dataset
from epic_bench.errors import InputError, ModelError, PredictorError, one_line
from epic_bench.oeb.datasets import Naming
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.storage.documents import write_json
from epic_bench.storage.streams import checksum, writing
from epic_bench.tasks import fates
from epic_bench.tasks.packing import pack
from epic_bench.tasks.sources import MODEL, WEIGHTS, with_source
from epic_bench.tasks.task import Outcome, Status, Task, read_all, write
from epic_bench.uploads.unpacking import AbsentError, choose_file, extract_weights, find_vector, is_model
from epic_bench.uploads.validation import validate


class Check(Task):
    """Leaves a sound `vector`, packed, or a model to be probed.

    `sent` is where the input lies outside the task. Of a folder, the workflow stages the `members` whose
    paths hold the challenge's id, or else names some `others`. A lone network's weights are its one member.
    A standing file must have its `sha256`.
    """

    challenges: list[str]
    only_challenge: bool
    sent: str
    members: list[str] | None = None
    others: list[str] = []  # noqa: RUF012 (msgspec copies it)
    sha256: str | None = None

    def _member(self, name: str) -> Path:
        return next(Path(f"member{(self.members or []).index(name) + 1}").iterdir())

    def _find(self, length: int) -> tuple[Path, str, str]:
        """The file, its name for people, and its path within a folder that was sent.

        A network's weights, if they lie apart, are left in `WEIGHTS`.
        """
        WEIGHTS.unlink(missing_ok=True)
        if self.members is None:
            (sent,), chosen = Path("sent").iterdir(), Path("chosen")
            chosen.unlink(missing_ok=True)
            others = self.challenges
            name = find_vector(
                sent, self.challenge_id, self.only_challenge, chosen, others=others, length=length
            )
            if is_model(name):
                extract_weights(sent, self.challenge_id, WEIGHTS, others)
            for weights in Path().glob("member1/*"):
                shutil.copyfile(weights, WEIGHTS)
            return chosen, name, ""
        name = choose_file(self.challenge_id, self.members + self.others, "The input folder", self.challenges)
        if is_model(name) and f"{name}.data" in self.members:
            shutil.copyfile(self._member(f"{name}.data"), WEIGHTS)
        return self._member(name), one_line(name, 200), name

    def run(self) -> Outcome:
        template, vector = self.challenge().template, Path("vector")
        try:
            file, name, member = self._find(template.length)
            digest = checksum(file)
            if self.sha256 and digest != self.sha256:
                raise InputError(f"Its SHA-256 was {self.sha256[:12]}..., and is now {digest[:12]}...")
        except InputError as fault:
            changed = f"{self.sent} has changed since it was scored. " if self.sha256 else ""
            status: Status = "absent" if isinstance(fault, AbsentError) else "corrupted"
            return Outcome(status=status, errors=[f"{changed}{fault}"])
        outcome = Outcome(source={"file": name, "sha256": digest}, path=str(Path(self.sent, member)))
        if is_model(name):
            # Weights are read only beside the network itself, and not beside a link to it.
            (shutil.copyfile if WEIGHTS.exists() else shutil.move)(file, MODEL)
            outcome.is_model = True
            return outcome
        with writing("The work folder's copy"), vector.open("wb") as packed:
            found = validate(file, template, name, partial(pack, packed))
        file.unlink()
        outcome.errors, outcome.warnings = found.errors, found.refusals
        if found.errors:
            outcome.status = "corrupted"
            vector.unlink()
        return outcome


class Probe(Task):
    """Validates a model or a Predictor with a tiny request."""

    prediction: PredictionSettings

    def run(self) -> Outcome:
        challenge = self.challenge()
        with_source(challenge, self.prediction, lambda source: None)
        return Outcome(source={"positions": challenge.template.length})

    def status_after(self, fault: Exception) -> Status:
        from epic_bench.game.client.connection import UnreachableError

        # Nothing is known against a Predictor that cannot be reached.
        is_refused = isinstance(fault, ModelError | PredictorError) and not isinstance(
            fault, UnreachableError
        )
        return "corrupted" if is_refused else "interrupted"


class Decide(Task):
    """Gives each entry its verdict, and checks that the accepted ones can join the earlier results."""

    challenges_by_entry: dict[str, list[str]]
    naming: Naming
    phase: str
    noise_threshold: float
    baselines: bool
    analyse: bool
    withdraw: list[str]
    has_many: bool
    is_rescoring: bool

    def run(self) -> None:
        outcomes, may_skip = read_all("outcomes", Outcome), self.has_many and not self.is_rescoring
        verdicts = [
            fates.decide(name, challenges, [each for each in outcomes if each.participant == name], may_skip)
            for name, challenges in sorted(self.challenges_by_entry.items())
        ]
        if self.is_rescoring:
            fates.require_all(verdicts)
        if (earlier := Path("assess_dir")).exists():
            settings = self.phase, self.noise_threshold, self.baselines, self.withdraw, self.analyse
            check_early(earlier, verdicts, *settings)
        if verdicts and not self.has_many:
            dataset = participant_dataset(self.naming, verdicts[0])
            write_json(Path("validation_result.json"), dataset)
        write("verdicts.json", verdicts)
