"""Sorts the entries, by what lies at their paths, into uploads to check, Predictors to probe and refusals.

An *upload* is a file that should hold a submission or a *network*, which is an ONNX model. A *Predictor* is a
model in a container or at a URL, and a *probe* sends a model one tiny request. A *standing file* is the file
behind a participant's earlier scores. A *job* is a task with the paths that the workflow stages for it.
"""

from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Literal

import msgspec

from epic_bench.challenge.template import read_template
from epic_bench.errors import InputError
from epic_bench.tasks.checking import Check, Probe
from epic_bench.tasks.host import FileVersion, HostPath
from epic_bench.tasks.jobs import Job, JobMeta
from epic_bench.tasks.plan import Plan, PlannedEntry, StandingByEntry
from epic_bench.tasks.sources import ModelLaunch
from epic_bench.tasks.task import Outcome, Task, catching_warnings, staged_file, write
from epic_bench.tasks.uploads import StandingPlaces
from epic_bench.tasks.verdicts import Decide
from epic_bench.uploads.unpacking import AbsentError, choose_file, is_model

MILLISECONDS_IN_A_SECOND = 1000


@dataclass(frozen=True)
class _Upload:
    """The file in which a check will look for one challenge's submission or network."""

    file: HostPath
    weights: HostPath | None = None
    # If the participant sent a folder: the file's path within it, and the warnings about the choice of file.
    member: str | None = None
    warnings: list[str] = field(default_factory=list)
    # For a standing file, the checksum that it must still have.
    sha256: str | None = None


class ValidationJobs(msgspec.Struct):
    """The jobs of OpenEBench's first step. An upload's probe runs only if its check finds a network."""

    checks: list[Job]
    probes: list[Job]
    verdict: Job


class Triage(Task, kw_only=True):
    """Writes the `ValidationJobs` as `jobs.json`, without opening any entry.

    `found` says what lies at each of the plan's `paths_to_describe`. The plan's templates are staged in
    `template1/`, `template2/` and so on.
    """

    plan: Plan
    found: dict[str, HostPath]

    def run(self) -> None:
        """Sorts each entry, and writes the jobs that follow from that."""
        plan = msgspec.structs.replace(self.plan, standing=self._standing_as_found())
        lengths = self._template_lengths()
        sorter = _EntrySorter(plan, self.found, lengths)
        for entry in plan.entries:
            sorter.add(entry)
        decide = Decide(plan=plan, refusals=sorter.refusals, predictors=sorter.predictors, lengths=lengths)
        write("jobs.json", ValidationJobs(sorter.checks, sorter.probes, Job(JobMeta(), decide)))

    def _template_lengths(self) -> dict[str, int]:
        """The number of positions by challenge, from the staged templates.

        A damaged template raises `InputError` if the run scores that challenge, and is otherwise left out.
        """
        lengths = {}
        for number, template in enumerate(self.plan.templates, 1):
            try:
                lengths[template.challenge] = read_template(staged_file(f"template{number}")).length
            except InputError as fault:
                if template.challenge in self.plan.challenges:
                    raise InputError(f"{template.path} cannot be used. {fault}") from fault
        return lengths

    def _standing_as_found(self) -> StandingByEntry:
        """The plan's standing files, each with `found` set to where it is now."""
        return {
            name: {
                challenge: self._with_found_place(file) if file else None for challenge, file in files.items()
            }
            for name, files in self.plan.standing.items()
        }

    def _with_found_place(self, file: StandingPlaces) -> StandingPlaces:
        """The standing file with `found` set to one of its places, or else to its spare, if any has a file.

        A file at both places means that the outdir was copied, and then the recorded place stays. But if the
        two differ in size, the outdir has moved and another run has taken its old path.
        """
        present = [self.found[place] for place in file.places if self._has_file(place)]
        if present:
            recorded = present[0]
            moved_along = present[-1]
            chosen = recorded if recorded.size == moved_along.size else moved_along
            return replace(file, found=chosen.path)
        if file.spare and self._has_file(file.spare):
            return replace(file, found=file.spare, is_kept=False)
        return file

    def _has_file(self, path: str) -> bool:
        return self.found[path].kind == "file" and self.found[path].is_readable


