"""How one task tells the workflow which others to run. The workflow only stages and joins their files."""

import msgspec

from epic_bench.tasks.sources import ModelLaunch
from epic_bench.tasks.task import Task


class JobMeta(msgspec.Struct, frozen=True, omit_defaults=True):
    """The entry and the challenge that a job is about. Either is None if the job concerns no single one.

    `entry` is the participant's name in a form that is safe in paths. The workflow uses a `JobMeta` as the
    key that joins a job to the files of earlier jobs.
    """

    entry: str | None = None
    challenge: str | None = None


class ShardNumber(msgspec.Struct, frozen=True):
    """Which shard a task predicts, from 1 to `count`. A shard is a share of a challenge's positions."""

    number: int
    count: int


class Job(msgspec.Struct):
    """A task to run, and what the workflow needs in order to stage it. Paths are those outside the task."""

    meta: JobMeta
    task: Task
    challenge_files: list[str] = []

    # Only a `Check` job has these: the uploaded file, and an ONNX model's external weights if it has any.
    upload: list[str] = []
    weights: list[str] = []

    # `Probe` and `Predict` jobs have a `model`. Only `Predict` jobs have a `shard`.
    model: ModelLaunch | None = None
    shard: ShardNumber | None = None
