"""The tasks that look at one entry on one challenge, in OpenEBench's first step.

An *upload* is a file or an archive that a participant sent. A *standing file* is the file behind a
participant's earlier scores. A *draft* is an output that is not yet known to be sound.
"""

import shutil
from functools import partial
from pathlib import Path

from epic_bench.errors import InputError, ModelError, PredictorError, one_line
from epic_bench.models.model import MAX_MODEL_BYTES
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.storage.inputs import CannotOpenError, ChangedInputError
from epic_bench.storage.streams import checksum, writing
from epic_bench.tasks.host import FileVersion
from epic_bench.tasks.packing import pack
from epic_bench.tasks.sources import MODEL, WEIGHTS, ModelLaunch, with_source
from epic_bench.tasks.task import Outcome, Status, Task, staged_file
from epic_bench.uploads.unpacking import AbsentError, extract_weights, find_vector, is_model
from epic_bench.uploads.validation import validate

# What a check leaves of a sound submission: its packed values, and its bytes as they were sent.
VECTOR = Path("vector")
UPLOAD = Path("upload")

# The outputs are made here, and moved out only once they are known to be sound.
_DRAFTS = Path("drafts")
_DRAFT_FILE = _DRAFTS / "file"
_DRAFT_VECTOR = _DRAFTS / "vector"
_DRAFT_WEIGHTS = _DRAFTS / "weights"


class Check(Task, kw_only=True):
    """Finds the challenge's file in the upload that is staged in `sent/`, and checks it.

    It leaves `vector` and `upload` for a sound submission, and `model.onnx` for a network, whose weights may
    be staged in `weights/`. Those are copies, so that no later task reads what its sender can still change.
    """

    # The number of positions of every challenge that an upload may have a file for.
    lengths: dict[str, int]
    # Whether a lone file is the challenge's whatever its name.
    is_only_challenge: bool
    # The upload and its weights, as the run saw them when it began.
    version: FileVersion
    weights_version: FileVersion | None = None
    # The file's path within the participant's folder, if it was chosen from one, and the warnings about that.
    member: str | None = None
    warnings: list[str] = []  # noqa: RUF012 (msgspec copies it)
    # Where a standing file lies outside the task, and the checksum that it must still have.
    standing_path: str | None = None
    standing_sha256: str | None = None
    # A file with this checksum needs no copy, since the season has one.
    kept_sha256: str | None = None

    def run(self) -> Outcome:
        """Checks the upload, and leaves the outputs only if it is sound and has not changed meanwhile."""
        # A killed attempt may have left drafts.
        shutil.rmtree(_DRAFTS, ignore_errors=True)
        _DRAFTS.mkdir()
        try:
            self._require_unchanged()
            outcome = self._outcome()
            self._require_unchanged()
            if not outcome.errors:
                _hand_on(outcome.is_model)
        finally:
            shutil.rmtree(_DRAFTS)
        outcome.warnings += self.warnings
        return outcome

    def _require_unchanged(self) -> None:
        """Refuses an upload that is not the one that the run saw when it began.

        Each challenge has a check of its own, so an archive that was replaced could otherwise give an entry
        one file from each version.
        """
        for folder, version in (("sent", self.version), ("weights", self.weights_version)):
            if version is None:
                continue
            file = staged_file(folder)
            # A site may have Nextflow stage copies, which have a time of their own, and cannot change.
            if file.is_symlink() and not version.is_that_of(file):
                raise ChangedInputError(
                    f"{file.name} changed during the run. Enter it again once it is fully written."
                )

    def _outcome(self) -> Outcome:
        """Finds and checks the challenge's file, and returns the outcome. The outputs are left as drafts."""
        try:
            name = self._draft_file()
            sha256 = checksum(_DRAFT_FILE)
            if self.standing_sha256 and sha256 != self.standing_sha256:
                raise InputError(
                    f"Its SHA-256 was {self.standing_sha256[:12]}..., and is now {sha256[:12]}..."
                )
        except (CannotOpenError, ChangedInputError):
            # A file that cannot be opened, or that has changed, is not known to be broken.
            raise
        except InputError as fault:
            return self._refusal(fault)

        outcome = Outcome(source={"file": name, "sha256": sha256}, is_model=is_model(name))
        if not outcome.is_model:
            outcome.errors, outcome.warnings = self._draft_vector(name)
        if outcome.errors:
            outcome.status = "corrupted"
        elif sha256 != self.kept_sha256:
            _replace_links_by_copies()
        return outcome

    def _draft_file(self) -> str:
        """Makes the draft of the challenge's file, and of any weights, and returns its name for people.

        A member of an archive is unpacked. Any other file is only linked, until it is known to be sound.
        """
        sent = staged_file("sent")
        challenges = list(self.lengths)
        if self.member:
            _DRAFT_FILE.symlink_to(sent.resolve())
            name = one_line(self.member, 200)
        else:
            length = self.lengths[self.challenge_id]
            name = find_vector(
                sent, self.challenge_id, self.is_only_challenge, _DRAFT_FILE, others=challenges, length=length
            )
        if not is_model(name):
            return name

        if self.weights_version:
            _DRAFT_WEIGHTS.symlink_to(staged_file("weights").resolve())
        elif not self.member:
            extract_weights(sent, self.challenge_id, _DRAFT_WEIGHTS, challenges)
        if any(draft.stat().st_size > MAX_MODEL_BYTES for draft in _DRAFTS.iterdir()):
            raise InputError(f"{name} is over the limit of {MAX_MODEL_BYTES // 10**9} GB.")
        return name

    def _draft_vector(self, name: str) -> tuple[list[str], list[str]]:
        """Packs the submission's values as it checks them, and returns its errors and its warnings."""
        template = self.challenge().template
        other_lengths = {other: n for other, n in self.lengths.items() if other != self.challenge_id}
        with writing(f"The work folder's copy of {name}"), _DRAFT_VECTOR.open("wb") as packed:
            found = validate(_DRAFT_FILE, template, name, partial(pack, packed), other_lengths=other_lengths)
        # A form that EPIC's own upload would refuse scores the same here, so it is only a warning.
        return found.errors, list(found.refusals)

    def _refusal(self, fault: InputError) -> Outcome:
        """The outcome for an upload whose file for the challenge is not found, or not the recorded one."""
        reason = str(fault)
        if self.standing_path:
            reason = f"{self.standing_path} has changed since it was scored. {reason}"
        if isinstance(fault, AbsentError):
            return Outcome(status="absent", errors=[reason], has_stray_file=fault.has_stray_file)
        # No file for the challenge came out of the upload, so the ledger gets the whole upload's checksum.
        sent = staged_file("sent")
        source = {"file": sent.name, "sha256": checksum(sent)}
        return Outcome(status="corrupted", errors=[reason], source=source)