@dataclass
class _EntrySorter:
    """Collects the checks, probes and refusals of the entries that are added to it."""

    plan: Plan
    # What lies at each path that the plan asked about.
    found: dict[str, HostPath]
    # The number of positions of every challenge that has a template, since an upload may hold a file for any.
    lengths: dict[str, int]

    checks: list[Job] = field(default_factory=list)
    probes: list[Job] = field(default_factory=list)
    refusals: list[Outcome] = field(default_factory=list)
    # How to reach each Predictor, by its entry's key.
    predictors: dict[str, ModelLaunch] = field(default_factory=dict)

    def add(self, entry: PlannedEntry) -> None:
        """Adds a probe for each challenge if the entry is a Predictor, and otherwise its uploads' jobs.

        An entry whose input is unusable gets one refusal for all its challenges instead.
        """
        try:
            predictor = self._predictor_of(entry)
        except InputError as fault:
            self.refusals.append(_refusal(entry, None, fault))
            return
        if predictor:
            self.predictors[entry.key] = predictor
            self.probes += [self._probe_job(entry, challenge, predictor) for challenge in entry.challenges]
        else:
            for challenge in entry.challenges:
                self._add_upload(entry, challenge)

    def _add_upload(self, entry: PlannedEntry, challenge: str) -> None:
        """Adds a check and a probe for the entry's file for the challenge, or else a refusal.

        The workflow runs the probe only if the check finds a network.
        """
        try:
            upload = self._upload_of(entry, challenge)
        except InputError as fault:
            self.refusals.append(_refusal(entry, challenge, fault))
            return
        self.checks.append(self._check_job(entry, challenge, upload))
        self.probes.append(self._probe_job(entry, challenge, ModelLaunch("onnx")))

    def _predictor_of(self, entry: PlannedEntry) -> ModelLaunch | None:
        """How to reach the entry's Predictor, or None if the entry is an upload or a standing file.

        Raises `InputError` if the entry's input is unusable, or is a .sif in a run with Docker.
        """
        parameters = self.plan.parameters
        if parameters.rescore:
            return None
        if parameters.predictor_url:
            return ModelLaunch("url", parameters.predictor_url, version=self.plan.url_version or "")
        if self.plan.docker_image:
            return self._container("docker", self.plan.docker_image)

        sent = self._input_of(entry)
        if not sent.name.lower().endswith(".sif"):
            return None
        if self.plan.launch["engine"] == "docker":
            raise InputError(
                f"{sent.name} is an Apptainer image, and this run has Docker. Send a submission, or use "
                "-profile apptainer."
            )
        # Size and mtime in seconds, as helpers/predictor.sh records them each time that it starts the image.
        version = f"{sent.size} {sent.modified_ms // MILLISECONDS_IN_A_SECOND}"
        return self._container("sif", sent.real, version)

    def _container(self, kind: Literal["sif", "docker"], image: str, version: str = "") -> ModelLaunch:
        """A Predictor that each task starts from this image, with the run's options for Predictors."""
        parameters = self.plan.parameters
        return ModelLaunch(
            kind,
            image,
            version,
            arguments=parameters.predictor_args or "",
            network=parameters.predictor_network,
            gpu=parameters.predictor_gpu,
        )

    def _input_of(self, entry: PlannedEntry) -> HostPath:
        """What lies at the entry's input. Raises an `InputError` unless that is a readable local path."""
        if not entry.input_text:
            raise InputError("Its input is empty.")
        if entry.input_path is None:
            raise InputError(
                f"Its input must be a local path, not {entry.input_text!r}. Only --predictor takes a URL "
                "or a Docker image."
            )
        if not self.found[entry.input_path].is_readable:
            raise InputError(
                f"Its input {entry.input_text} does not exist or cannot be read. Paths start from the "
                "table's folder."
            )
        return self.found[entry.input_path]

    def _upload_of(self, entry: PlannedEntry, challenge: str) -> _Upload:
        """The entry's file for the challenge: its standing file, a file in its folder, or its input.

        Raises `InputError` if there is no such file, if the weights are a link, or if the file or the weights
        are unreadable or lead to the gold standard.
        """
        if self.plan.parameters.rescore:
            upload = self._standing_upload(self.plan.standing[entry.participant][challenge])
        else:
            sent = self._input_of(entry)
            if sent.kind == "folder":
                upload = self._upload_in_folder(sent, challenge)
            else:
                upload = _Upload(sent, sent.data_file if is_model(sent.real) else None)

        if upload.weights and upload.weights.is_link:
            raise InputError(
                f"{upload.weights.name} is a link. Put the weights themselves beside the network."
            )
        for file in (upload.file, upload.weights):
            if file and (not file.is_readable or file.real in self.plan.secrets):
                raise InputError(
                    f"{file.name} cannot be read, or leads to the gold standard. Send the file itself."
                )
        return upload

    def _standing_upload(self, standing: StandingPlaces | None) -> _Upload:
        """The standing file as an upload that must have its recorded checksum.

        Raises `InputError` if no file was recorded, or if the file was not found.
        """
        if standing is None:
            raise InputError("Its scores have no file on record. Enter the file again first.")
        if standing.found:
            return _Upload(self.found[standing.found], sha256=standing.sha256)
        if self.plan.parameters.uploads:
            remedy = "No file in --uploads has its checksum."
        else:
            remedy = "If it has moved, give its folder as --uploads."
        raise InputError(f"{standing.places[0]} has gone, or cannot be read. {remedy}")

    def _upload_in_folder(self, folder: HostPath, challenge: str) -> _Upload:
        """The file in a participant's folder that best fits the challenge, with any ONNX weights.

        A submission goes before a model. Raises `AbsentError` if no file fits, and `InputError` if the best
        two fit equally well.
        """
        members = {str(PurePosixPath(file.path).relative_to(folder.path)): file for file in folder.files}
        with catching_warnings() as warnings:
            name = choose_file(challenge, list(members), "The input folder", list(self.lengths))
        weights = members.get(f"{name}.data") if is_model(name) else None
        return _Upload(members[name], weights, member=name, warnings=warnings)

    def _check_job(self, entry: PlannedEntry, challenge: str, upload: _Upload) -> Job:
        """The job that checks the upload, and any kept copy that could spare the run a new one."""
        kept = self.plan.kept_file(entry.participant, challenge)
        # With --rescore the upload is the kept copy, and need not be read twice.
        kept_beside = [kept.found] if kept and kept.found and not upload.sha256 else []
        check = Check(
            participant=entry.participant,
            challenge_id=challenge,
            lengths=self.lengths,
            is_only_challenge=len(self.plan.challenges) == 1 or upload.sha256 is not None,
            version=FileVersion.from_host(upload.file),
            weights_version=FileVersion.from_host(upload.weights) if upload.weights else None,
            member=upload.member,
            warnings=upload.warnings,
            standing_path=upload.file.path if upload.sha256 else None,
            standing_sha256=upload.sha256,
            kept_sha256=kept.sha256 if kept else None,
            kept_name=PurePosixPath(kept_beside[0]).name if kept_beside else None,
        )
        return Job(
            JobMeta(entry.key, challenge),
            check,
            self.plan.challenges[challenge]["Check"] + kept_beside,
            upload=[upload.file.path],
            weights=[upload.weights.path] if upload.weights else [],
        )

    def _probe_job(self, entry: PlannedEntry, challenge: str, model: ModelLaunch) -> Job:
        """The job that probes the model."""
        probe = Probe(
            participant=entry.participant,
            challenge_id=challenge,
            model=model,
            prediction=self.plan.parameters.prediction_settings(),
        )
        return Job(
            JobMeta(entry.key, challenge), probe, self.plan.challenges[challenge]["Probe"], model=model
        )


def _refusal(entry: PlannedEntry, challenge: str | None, fault: InputError) -> Outcome:
    """The outcome that refuses the entry's file for `challenge`, or the whole entry if `challenge` is None.

    The status is "absent" for an `AbsentError`, and otherwise "corrupted".
    """
    outcome = Outcome("Triage", entry.participant, challenge, "corrupted", [str(fault)])
    if isinstance(fault, AbsentError):
        outcome.status = "absent"
        outcome.has_stray_file = fault.has_stray_file
    return outcome
