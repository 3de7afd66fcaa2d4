"""The first task. It checks the launch, reads the earlier results, and makes the plan of the run.

The *season* is the earlier results that a run carries on. A *standing file* is the file behind a
participant's scores in the season. A *carried* challenge has earlier scores that the run publishes again. A
*fault* is a message that stops the launch.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from epic_bench.consolidation.records import PUBLIC_FOLDER, SeasonSettings
from epic_bench.consolidation.season import Season, read_season
from epic_bench.consolidation.stored import KEPT_FOLDER
from epic_bench.errors import InputError
from epic_bench.oeb.names import folder_names
from epic_bench.tasks.challenge_files import ChallengeFiles
from epic_bench.tasks.host import HostPath
from epic_bench.tasks.parameter_checks import (
    OPENEBENCH_MARK,
    LaunchError,
    read_parameters,
    unknown_parameters,
)
from epic_bench.tasks.parameters import Parameters
from epic_bench.tasks.participants import read_participants
from epic_bench.tasks.plan import CarriedTruth, Plan, PlannedEntry, PlanReport, StandingByEntry, TemplateFile
from epic_bench.tasks.task import Task, staged_file, write
from epic_bench.tasks.uploads import standing_places

# These go into a run's digest: they say who enters, how entries are judged, and where the results go. After a
# change to any other parameter, such as a timeout, -resume may go on writing the same outdir.
_IDENTIFYING_PARAMETERS = (
    "input",
    "predictor",
    "participants",
    "rescore",
    "assess_dir",
    "withdraw",
    "late",
    "public_ref_dir",
    "goldstandard_dir",
    "analyse",
    "predict_only",
    "rank_power",
    "divide",
    "round_only",
    "zero_n",
    "predictor_args",
    "task_type",
    "species",
    "cell_type",
    "otherdir",
    "assessment_results",
    "data_model_export_dir",
)


class MakePlan(Task, kw_only=True):
    """Writes `plan.json`. The earlier results are staged as `assess_dir`, and a CSV in `table/`."""

    # The unchecked parameters as Nextflow read them, and what lies at each path parameter.
    parameters: dict[str, Any]
    paths: dict[str, HostPath]
    # Nextflow's version, the container engine, and the workflow's revision.
    launch: dict[str, str]
    run_name: str
    # The paths of the files in --uploads, which are staged in `upload1/`, `upload2/` and so on.
    uploads: list[str]
    # How many times the command line has --withdraw. Nextflow keeps only the last value.
    withdraw_count: int = 0

    def run(self) -> None:
        """Writes the plan, or else the faults that keep the run from starting."""
        warnings = unknown_parameters(self.parameters)
        try:
            if self.withdraw_count > 1:
                raise InputError("--withdraw is given twice. List several participants in a -params-file.")
            plan = self._plan(read_parameters(self.parameters, self.paths), warnings)
            report = PlanReport(plan.notes, plan=plan)
        except LaunchError as error:
            report = PlanReport(warnings, error.faults)
        except InputError as fault:
            report = PlanReport(warnings, [str(fault)])
        write("plan.json", report)

    def _plan(self, parameters: Parameters, warnings: list[str]) -> Plan:
        """The plan for these checked parameters. Raises an `InputError` if the run cannot start."""
        season = _earlier_season(parameters)
        settings = _settings_of(parameters, season)
        files = self._challenge_files(parameters, settings)

        challenges = _challenges_to_score(parameters, season, files)
        baselines_if_entered = _challenges_needing_baselines(challenges, parameters, season, settings)
        carried_truths = _carried_truths(parameters, season, challenges, files)
        _refuse_any(
            *_predictor_faults(parameters, self.launch["engine"]),
            *_file_faults(parameters, challenges, baselines_if_entered, files),
            *files.staging_faults([file for truth in carried_truths.values() for file in truth.files]),
        )

        is_handed_back = bool(self.parameters.get(OPENEBENCH_MARK))
        # OpenEBench may hand the plan to the participant, so it must not have other teams' paths.
        must_hide_paths = is_handed_back and not parameters.rescore
        standing = {} if must_hide_paths else self._standing_files(parameters, season)
        entries = _entries(parameters, challenges, standing)
        entering = {entry.participant: entry.challenges for entry in entries}
        late_names = season.late_names(entering, settings.phase, parameters.late, bool(parameters.rescore))
        if parameters.analyse:
            season.require_analysable(entering, late_names, settings.phase)

        return Plan(
            parameters=parameters,
            settings=settings,
            launch=self.launch,
            notes=[*warnings, *_notes(parameters, season, challenges, carried_truths)],
            is_handed_back=is_handed_back,
            entries=entries,
            late_names=late_names,
            standing=standing,
            docker_image=parameters.docker_image,
            url_version=self.run_name if parameters.predictor_url else None,
            challenges={challenge: files.staged(challenge) for challenge in challenges},
            baselines_if_entered=baselines_if_entered,
            baselines_anyway=_scored_challenges_without_baselines(baselines_if_entered, season, settings),
            carried_truths=carried_truths,
            templates=[TemplateFile(*pair) for pair in files.templates().items()] if entries else [],
            secrets=files.secrets(),
            paths_to_describe=_paths_to_describe(entries, standing),
            real_outdir=self.paths["outdir"].real,
            real_otherdir=self.paths["otherdir"].real,
            result_paths=_result_paths(parameters),
            run_digest=_run_digest(parameters, settings, entries),
            where_to_look=_where_to_look(parameters),
        )

    def _challenge_files(self, parameters: Parameters, settings: SeasonSettings) -> ChallengeFiles:
        """The files in `public_ref_dir` and `goldstandard_dir`. If only one is given, it serves as both."""
        public = self.paths.get("public_ref_dir")
        gold = self.paths.get("goldstandard_dir")
        no_folder = HostPath(path="", real="", kind=None, is_readable=False)
        return ChallengeFiles(
            public or gold or no_folder,
            gold or public or no_folder,
            settings.phase,
            parameters.is_truth_shared,
        )

    def _standing_files(self, parameters: Parameters, season: Season) -> StandingByEntry:
        """Where the season's standing files may be now. Empty if the run has no earlier results.

        The places include any file in --uploads that has a standing file's checksum.
        """
        if not parameters.earlier_dir:
            return {}
        earlier = self.paths["assess_dir" if parameters.assess_dir else "rescore"]
        staged = {path: staged_file(f"upload{number}") for number, path in enumerate(self.uploads, 1)}
        return standing_places(season, earlier.real, staged)


def _earlier_season(parameters: Parameters) -> Season:
    """The staged earlier results without the withdrawn participants, or a new season if there are none."""
    staged_folder = Path("assess_dir") if parameters.earlier_dir else None
    name_in_messages = "--rescore" if parameters.rescore else "assess_dir"
    return read_season(staged_folder, parameters.withdraw, folder_name=name_in_messages)


def _settings_of(parameters: Parameters, season: Season) -> SeasonSettings:
    """The phase, the noise threshold and whether there are baselines: as given, or else as in the season."""
    baselines = False if parameters.predict_only else parameters.baselines
    return season.settings(
        parameters.phase, parameters.noise_threshold, baselines, is_scoring=parameters.has_entries
    )


def _challenges_to_score(parameters: Parameters, season: Season, files: ChallengeFiles) -> list[str]:
    """The ids of the challenges that the run may score. The list is empty in a run without entries.

    They are the ids in `challenges_ids`. By default they are the season's challenges with `rescore`, and
    otherwise all the challenges in `public_ref_dir`. Raises `InputError` if `public_ref_dir` has no
    challenge, or lacks one of the season's that `rescore` needs by default.
    """
    if not parameters.has_entries:
        return []
    available = files.available()
    if not available:
        raise InputError(
            f"--public_ref_dir holds no challenge: no folder in {parameters.public_ref_dir} has "
            "for_participants/. Give the folder above the challenges."
        )
    if parameters.chosen_challenges:
        return parameters.chosen_challenges
    if not parameters.rescore:
        return available
    for challenge in season.challenges:
        if challenge not in available:
            raise InputError(
                f"--rescore has scores on {challenge}, which is not in --public_ref_dir. Add it there, or "
                "name the others in --challenges_ids."
            )
    return season.challenges


def _challenges_needing_baselines(
    challenges: list[str], parameters: Parameters, season: Season, settings: SeasonSettings
) -> list[str]:
    """The challenges whose baselines are scored if an entry is accepted there.

    The list is empty if baselines are off. With --baselines or --rescore it has all `challenges`. If the
    setting only comes from the season, it has the challenges that lack stored baselines, so that baselines
    are not trained again in every run.
    """
    if not settings.baselines:
        return []
    if parameters.baselines or parameters.rescore:
        return challenges
    return [challenge for challenge in challenges if season.lacks_baselines(challenge, settings)]


def _scored_challenges_without_baselines(
    challenges: list[str], season: Season, settings: SeasonSettings
) -> list[str]:
    """The challenges whose earlier scores have this run's phase and noise threshold, but no baselines."""
    return [
        challenge
        for challenge, stored in season.truths_to_check().items()
        if challenge in challenges
        and stored == SeasonSettings(settings.phase, settings.noise_threshold, baselines=False)
    ]