def _replace_links_by_copies() -> None:
    """Copies each draft that is still a link to the participant's own file."""
    for draft in (_DRAFT_FILE, _DRAFT_WEIGHTS):
        if draft.is_symlink():
            original = draft.readlink()
            draft.unlink()
            with writing(f"The work folder's copy of {original.name}"):
                shutil.copyfile(original, draft)


def _hand_on(is_network: bool) -> None:
    """Gives the drafts the names by which the workflow knows a network, or a sound submission."""
    if is_network:
        if _DRAFT_WEIGHTS.exists():
            _DRAFT_WEIGHTS.replace(WEIGHTS)
        _DRAFT_FILE.replace(MODEL)
    else:
        _DRAFT_FILE.replace(UPLOAD)
        _DRAFT_VECTOR.replace(VECTOR)


class Probe(Task, kw_only=True):
    """Validates a network or a Predictor with a tiny request."""

    model: ModelLaunch
    prediction: PredictionSettings

    def run(self) -> None:
        """Opens the model as a source of values, which sends the tiny request. No values are needed."""
        with_source(self.model, self.challenge(), self.prediction, lambda source: None)

    def status_after(self, fault: Exception) -> Status:
        """The status "corrupted" if the model itself has failed the probe, and otherwise "interrupted"."""
        from epic_bench.game.client.connection import UnreachableError

        # Nothing is known against a Predictor that cannot be reached.
        if isinstance(fault, UnreachableError):
            return "interrupted"
        return "corrupted" if isinstance(fault, ModelError | PredictorError) else "interrupted"
