"""Which tasks run after validation, and with which settings and files.

A *job* is a task with the paths that the workflow stages for it. A *case* is one entry on one challenge. A
*shard* is a share of a challenge's positions. A *carried* challenge has earlier scores that the run publishes
again, and a *fingerprint* identifies the truth that scores were computed with.
"""

import math
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import msgspec

from epic_bench.consolidation.stored import KEPT_FOLDER
from epic_bench.tasks.consolidation import Consolidate
from epic_bench.tasks.fingerprints import TakeFingerprint
from epic_bench.tasks.jobs import Job, JobMeta, ShardNumber
from epic_bench.tasks.metrics import (
    Analyse,
    Assess,
    Gather,
    Judging,
    Origin,
    Predict,
    ReadTruth,
    ScoreBaselines,
    ScoreEntry,
)
from epic_bench.tasks.parameters import PATH_PARAMETERS
from epic_bench.tasks.plan import Plan
from epic_bench.tasks.sources import ModelLaunch
from epic_bench.tasks.task import Task

POSITIONS_PER_SHARD = 50_000_000


@dataclass
class AcceptedCase:
    """One entry on one challenge, which has passed validation.

    It has a `model` if the entry is a model, and a `source` if the entry is an uploaded submission.
    """

    participant: str
    # The participant's name in a form that is safe in paths and commands.
    key: str
    challenge: str
    position_count: int
    model: ModelLaunch | None = None
    # The name and checksum of the uploaded file.
    source: dict[str, Any] = field(default_factory=dict)
    # Whether an earlier run's copy of that file was found intact.
    has_kept_copy: bool = False

    @property
    def origin(self) -> Origin:
        return "model" if self.model else "upload"

    @property
    def meta(self) -> JobMeta:
        return JobMeta(self.key, self.challenge)


class Schedule(msgspec.Struct):
    """The jobs of OpenEBench's second and third steps, in a list for each process."""

    consolidate: Job
    predict: list[Job] = []
    gather: list[Job] = []
    read_truth: list[Job] = []
    # The challenges whose tasks each read the gold standard, and so wait for no saved truth.
    challenges_without_saved_truth: list[JobMeta] = []
    score: list[Job] = []
    baselines: list[Job] = []
    analyse: list[Job] = []
    assess: list[Job] = []
    fingerprint: list[Job] = []


def schedule_for(plan: Plan, cases: list[AcceptedCase]) -> Schedule:
    """The jobs that predict and score the accepted cases, check the carried truths, and consolidate.

    With `predict_only`, nothing is scored and no truth is checked.
    """
    schedule = Schedule(consolidate=Job(JobMeta(), _consolidation(plan)))
    for case in cases:
        if case.model:
            schedule.predict += _prediction_jobs(plan, case, case.model)
            schedule.gather.append(_gathering_job(plan, case))
    if not plan.parameters.predict_only:
        _add_scoring(schedule, plan, cases)
        schedule.fingerprint = _fingerprint_jobs(plan, schedule.baselines)
    return schedule


def _add_scoring(schedule: Schedule, plan: Plan, cases: list[AcceptedCase]) -> None:
    """Adds the jobs that read truths, score entries and baselines, and analyse, to `schedule`.

    An entry that came without `participants` or `rescore` also gets the job `Assess`. Nothing is added if
    `cases` is empty.
    """
    if not cases:
        return
    parameters = plan.parameters
    judging = _judging(plan)
    entered = {case.challenge for case in cases}
    with_baselines = entered.intersection(plan.baselines_if_entered).union(plan.baselines_anyway)

    for challenge in sorted(entered | with_baselines):
        meta = JobMeta(challenge=challenge)
        if parameters.is_truth_shared:
            schedule.read_truth.append(_job(plan, meta, ReadTruth(challenge_id=challenge, judging=judging)))
        else:
            schedule.challenges_without_saved_truth.append(meta)
        if challenge in with_baselines:
            schedule.baselines.append(
                _job(plan, meta, ScoreBaselines(challenge_id=challenge, judging=judging))
            )

    schedule.score = [_scoring_job(plan, case) for case in cases]
    if parameters.analyse:
        schedule.analyse = _analysis_jobs(plan, cases)
    if not parameters.is_batch:
        assess = Assess(naming=parameters.naming(), challenges=sorted(entered))
        schedule.assess.append(Job(JobMeta(), assess))


def _job(plan: Plan, meta: JobMeta, task: Task) -> Job:
    """A job for the task, with the challenge's files that the plan lists for the task's class."""
    return Job(meta, task, plan.challenges[task.challenge_id][type(task).__name__])


def _judging(plan: Plan) -> Judging:
    """The phase and threshold of the run, and whether its tasks share a saved truth."""
    return Judging(plan.settings.phase, plan.settings.noise_threshold, plan.parameters.is_truth_shared)