def _carried_truths(
    parameters: Parameters, season: Season, challenges: list[str], files: ChallengeFiles
) -> dict[str, CarriedTruth]:
    """The settings and truth files of each carried challenge, by its id.

    A challenge is left out if one of its truth's files is missing.
    """
    truths = {}
    for challenge, stored in _carried_settings(parameters, season, challenges).items():
        truth_files = files.truth_files(challenge, stored.phase)
        if truth_files:
            truths[challenge] = CarriedTruth(stored, truth_files)
    return truths


def _carried_settings(
    parameters: Parameters, season: Season, challenges: list[str]
) -> dict[str, SeasonSettings]:
    """The settings of the earlier scores, by challenge. Challenges that --rescore scores are left out."""
    rescored = challenges if parameters.rescore else []
    stored = season.truths_to_check()
    return {challenge: stored[challenge] for challenge in stored if challenge not in rescored}


def _notes(
    parameters: Parameters, season: Season, challenges: list[str], carried_truths: dict[str, CarriedTruth]
) -> Iterator[str]:
    """Warnings that --baselines has no effect, or that a carried challenge's truth cannot be checked."""
    if parameters.baselines and not parameters.has_entries:
        yield "--baselines is ignored, since a run with no entry scores nothing."
    unchecked = sorted(_carried_settings(parameters, season, challenges).keys() - carried_truths.keys())
    if unchecked and parameters.goldstandard_dir:
        yield (
            f"The earlier scores on {', '.join(unchecked)} are carried on unchecked, since this run lacks "
            "the template, the counts or the mask that they were made with."
        )


