"""A model run over every challenge in a folder, such as EPIC's five species."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from epic_bench.api.by_challenge import ByChallenge, challenges_in, for_each, without_practice
from epic_bench.api.species import check_output_folder
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, option
from epic_bench.mapping.maps import ScoreMap
from epic_bench.models.loading import ModelChoice, load_script
from epic_bench.prediction.gathering import source_description
from epic_bench.prediction.kept_folder import discard_kept_values, kept_folder
from epic_bench.prediction.running import check_before_waiting, keep_shard, open_model, write_prediction
from epic_bench.prediction.shards import Share
from epic_bench.prediction.source import ValueSource
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import PathLike

Record = dict[str, Any]
Rows = list[list[str]]

log = logging.getLogger(__name__)


class FolderRun:
    """A prediction for several challenges, which writes `ID.txt.gz` for each into the folder `output`.

    The folder `raw_output`, if given, gets `ID.npy`. `open_source` gives a challenge's model or Predictor.
    """

    def __init__(
        self,
        open_source: Callable[[Challenge], ValueSource],
        challenges: list[Challenge],
        output: PathLike,
        raw_output: PathLike | None,
    ) -> None:
        self._open_source = open_source
        self._challenges = challenges
        self._folder = check_output_folder(output)
        self._raw_folder = check_output_folder(raw_output) if raw_output else None
        for challenge in challenges:
            check_before_waiting(challenge, self._submission(challenge), self._raw_file(challenge))

    def _submission(self, challenge: Challenge) -> Path:
        return self._folder / f"{challenge.id}.txt.gz"

    def _raw_file(self, challenge: Challenge) -> Path | None:
        return self._raw_folder / f"{challenge.id}.npy" if self._raw_folder else None

    def keep_shards(self, share: Share) -> ByChallenge[Record]:
        """Predicts the same shard of every challenge, and returns the records of the values kept on disk."""

        def work(challenge: Challenge) -> tuple[Record, Rows]:
            open_source = partial(self._open_source, challenge)
            kept = keep_shard(open_source, challenge, self._submission(challenge), share)
            return kept, [[source_description(kept)["name"], f"{kept['positions']:,}", kept["kept_in"]]]

        return for_each(self._challenges, ["model", "positions", "kept in"], work)

    def write_submissions(self, score_map: ScoreMap) -> ByChallenge[Record]:
        """Writes every challenge's submission, and returns their records.

        All raw values stay on disk until the last submission is written, so that a stopped run predicts no
        challenge twice.
        """
        written: list[Path] = []

        def work(challenge: Challenge) -> tuple[Record, Rows]:
            """Writes one submission, and returns its record and its row of the table."""
            open_source = partial(self._open_source, challenge)
            submission = self._submission(challenge)
            raw_file = self._raw_file(challenge)
            record = write_prediction(
                open_source, challenge, submission, score_map, raw_file, keep_values=True
            )
            written.append(submission)
            return record, [[source_description(record)["name"], str(submission), record["mapping"]["map"]]]

        try:
            records = for_each(self._challenges, ["model", "file", "map"], work)
        except BaseException:
            if written:
                log.warning(
                    "The values of the finished challenges stay in %s, so that the same run need not predict "
                    "them again. It deletes them once all are written.",
                    ", ".join(str(kept_folder(submission)) for submission in written),
                )
            raise
        for submission in written:
            discard_kept_values(submission)
        return records


def challenges_with_model(challenges: list[Challenge], model: ModelChoice) -> list[Challenge]:
    """Returns the challenges to run: all of them, unless `model` is a dict by challenge id.

    A dict may lack EPIC's practice species, which is then left out. Any other challenge without a model
    raises an `InputError`.
    """
    if not isinstance(model, Mapping):
        return challenges
    taken = without_practice(challenges, lambda challenge: challenge.id in model)
    lacking = [challenge.id for challenge in taken if challenge.id not in model]
    if lacking:
        known = ", ".join(map(str, model)) or "none"
        raise InputError(
            f"There is no model for {', '.join(lacking)}, only for: {known}. To leave a challenge out, name "
            f"the others in `{option('only')}`."
        )
    return taken


@watching_inputs()
def predict_all(
    model: ModelChoice,
    challenges: PathLike,
    output: PathLike,
    *,
    only: Sequence[str] = (),
    shard: tuple[int, int] | None = None,
    raw_output: PathLike | None = None,
    rank_power: float | None = None,
    divide: bool = False,
    zero_n: bool = False,
    round_only: bool = False,
    batch_size: int | None = None,
    species: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> ByChallenge[Record]:
    """`predict` for each challenge in a folder. If some fail, it does the others and then raises.

    A stopped run resumes when the same call is made again.

    Args:
        model: What `predict` takes, or a dict of those by challenge id.
        challenges: The folder that holds the challenges.
        output: The folder that gets `ID.txt.gz` and `ID.prediction.json` for each.
        only: The ids of the challenges to take. By default all.
        shard: `(i, n)` runs only share `i` of `n` of each challenge, as for `predict`.
        raw_output: A folder that gets each challenge's raw scores as `ID.npy`. It may be `output` itself.
        rank_power, divide, zero_n, round_only, batch_size, species, settings: As for `predict`.

    Example:
        >>> models = {"toyFly": "fly.onnx", "toyBug_2.0": "bug.onnx"}
        >>> print(predict_all(models, "test_data", "uploads"))
    """
    score_map = ScoreMap(rank_power, divide, zero_n, round_only)
    present = challenges_in(challenges, only)
    model = load_script(model)
    taken = challenges_with_model(present, model)
    open_source = partial(open_model, model, batch_size=batch_size, species=species, settings=settings)
    run = FolderRun(open_source, taken, output, raw_output)
    if shard is not None:
        return run.keep_shards(Share.of(shard))
    return run.write_submissions(score_map)
