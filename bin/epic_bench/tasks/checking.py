"""The tasks that validate one entry on one challenge, in OpenEBench's first step.

An *upload* is a file or an archive that a participant sent. It holds a *submission*, which is a score for
each position, or a *network*, which is an ONNX model. A *Predictor* is a model in a container or at a URL. A
*standing file* is the file behind a participant's earlier scores. A *draft* is an output that is not yet
known to be valid.
"""

import shutil
from functools import partial
from pathlib import Path

from epic_bench.errors import InputError, ModelError, PredictorError, one_line
from epic_bench.models.model import MAX_MODEL_BYTES
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.storage.inputs import CannotOpenError, ChangedInputError
from epic_bench.storage.outputs import writing
from epic_bench.storage.streams import checksum
from epic_bench.tasks.host import FileVersion
from epic_bench.tasks.packing import pack
from epic_bench.tasks.sources import MODEL, WEIGHTS, ModelLaunch, with_source
from epic_bench.tasks.task import Outcome, Status, Task, staged_file
from epic_bench.uploads.unpacking import AbsentError, extract_weights, find_vector, is_model
from epic_bench.uploads.validation import validate

# The outputs for a valid submission: its scores as `packing.pack` writes them, and the file as it was sent.
VECTOR = Path("vector")
UPLOAD = Path("upload")

# The outputs are made in this folder, and moved out only once they are known to be valid.
_DRAFTS = Path("drafts")
_DRAFT_FILE = _DRAFTS / "file"
_DRAFT_VECTOR = _DRAFTS / "vector"
_DRAFT_WEIGHTS = _DRAFTS / "weights"


class Check(Task, kw_only=True):
    """Finds the challenge's file in the upload that is staged in `sent/`, and validates that file.

    The outputs are `vector` and `upload` for a valid submission, and `model.onnx` for a network. A network's
    external weights may be staged in `weights/`, and become `model.onnx.data`. The outputs are copies, so
    that no later task reads a file that the participant can still change.
    """

    # The number of positions of every challenge that an upload may have a file for.
    lengths: dict[str, int]
    # Whether an upload of a single file is taken for this challenge, whatever the file's name.
    is_only_challenge: bool
    # The size and modification time of the upload, and of its weights, when the workflow run began.
    version: FileVersion
    weights_version: FileVersion | None = None
    # If the participant sent a folder: the chosen file's path within it, and the warnings about the choice.
    member: str | None = None
    warnings: list[str] = []  # noqa: RUF012 (msgspec copies it)
    # With --rescore: the standing file's path outside the task, and the checksum that it must still have.
    standing_path: str | None = None
    standing_sha256: str | None = None
    # The checksum of the participant's file of which an earlier run has published a copy, and the name of
    # that copy, which is staged in `challenge/`. There is no name if the upload is that copy itself.
    kept_sha256: str | None = None
    kept_name: str | None = None

    def run(self) -> Outcome:
        """Validates the upload and returns the outcome.

        The outputs are written only if the challenge's file is valid and the upload has not changed.
        """
        # A killed attempt may have left drafts.
        shutil.rmtree(_DRAFTS, ignore_errors=True)
        _DRAFTS.mkdir()
        try:
            self._require_unchanged()
            outcome = self._outcome()
            self._require_unchanged()
            if not outcome.errors:
                _rename_drafts_to_outputs(outcome.is_model)
        finally:
            shutil.rmtree(_DRAFTS)
        outcome.warnings += self.warnings
        return outcome

    def _require_unchanged(self) -> None:
        """Raises `ChangedInputError` if the upload or its weights have changed since the run began.

        Each challenge has its own `Check`, so a replaced archive could otherwise give an entry one file from
        each version of the archive.
        """
        for folder, version in (("sent", self.version), ("weights", self.weights_version)):
            if version is None:
                continue
            file = staged_file(folder)
            # With stageInMode 'copy' the file is no link. A copy has a new mtime, and cannot change.
            if file.is_symlink() and not version.matches(file):
                raise ChangedInputError(
                    f"{file.name} changed during the run. Enter it again once it is fully written."
                )

    def _outcome(self) -> Outcome:
        """Finds and validates the challenge's file, and returns the outcome. The outputs stay drafts.

        A network is only found here. The task `Probe` validates it.
        """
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
        elif self._has_intact_copy(sha256):
            outcome.has_kept_copy = True
        else:
            _replace_links_by_copies()
        return outcome

    def _has_intact_copy(self, sha256: str) -> bool:
        """Whether an earlier run kept a copy of the file with this checksum, and that copy still has it."""
        if sha256 != self.kept_sha256:
            return False
        if self.kept_name is None:
            return True
        copy = Path("challenge", self.kept_name)
        return copy.exists() and checksum(copy) == sha256

    def _draft_file(self) -> str:
        """Drafts the challenge's file and any weights, and returns the file's name for messages.

        A member of an archive is unpacked. Any other file is only linked. Raises `InputError` if the upload
        has no file for the challenge, or if a network or its weights exceed `MAX_MODEL_BYTES`.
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
        """Validates the submission while packing its scores into a draft. Returns (errors, warnings)."""
        template = self.challenge().template
        other_lengths = {other: n for other, n in self.lengths.items() if other != self.challenge_id}
        with writing(f"The work folder's copy of {name}"), _DRAFT_VECTOR.open("wb") as packed:
            found = validate(_DRAFT_FILE, template, name, partial(pack, packed), other_lengths=other_lengths)
        # `refusals` are flaws of format that EPIC's own site would refuse. They change no score, so we warn.
        return found.errors, list(found.refusals)

    def _refusal(self, fault: InputError) -> Outcome:
        """The outcome for a `fault` in finding the challenge's file, or in a standing file's checksum.

        The status is "absent" if the upload has no file for the challenge, and otherwise "corrupted".
        """
        reason = str(fault)
        if self.standing_path:
            reason = f"{self.standing_path} has changed since it was scored. {reason}"
        if isinstance(fault, AbsentError):
            return Outcome(status="absent", errors=[reason], has_stray_file=fault.has_stray_file)
        # The upload gave no usable file for the challenge, so the whole upload's checksum is recorded.
        sent = staged_file("sent")
        source = {"file": sent.name, "sha256": checksum(sent)}
        return Outcome(status="corrupted", errors=[reason], source=source)


def _replace_links_by_copies() -> None:
    """Replaces each draft that is a link to the participant's file with a copy of that file."""
    for draft in (_DRAFT_FILE, _DRAFT_WEIGHTS):
        if draft.is_symlink():
            original = draft.readlink()
            draft.unlink()
            with writing(f"The work folder's copy of {original.name}"):
                shutil.copyfile(original, draft)


def _rename_drafts_to_outputs(is_network: bool) -> None:
    """Renames the drafts to the outputs: `MODEL` and any `WEIGHTS`, or else `UPLOAD` and `VECTOR`."""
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
        """Opens the model, which sends it the tiny request and raises an error if the answer is unusable."""
        with_source(self.model, self.challenge(), self.prediction, lambda source: None)

    def status_after(self, fault: Exception) -> Status:
        """Returns "corrupted" if the model itself failed the probe, and otherwise "interrupted"."""
        from epic_bench.game.client.connection import UnreachableError

        # A Predictor that cannot be reached is not known to be broken.
        if isinstance(fault, UnreachableError):
            return "interrupted"
        return "corrupted" if isinstance(fault, ModelError | PredictorError) else "interrupted"