def _refuse_any(*faults: str) -> None:
    """Raises `LaunchError` with the distinct faults, if there are any."""
    if faults:
        raise LaunchError(list(dict.fromkeys(faults)))


def _predictor_faults(parameters: Parameters, engine: str) -> Iterator[str]:
    """Yields a fault if --predictor is an image that `engine` cannot run, or --predictor_gpu is useless."""
    image = parameters.docker_image
    if image and (_ends_in(image, ".sif") or engine != "docker"):
        yield (
            f"--predictor {image}: a URL starts with http:// or https://, a Docker image needs "
            "-profile docker, and a .sif goes in --input."
        )
    may_start_predictor = image or parameters.participants or _ends_in(parameters.input, ".sif")
    if parameters.predictor_gpu and not may_start_predictor:
        yield (
            "--predictor_gpu is for a Predictor that the run starts: a .sif or a Docker image. An ONNX "
            "file runs on the CPU, and a Predictor at a URL has its own machine."
        )


def _file_faults(
    parameters: Parameters, challenges: list[str], with_baselines: list[str], files: ChallengeFiles
) -> Iterator[str]:
    """Yields the faults of the reference folders, such as missing files, for the tasks that are sure to run.

    `Predict` counts only if the parameters show that the entry is a model, since no upload has been opened
    yet.
    """
    tasks = []
    if parameters.predictor or _ends_in(parameters.input, ".sif") or _ends_in(parameters.input, ".onnx"):
        tasks.append("Predict")
    if parameters.predict_only:
        tasks.append("Check")
    elif parameters.is_truth_shared:
        tasks.append("ReadTruth")
    else:
        tasks.append("ScoreEntry")

    for challenge in challenges:
        baselines = ["ScoreBaselines"] if challenge in with_baselines else []
        yield from files.faults(challenge, tasks + baselines)


