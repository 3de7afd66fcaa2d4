"""The workflow's parameters, in their own types. `nextflow_schema.json` says what each of them means."""

import json
from typing import Any

import msgspec

from epic_bench.mapping.maps import ScoreMap
from epic_bench.oeb.datasets import Naming
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.storage.installation import WORKFLOW_DIR

Rule = dict[str, Any]
"""One parameter's part of the schema. A path's rule has `format`, and an input path's has `exists` too."""


def _read_rules() -> dict[str, Rule]:
    """Each parameter's rule by its name, from all groups of the schema."""
    schema = json.loads((WORKFLOW_DIR / "nextflow_schema.json").read_bytes())
    rules: dict[str, Rule] = {}
    for group in schema["$defs"].values():
        rules |= group["properties"]
    return rules


RULES = _read_rules()
PATH_PARAMETERS = [name for name, rule in RULES.items() if "format" in rule]
OUTPUTS = [name for name in PATH_PARAMETERS if not RULES[name].get("exists")]


class Parameters(msgspec.Struct, frozen=True):
    """The checked parameters. Paths are absolute. A parameter with no default is None unless it was given."""

    input: str | None
    participant_id: str | None
    challenges_ids: str | None
    public_ref_dir: str | None
    goldstandard_dir: str | None
    assess_dir: str | None
    community_id: str
    outdir: str
    otherdir: str
    statsdir: str
    validation_result: str
    assessment_results: str
    data_model_export_dir: str

    predictor: str | None
    participants: str | None
    rescore: str | None
    uploads: str | None
    withdraw: list[str]
    phase: str | None
    noise_threshold: float | None
    baselines: bool | None
    late: bool | None
    analyse: bool
    predict_only: bool
    event_label: str | None
    image_dir: str | None
    image_registry: str | None
    image_digest: str | None
    help: bool

    shards: int | None
    window: int
    context: int
    task_type: str
    species: str | None
    cell_type: str | None
    wire_format: str | None
    rank_power: float | None
    divide: bool
    round_only: bool
    zero_n: bool
    raw_output: bool
    predictor_args: str | None
    predictor_network: bool
    predictor_gpu: bool
    predictor_cpus: int
    predictor_memory: float
    predictor_hours: float
    startup_timeout: float
    request_timeout: float

    @property
    def has_entries(self) -> bool:
        """Whether any parameter gives entries. A run without entries only ranks the earlier results again."""
        return bool(self.input or self.predictor or self.participants or self.rescore)

    @property
    def is_batch(self) -> bool:
        """Whether the entries come from `participants` or `rescore`, even if there is only one entry."""
        return bool(self.participants or self.rescore)

    @property
    def is_truth_shared(self) -> bool:
        """Whether the task `ReadTruth` saves each challenge's truth once, for all the scoring tasks.

        True if `is_batch`, except with `predict_only`. The saved truth puts test counts in the work folder,
        which OpenEBench hands to the participant if the run fails. So in a run of one entry, as OpenEBench's
        are, each scoring task reads the gold standard itself.
        """
        return self.is_batch and not self.predict_only

    @property
    def earlier_dir(self) -> str | None:
        """The folder of earlier results: `assess_dir`, or else `rescore`. None with `predict_only`."""
        if self.predict_only:
            return None
        return self.assess_dir or self.rescore

    @property
    def chosen_challenges(self) -> list[str]:
        """The ids in `challenges_ids`, sorted. The list is empty if none were named."""
        words = (self.challenges_ids or "").replace(",", " ").split()
        return sorted(set(words))

    @property
    def predictor_url(self) -> str | None:
        """`predictor` if that is a URL, and otherwise None."""
        if self.predictor and self.predictor.lower().startswith(("http://", "https://")):
            return self.predictor
        return None

    @property
    def docker_image(self) -> str | None:
        """`predictor` if that names a Docker image, and None if it is a URL or was not given."""
        return None if self.predictor_url else self.predictor

    def naming(self) -> Naming:
        """The community's id and the event's label, from which OpenEBench's dataset ids are made."""
        return Naming(self.community_id, self.event_label)

    def prediction_settings(self) -> PredictionSettings:
        """The settings for requests to a model.

        The timeouts are left out, so that -resume with longer timeouts keeps the finished shards.
        """
        return PredictionSettings(
            task_type=self.task_type,
            species=self.species,
            cell_type=self.cell_type,
            window=self.window,
            context=self.context,
            wire_format=self.wire_format,
        )

    def score_map(self) -> ScoreMap:
        """The map from a model's raw values to a submission's scores, from 0 to 1 with five decimals."""
        return ScoreMap(
            rank_power=self.rank_power,
            divide=self.divide,
            zero_n=self.zero_n,
            round_only=self.round_only,
        )