def _prediction_jobs(plan: Plan, case: AcceptedCase, model: ModelLaunch) -> list[Job]:
    """A `Predict` job for each shard: `--shards` of them, or else one per `POSITIONS_PER_SHARD`."""
    shards = plan.parameters.shards or math.ceil(case.position_count / POSITIONS_PER_SHARD)
    jobs = []
    for shard in range(shards):
        predict = Predict(
            participant=case.participant,
            challenge_id=case.challenge,
            model=model,
            prediction=plan.parameters.prediction_settings(),
            shard=shard,
            shards=shards,
        )
        job = _job(plan, case.meta, predict)
        job.model = model
        job.shard = ShardNumber(shard + 1, shards)
        jobs.append(job)
    return jobs


def _gathering_job(plan: Plan, case: AcceptedCase) -> Job:
    """The job that makes a model's submission from its shards."""
    gather = Gather(
        participant=case.participant,
        challenge_id=case.challenge,
        score_map=plan.parameters.score_map(),
        will_be_scored=not plan.parameters.predict_only,
        raw_output=plan.parameters.raw_output,
        folder=_submission_folder(plan, case),
    )
    return _job(plan, case.meta, gather)


def _scoring_job(plan: Plan, case: AcceptedCase) -> Job:
    """The job that scores the case's submission, and publishes it if it is a new upload."""
    score = ScoreEntry(
        participant=case.participant,
        challenge_id=case.challenge,
        judging=_judging(plan),
        origin=case.origin,
        source=case.source,
        otherdir=plan.real_otherdir,
        folder=_submission_folder(plan, case),
        kept_path=_kept_path(plan, case),
    )
    return _job(plan, case.meta, score)


def _submission_folder(plan: Plan, case: AcceptedCase) -> str:
    """The folder within `otherdir` for the entry's submissions. In a batch, each has its own."""
    if plan.parameters.is_batch:
        return str(PurePosixPath(KEPT_FOLDER, case.key))
    return KEPT_FOLDER


def _kept_path(plan: Plan, case: AcceptedCase) -> str | None:
    """The path of an earlier run's copy of the case's file, or None if there is no intact copy."""
    kept = plan.kept_file(case.participant, case.challenge)
    if kept and case.has_kept_copy:
        return kept.found
    return None


def _analysis_jobs(plan: Plan, cases: list[AcceptedCase]) -> list[Job]:
    """An `Analyse` job for each challenge that has a case in this run. Late entries are ignored."""
    origins_by_challenge: dict[str, dict[str, Origin]] = {}
    for case in cases:
        if case.participant not in plan.late_names:
            origins_by_challenge.setdefault(case.challenge, {})[case.participant] = case.origin
    jobs = []
    for challenge, origins in sorted(origins_by_challenge.items()):
        analyse = Analyse(challenge_id=challenge, judging=_judging(plan), origins=origins)
        jobs.append(_job(plan, JobMeta(challenge=challenge), analyse))
    return jobs


def _fingerprint_jobs(plan: Plan, baseline_jobs: list[Job]) -> list[Job]:
    """A `TakeFingerprint` job for each of the plan's `carried_truths`, with its earlier scores' settings.

    A challenge in `baseline_jobs` gets no such job, since the baselines' scores have a fingerprint too. An
    entry's score cannot serve in that way, because the run goes on if scoring an entry fails.
    """
    with_baselines = {job.meta.challenge for job in baseline_jobs}
    jobs = []
    for challenge, truth in sorted(plan.carried_truths.items()):
        if challenge in with_baselines:
            continue
        task = TakeFingerprint(
            challenge_id=challenge, phase=truth.settings.phase, noise_threshold=truth.settings.noise_threshold
        )
        jobs.append(Job(JobMeta(challenge=challenge), task, truth.files))
    return jobs


def _consolidation(plan: Plan) -> Consolidate:
    """The task that merges this run's scores with the earlier results, and ranks all entries."""
    parameters = plan.parameters
    standing = {
        name: {challenge: file.found for challenge, file in files.items() if file}
        for name, files in plan.standing.items()
    }
    return Consolidate(
        naming=parameters.naming(),
        settings=plan.settings,
        withdraw=parameters.withdraw,
        predict_only=parameters.predict_only,
        is_batch=parameters.is_batch,
        rescored=plan.rescored,
        late_names=plan.late_names,
        is_handed_back=plan.is_handed_back,
        outdir=plan.real_outdir,
        standing=standing,
        record=launch_record(plan),
        notes=plan.notes,
    )


def launch_record(plan: Plan) -> dict[str, Any]:
    """The versions and parameters of the launch, for `provenance.json`.

    Path parameters, `withdraw`, `help`, unset parameters and the credentials in a URL are left out. A run
    without entries records only `community_id` and `event_label`.
    """
    values = msgspec.structs.asdict(plan.parameters) | vars(plan.settings)
    if plan.parameters.predictor:
        values["predictor"] = re.sub("://.*@", "://", plan.parameters.predictor)
    if plan.parameters.has_entries:
        names = values.keys() - {*PATH_PARAMETERS, "help", "withdraw"}
    else:
        # No other parameter has an effect on a run that only ranks again.
        names = {"community_id", "event_label"}
    shown = {name: values[name] for name in sorted(names) if values[name] is not None}
    return {**plan.launch, "parameters": shown}
