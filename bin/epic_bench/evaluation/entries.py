"""Opening an entry as a `Submission`, whether the entry is a submission file, raw scores or a model.

A map turns raw scores into a submission's five decimals.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, option
from epic_bench.mapping.maps import ScoreMap, Submission
from epic_bench.models.model import AnyModel
from epic_bench.opening.locating import candidates_in, files_behind, track_files
from epic_bench.opening.predictions import Predictions, Scores, open_predictions
from epic_bench.storage.inputs import open_input
from epic_bench.storage.store import Store, scratch
from epic_bench.storage.streams import STDIN_NAMES, as_path
from epic_bench.tracks.track import TrackFiles
from epic_bench.vectors.wig_pair import pair_name

if TYPE_CHECKING:
    from epic_bench.prediction.model_source import ModelSource

Entry = Scores | AnyModel

log = logging.getLogger(__name__)


class ModelPredictions(Predictions):
    """A model's predictions, read from `store`.

    `scale` (log, linear or log1p) and `weights_sha256` are those in the model's record, or None if unknown.
    """

    def __init__(self, challenge: Challenge, store: Store, source: "ModelSource") -> None:
        super().__init__(challenge, lambda: store.pieces(0, len(store)))
        self.scale = source.record.get("scale")
        self.weights_sha256: str | None = source.record.get("weights_sha256")


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def is_folder(entry: Any) -> bool:
    return is_path(entry) and as_path(entry).is_dir()


def is_stream(entry: Any) -> bool:
    """Whether the entry is standard input or a named pipe, which can be read only once."""
    return is_path(entry) and (os.fspath(entry) in STDIN_NAMES or as_path(entry).is_fifo())


def _files_of(entry: Any, challenge: Challenge) -> list[Path]:
    """The files that the entry's scores for the challenge may be read from, without reading them.

    The list is empty for arrays, models, standard input and pipes.
    """
    if isinstance(entry, TrackFiles):
        return [as_path(file) for file in entry]
    if not is_path(entry) or is_stream(entry):
        return []
    paths = [as_path(entry)]
    if is_folder(entry):
        found = candidates_in(as_path(entry), challenge)
        paths = [Path(pair_name(path)) for path in found] or paths
    files: list[Path] = []
    for path in paths:
        files += track_files(path) or [path, *files_behind(path)]
    return files


def watch_entries(entries: Iterable[Any], challenge: Challenge) -> None:
    """Opens each entry's files once, so that `watching_inputs` notices if one is replaced before it is read.

    Errors are ignored here, since reading the entry will report them.
    """
    for entry in entries:
        with suppress(InputError, OSError):
            for file in _files_of(entry, challenge):
                if file.is_file():
                    with open_input(file):
                        pass


def _is_model(entry: object) -> bool:
    """Whether the entry is a model, an ensemble, or a dict of those by challenge id."""
    if isinstance(entry, dict):
        return any(isinstance(value, AnyModel) for value in entry.values())
    return isinstance(entry, AnyModel)


def _model_for(entry: Any, challenge: Challenge) -> AnyModel:
    """The model or ensemble that the entry has for this challenge, ready to run."""
    from epic_bench.models.loading import resolve

    return resolve(entry, challenge_id=challenge.id, species=challenge.settings.species)


def raw_scores_beside(entry: Any, challenge: Challenge) -> Path | None:
    """The `.npy` file of raw scores that `predict` left beside a submission.

    Returns None unless the entry is a folder with both files. The entry must have been opened before, since
    opening refuses two files that are not from the same prediction.
    """
    found = candidates_in(as_path(entry), challenge) if is_folder(entry) else []
    if len(found) != 2:
        return None
    array, _submission = found
    return array


@contextmanager
def _model_predictions(entry: Any, challenge: Challenge) -> Iterator[Predictions]:
    """Runs the entry's model over the test part, and gives its predictions, held in a scratch file."""
    # These are slow to import, and most entries are files.
    from epic_bench.prediction.model_source import ModelSource
    from epic_bench.prediction.shards import predict_shard

    source = ModelSource(_model_for(entry, challenge))
    with scratch(source.probe.dtype) as store:
        predict_shard(source, challenge, store)
        yield ModelPredictions(challenge, store, source)


@contextmanager
def _naming_faults(name: str) -> Iterator[None]:
    """Prefixes the message of any `InputError` with the entry's name, unless it begins with that name."""
    try:
        yield
    except InputError as fault:
        if str(fault).startswith((f"{name}:", f"{name} ", f"{name},", str(Path(name)) + os.sep)):
            raise
        raise type(fault)(f"{name}: {fault}") from fault


def check_has_challenge(name: str, entry: Any, challenge: Challenge) -> None:
    """Raises if the entry is a folder, or a dict of models, with nothing for the challenge.

    It reads no scores, so it can be called for all entries before any is scored.
    """
    with _naming_faults(name):
        if isinstance(entry, Mapping) and _is_model(entry) and challenge.id not in entry:
            raise InputError(f"It has models for {', '.join(entry)}, but none for {challenge.id}.")
        if is_folder(entry) and not candidates_in(as_path(entry), challenge):
            # It may still hold one array under another name. Opening that reads only its header.
            with open_predictions(entry, challenge):
                pass


@contextmanager
def open_entry(
    name: str, entry: Any, challenge: Challenge, score_map: ScoreMap, *, sparse: bool = False
) -> Iterator[Submission]:
    """Opens the entry as a submission under `score_map`. A model is first run over the test part.

    A submission in a text file is never mapped again, and a warning says so if a map other than rounding was
    chosen. But if a map was chosen and the entry is a folder that also has the raw scores from `predict`,
    those are mapped. An `InputError` is prefixed with the entry's `name`.
    """
    predictions_context: AbstractContextManager[Predictions]
    if _is_model(entry):
        predictions_context = _model_predictions(entry, challenge)
    else:
        predictions_context = open_predictions(entry, challenge, as_uploaded=not score_map, sparse=sparse)
    with _naming_faults(name), predictions_context as predictions:
        submission = Submission(predictions, score_map, is_final=predictions.is_text)
        yield submission
    if submission.is_unchanged and score_map and score_map != ScoreMap(round_only=True):
        unused = [f"`{option(setting)}`" for setting, chosen in vars(score_map).items() if chosen]
        log.warning("%s is a submission, so it is scored as it is, without %s.", name, " and ".join(unused))
