"""The tasks of OpenEBench's second step, which run models and score submissions.

A *submission* has a score from 0 to 1 for each position. A *level* is such a score times 100,000, as an
integer. A `Score` holds the metrics of a whole submission. A *shard* is a share of a challenge's positions.
The *season* is the series of workflow runs that build on each other's results.

Validation imports this module too, so the heavy modules are imported only where they are used.
"""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.consolidation.datasets import assessment_datasets
from epic_bench.consolidation.records import Score
from epic_bench.errors import InputError
from epic_bench.mapping.maps import ScoreMap
from epic_bench.oeb.datasets import Naming
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.scoring.result import Result
from epic_bench.storage.documents import write_json
from epic_bench.storage.store import Store
from epic_bench.storage.streams import GZIP_MAGIC, checksum, first_bytes
from epic_bench.tasks.checking import UPLOAD, VECTOR
from epic_bench.tasks.packing import unpacked
from epic_bench.tasks.sources import ModelLaunch, with_source
from epic_bench.tasks.task import SiteError, Task, read, read_all, write
from epic_bench.uploads.validation import submission_levels

if TYPE_CHECKING:
    from epic_bench.evaluation.scorer import Scorer
    from epic_bench.prediction.gathering import Shard

Origin = Literal["upload", "model"]
"""Where a submission comes from, which gives its format: "upload" is packed, and "model" is gzipped text."""

SAVED_TRUTH = Path("truth.npz")

log = logging.getLogger(__name__)


class Judging(msgspec.Struct, frozen=True):
    """How a run's submissions are scored, and whether its tasks get the truth as `ReadTruth` saved it."""

    phase: str
    noise_threshold: float
    is_truth_saved: bool

    def scorer(self, challenge: Challenge) -> "Scorer":
        """A scorer from `truth.npz` if `is_truth_saved`, and otherwise from the staged gold standard."""
        from epic_bench.evaluation.scorer import Scorer

        saved = SAVED_TRUTH if self.is_truth_saved else None
        return Scorer(challenge, challenge, self.phase, self.noise_threshold, saved=saved)


class Predict(Task, kw_only=True):
    """Writes a model's raw values for shard number `shard` of `shards`, counted from 0.

    The outputs are `shard<N>.values` and the record `shard<N>.json`, which describes those values.
    """

    model: ModelLaunch
    prediction: PredictionSettings
    shard: int
    shards: int

    def run(self) -> None:
        """Runs the model over the shard. The record is written last, so it marks the shard as complete."""
        from epic_bench.prediction.shards import predict_shard

        challenge = self.challenge()

        def write_values(source: Any) -> dict[str, Any]:
            with Path(f"shard{self.shard}.values").open("wb") as file:
                store = Store(file, source.probe.dtype, "A shard's values in the work folder")
                return predict_shard(source, challenge, store, self.shard, self.shards)

        record = with_source(self.model, challenge, self.prediction, write_values)
        write(f"shard{self.shard}.json", record)


class Gather(Task, kw_only=True):
    """Maps the raw values of all shards to five decimals, as one submission in `folder`."""

    score_map: ScoreMap
    will_be_scored: bool
    # Whether the raw values are kept beside the submission.
    raw_output: bool
    folder: str

    def run(self) -> None:
        """Writes the submission and its record, from the shards that are staged in `shards/`."""
        from epic_bench.prediction.gathering import gather

        output = Path(self.folder, f"{self.challenge_id}.txt.gz")
        raw_output = Path(self.folder, f"{self.challenge_id}.raw.npy") if self.raw_output else None
        with _staged_shards() as shards:
            gather(
                shards,
                self.challenge(),
                output,
                self.score_map,
                raw_output,
                will_be_scored=self.will_be_scored,
            )


class ReadTruth(Task, kw_only=True):
    """Reads the gold standard once, and saves it as `truth.npz` for all entries of a run."""

    judging: Judging

    def run(self) -> None:
        """Reads the staged gold standard, and saves the positions that the phase scores."""
        from_gold_standard = msgspec.structs.replace(self.judging, is_truth_saved=False)
        scorer = from_gold_standard.scorer(self.challenge())
        # The workflow passes on any truth.npz that it finds, so a half-written file must not have that name.
        draft = Path("draft.npz")
        scorer.save(draft)
        draft.replace(SAVED_TRUTH)