def _ends_in(name: str | None, ending: str) -> bool:
    """Whether `name` has the lower-case `ending`, in any case. False if `name` is None."""
    return name is not None and name.lower().endswith(ending)


def _entries(parameters: Parameters, challenges: list[str], standing: StandingByEntry) -> list[PlannedEntry]:
    """The run's entries, from --rescore, --participants or --participant_id. Empty if none is given."""
    if parameters.rescore:
        return _standing_entries(challenges, standing)
    if parameters.participants:
        return _listed_entries(PurePosixPath(parameters.participants).parent, challenges)
    if parameters.participant_id:
        return [
            PlannedEntry(parameters.participant_id, "entry", challenges, parameters.input, parameters.input)
        ]
    return []


def _listed_entries(table_folder: PurePosixPath, challenges: list[str]) -> list[PlannedEntry]:
    """The entries of the CSV that is staged in `table/`.

    Relative inputs start from `table_folder`, the CSV's folder outside the task. An input that is empty or a
    URL gets no path.
    """
    inputs = read_participants(staged_file("table"))
    keys = folder_names(inputs)
    entries = []
    for name, text in inputs.items():
        is_local_path = text != "" and "://" not in text
        path = str(table_folder / text) if is_local_path else None
        entries.append(PlannedEntry(name, keys[name], challenges, text, path))
    return entries


def _standing_entries(challenges: list[str], standing: StandingByEntry) -> list[PlannedEntry]:
    """For --rescore, an entry for each participant that has earlier scores on any of `challenges`.

    Raises `InputError` if there is no such participant.
    """
    entered = {}
    for name, files in standing.items():
        own_challenges = [challenge for challenge in challenges if challenge in files]
        if own_challenges:
            entered[name] = own_challenges
    if not entered:
        where = f" on {', '.join(challenges)}" if challenges else ""
        raise InputError(f"--rescore has no participant{where}. Give the outdir of the last run.")
    keys = folder_names(entered)
    return [PlannedEntry(name, keys[name], entered[name]) for name in entered]


def _paths_to_describe(entries: list[PlannedEntry], standing: StandingByEntry) -> list[str]:
    """The paths for the workflow to look at: each entry's input, and each place of a standing file."""
    paths = {entry.input_path for entry in entries if entry.input_path}
    for files in standing.values():
        for file in files.values():
            if file:
                paths.update(file.places)
            if file and file.spare:
                paths.add(file.spare)
    return sorted(paths)


def _result_paths(parameters: Parameters) -> list[str]:
    """The paths that show whether a run has left results: four files, and the folder of submissions."""
    return [
        f"{parameters.outdir}/Manifest.json",
        f"{parameters.otherdir}/report.html",
        parameters.assessment_results,
        parameters.data_model_export_dir,
        f"{parameters.otherdir}/{KEPT_FOLDER}",
    ]


def _run_digest(parameters: Parameters, settings: SeasonSettings, entries: list[PlannedEntry]) -> str:
    """The SHA-256 of the run's entries, settings and identifying parameters."""
    identifying = {name: getattr(parameters, name) for name in _IDENTIFYING_PARAMETERS}
    text = json.dumps(msgspec.to_builtins([entries, settings, identifying]))
    return hashlib.sha256(text.encode()).hexdigest()


def _where_to_look(parameters: Parameters) -> list[str]:
    """The lines that tell the user where the results are."""
    if parameters.predict_only:
        return [f"Submissions: {parameters.otherdir}/{KEPT_FOLDER}"]
    return [
        f"Report: {parameters.otherdir}/report.html",
        f"Safe to publish: {parameters.outdir}/{PUBLIC_FOLDER}",
    ]
