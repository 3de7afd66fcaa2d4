"""The tasks of OEB's second step."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from epic_bench.array_types import Array
from epic_bench.consolidation.datasets import assessment_datasets
from epic_bench.consolidation.records import Score
from epic_bench.errors import InputError
from epic_bench.evaluation.analysis import analyse
from epic_bench.evaluation.baselines import score_baselines
from epic_bench.evaluation.scorer import Scorer
from epic_bench.leaderboard.robustness import places
from epic_bench.mapping.maps import ScoreMap
from epic_bench.oeb.datasets import Naming
from epic_bench.prediction.gathering import Shard, gather, in_template_order
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.shards import predict_shard
from epic_bench.storage.documents import write_json
from epic_bench.storage.store import Store
from epic_bench.storage.streams import checksum
from epic_bench.tasks.packing import unpacked
from epic_bench.tasks.sources import with_source
from epic_bench.tasks.task import Task, read, read_all, write
from epic_bench.uploads.validation import submission_levels

TRUTH = Path("truth.npz")


@contextmanager
def _staged_shards() -> Iterator[list[Shard]]:
    with ExitStack() as stack:
        shards = []
        for file in Path("shards").glob("*.json"):
            record, values = read(file, dict), file.with_suffix(".values")
            shards.append((record, Store(stack.enter_context(values.open("rb")), record["dtype"])))
        yield shards


class Predict(Task):
    """Gets one shard's raw values."""

    prediction: PredictionSettings
    shard: int
    shards: int

    def run(self) -> None:
        challenge = self.challenge()

        def work(source: Any) -> dict[str, Any]:
            with Path(f"shard{self.shard}.values").open("wb") as file:
                return predict_shard(
                    source, challenge, Store(file, source.probe.dtype), self.shard, self.shards
                )

        write(f"shard{self.shard}.json", with_source(challenge, self.prediction, work))


class Gather(Task):
    """Maps all shards to five decimals, as one submission in `folder`."""

    score_map: ScoreMap
    predict_only: bool
    raw_output: bool
    folder: str

    def run(self) -> None:
        with _staged_shards() as shards:
            output = Path(self.folder, f"{self.challenge_id}.txt.gz")
            raw = Path(self.folder, f"{self.challenge_id}.raw.npy") if self.raw_output else None
            gather(
                shards, self.challenge(), output, self.score_map, raw, will_be_scored=not self.predict_only
            )


class ReadTruth(Task):
    """Reads the gold standard once, for all entries of a run."""

    phase: str
    noise_threshold: float

    def scorer(self) -> Scorer:
        """From what this task left, or else from the gold standard itself."""
        challenge, saved = self.challenge(), TRUTH if TRUTH.exists() else None
        return Scorer(challenge, challenge, self.phase, self.noise_threshold, saved=saved)

    def levels(self, vector: Path, is_packed: bool) -> Iterator[Array]:
        """An uploaded file comes packed, and a model's submission as it is."""
        return unpacked(vector) if is_packed else submission_levels(vector, self.challenge().template)

    def run(self) -> None:
        TRUTH.unlink(missing_ok=True)  # A killed attempt may have left half of one.
        self.scorer().save(TRUTH)


class ScoreEntry(ReadTruth):
    """Its `origin` is the check of a file, or the record of a model's submission."""

    def run(self) -> None:
        scorer, origin, vector = self.scorer(), read(Path("origin.json"), dict), Path("vector")
        source = origin.get("source") or origin | {"sha256": checksum(vector)}
        result = scorer.score(self.levels(vector, is_packed="source" in origin))
        if scale := origin.get("scale"):
            try:
                with _staged_shards() as shards:
                    result = replace(result, profiles=scorer.profiles(in_template_order(shards), scale))
            except InputError as fault:
                logging.getLogger(__name__).warning("profiles.tsv has no figures for it. %s", fault)
        name, path = str(self.participant), origin.get("path")
        write("score.json", Score(name, self.challenge_id, result, source=source, path=path))


class Analyse(ReadTruth):
    """Reads the vector behind each score again. The two have the same number in their folders."""

    def run(self) -> None:
        vectors, metrics = {}, {}
        for vector in Path("vectors").iterdir():
            score = read(Path("scores", f"{vector.name}.json"), Score)
            vectors[score.participant_id] = vector, bool(score.path)
            metrics[score.participant_id] = score.result.metrics
        ranking = [*places(metrics)]
        analysis = analyse(self.scorer(), lambda name, use: use(self.levels(*vectors[name])), ranking)
        write("analysis.json", {self.challenge_id: analysis})


class ScoreBaselines(ReadTruth):
    def run(self) -> None:
        for name, result in score_baselines(self.challenge(), self.scorer(), Path()):
            write(f"{name}.score.json", Score(name, self.challenge_id, result, is_baseline=True))


class Assess(Task):
    """Joins a lone entry's scores into OEB's assessment datasets."""

    naming: Naming

    def run(self) -> None:
        scores = sorted(read_all("scores", Score), key=lambda score: score.challenge)
        write_json(Path("assessment_results.json"), assessment_datasets(self.naming, scores))