class ScoreEntry(Task, kw_only=True):
    """Scores the submission that is staged as `vector`, and writes `score.json`.

    If `origin` is "upload", the file as it was sent is staged as `upload`. If `origin` is "model", the record
    of the prediction is staged as `prediction.json`, and the model's raw values in `shards/`.
    """

    judging: Judging
    origin: Origin
    # An upload's name and checksum.
    source: dict[str, Any]
    # The submission is published in `otherdir`/`folder`, unless an earlier run has a copy at `kept_path`.
    otherdir: str
    folder: str
    kept_path: str | None = None

    def run(self) -> None:
        """Scores the submission, and writes the `Score` with the path of the submission's published copy."""
        challenge = self.challenge()
        try:
            scorer = self.judging.scorer(challenge)
        except InputError as fault:
            raise SiteError(f"The truth of {self.challenge_id} cannot be used. {fault}") from fault
        digest = hashlib.sha256()
        result = scorer.score(_hashed_chunks(_levels(VECTOR, self.origin, challenge), digest.update))

        if self.origin == "model":
            record = read(Path("prediction.json"), dict)
            source = record | {"sha256": checksum(VECTOR)}
            result = _with_profiles(result, scorer, record.get("scale"))
            path = self._published_path(f"{self.challenge_id}.txt.gz")
        else:
            source = self.source
            path = self.kept_path or self._keep_upload()
        score = Score(
            str(self.participant),
            self.challenge_id,
            result,
            source=source,
            path=path,
            values_sha256=digest.hexdigest(),
        )
        write("score.json", score)

    def _keep_upload(self) -> str:
        """Links the upload into `folder`, which the workflow publishes. Returns the published path."""
        is_gzipped = first_bytes(UPLOAD).startswith(GZIP_MAGIC)
        name = f"{self.challenge_id}.txt.gz" if is_gzipped else f"{self.challenge_id}.txt"
        link = Path(self.folder, name)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(UPLOAD.resolve())
        return self._published_path(name)

    def _published_path(self, name: str) -> str:
        return str(PurePosixPath(self.otherdir, self.folder, name))


class ScoreBaselines(Task, kw_only=True):
    """Trains the baselines on the challenge's train part, and writes a score for each."""

    judging: Judging

    def run(self) -> None:
        """Writes `<name>.score.json` for each baseline."""
        from epic_bench.evaluation.baselines import score_baselines

        challenge = self.challenge()
        scorer = self.judging.scorer(challenge)
        # The task's own folder, since a cluster node's temporary folder may be small.
        scratch_folder = Path.cwd()
        for name, result in score_baselines(challenge, scorer, scratch_folder):
            write(f"{name}.score.json", Score(name, self.challenge_id, result, is_baseline=True))


class Analyse(Task, kw_only=True):
    """Reads the submissions of a challenge again to compare them, and writes `analysis.json`.

    The submission behind `scores/N.json` is staged as `vectors/N`. Only the participants in `origins` are
    analysed. Late entries are not listed there.
    """

    judging: Judging
    origins: dict[str, Origin]

    def run(self) -> None:
        """Analyses the staged submissions of the participants in `origins`, if there are any."""
        from epic_bench.evaluation.analysis import analyse
        from epic_bench.leaderboard.robustness import places

        vectors = {}
        metrics = {}
        for vector in Path("vectors").iterdir():
            score = read(Path("scores", f"{vector.name}.json"), Score)
            if score.participant_id in self.origins:
                vectors[score.participant_id] = vector
                metrics[score.participant_id] = score.result.metrics
        if not vectors:
            return
        challenge = self.challenge()

        def read_entry(name: str, consume: Callable[[Iterable[Array]], Any]) -> Any:
            return consume(_levels(vectors[name], self.origins[name], challenge))

        best_first = list(places(metrics))
        analysis = analyse(self.judging.scorer(challenge), read_entry, best_first)
        write("analysis.json", {self.challenge_id: analysis})


class Assess(Task, kw_only=True):
    """Writes the scores of a run's only entry as OpenEBench's assessment datasets."""

    naming: Naming
    challenges: list[str]

    def run(self) -> None:
        """Writes `assessment_results.json`, or nothing if any of `challenges` has no staged score."""
        scores = sorted(read_all("scores", Score), key=lambda score: score.challenge)
        if [score.challenge for score in scores] == self.challenges:
            write_json(Path("assessment_results.json"), assessment_datasets(self.naming, scores))


def _levels(vector: Path, origin: Origin, challenge: Challenge) -> Iterator[Array]:
    """Yields a staged submission's levels, in chunks. `origin` says which format the file has."""
    if origin == "upload":
        return unpacked(vector)
    return submission_levels(vector, challenge.template)


def _hashed_chunks(chunks: Iterable[Array], update: Callable[[memoryview], None]) -> Iterator[Array]:
    """Yields the chunks unchanged, and passes each to a hash's `update` as little-endian int32."""
    for chunk in chunks:
        update(np.ascontiguousarray(chunk, "<i4").data)
        yield chunk


def _with_profiles(result: Result, scorer: "Scorer", scale: str | None) -> Result:
    """The result with its `profiles` (jsd, profile_r and log_count_r), from a model's staged raw values.

    `scale` says whether the raw values are linear or logarithms. The result is returned as it is if the scale
    is unknown, and also, with a warning, if the raw values cannot be read as rates.
    """
    from epic_bench.prediction.gathering import in_template_order

    if not scale:
        return result
    try:
        with _staged_shards() as shards:
            return replace(result, profiles=scorer.profiles(in_template_order(shards), scale))
    except InputError as fault:
        log.warning("profiles.tsv has no figures for it. %s", fault)
        return result


@contextmanager
def _staged_shards() -> Iterator[list["Shard"]]:
    """Opens the shards in `shards/`, and yields a list of (record, raw values) with a pair for each."""
    with ExitStack() as open_files:
        shards = []
        for record_file in Path("shards").glob("*.json"):
            record = read(record_file, dict)
            values = open_files.enter_context(record_file.with_suffix(".values").open("rb"))
            shards.append((record, Store(values, record["dtype"])))
        yield shards
