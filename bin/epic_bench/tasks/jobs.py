"""How one task tells the workflow which others to run. The workflow only stages and joins their files."""

import msgspec

from epic_bench.tasks.sources import ModelLaunch
from epic_bench.tasks.task import Task


class JobMeta(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a job is about: an entry's key and a challenge's id, as far as it has them.

    The workflow joins a job to the files of earlier jobs by this.
    """

    entry: str | None = None
    challenge: str | None = None


class ShardNumber(msgspec.Struct, frozen=True):
    """Which of the `count` shares of a challenge's positions a task predicts, from 1."""

    number: int
    count: int


class Job(msgspec.Struct):
    """A task to run, and what the workflow needs in order to stage it. Paths are those outside the task."""

    meta: JobMeta
    task: Task
    challenge_files: list[str] = []

    # Only the job that checks an upload has these. The weights are an ONNX model's, if they lie apart.
    upload: list[str] = []
    weights: list[str] = []

    # Only a job that runs a model has these.
    model: ModelLaunch | None = None
    shard: ShardNumber | None = None
