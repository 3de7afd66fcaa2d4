"""What a participant hands in to be scored: one entry or several, each a submission, scores or a model."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, option
from epic_bench.mapping.maps import ScoreMap, Submission
from epic_bench.models.model import Model
from epic_bench.opening.arrays import from_named_arrays, labelled, meanings
from epic_bench.opening.locating import candidates_in, track_files
from epic_bench.opening.predictions import Predictions, Scores, open_predictions
from epic_bench.prediction.shards import predict_shard
from epic_bench.prediction.tiles import ModelSource
from epic_bench.storage.store import scratch
from epic_bench.storage.streams import as_path
from epic_bench.tracks.track import TrackFiles

Entries = Mapping[str, Scores] | Sequence[Scores] | Scores

log = logging.getLogger(__name__)


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def is_stream(entry: Any) -> bool:
    return _is_path(entry) and (os.fspath(entry) == "-" or as_path(entry).is_fifo())


def raw_scores_beside(entry: Any, challenge: Challenge) -> Path | None:
    """Of an entry that has been opened. A folder opens with two files only if `predict` left them both."""
    found = candidates_in(as_path(entry), challenge) if _is_path(entry) and as_path(entry).is_dir() else []
    return found[0] if len(found) == 2 else None


def _are_arrays_of_one_entry(given: Mapping[Any, Any], challenge: Challenge) -> bool:
    """Entries may be named like strands or contigs, but each of them is as large as the whole template."""
    template, arrays = challenge.template, list(labelled(given))
    if any(_is_path(each) or isinstance(each, TrackFiles | Model) for each in given.values()):
        return False
    if not any(meanings(label, template.contig_names) for label, _ in arrays):
        return False
    if any(math.prod(load().shape) != template.length for _, load in arrays):
        return True
    try:
        from_named_arrays(arrays, "the arrays", challenge)
    except InputError:
        return False
    if len(arrays) > 1:
        raise InputError(
            f"{', '.join(label for label, _ in arrays)} fit both as the arrays of one entry and as several "
            "entries. For one entry, put the dict in a list. For several, name them unlike any contig."
        )
    return True


def _is_one_entry(given: Any, challenge: Challenge) -> bool:
    """A mapping may be one entry's contigs, and a list its values or its two strands."""
    if isinstance(given, Mapping):
        return _are_arrays_of_one_entry(given, challenge)
    if isinstance(given, TrackFiles) or not isinstance(given, list | tuple):
        return True
    if not given or any(_is_path(each) or isinstance(each, Mapping | TrackFiles) for each in given[:2]):
        return False
    with suppress(ValueError):  # Rows of unequal lengths are no strand, and are refused later.
        if len(given) == 2 and np.shape(given[0]) == (challenge.template.strand_length,):
            return True
    return np.isscalar(given[0])


def listed_entries(entries: Iterable[Any]) -> dict[str, Any]:
    """Files are named by their paths. A track's two files, as a shell's `*.bw` lists them, are one entry."""
    named: dict[str, Any] = {}
    seen: list[TrackFiles] = []
    for number, entry in enumerate(entries, 1):
        path = entry.plus if isinstance(entry, TrackFiles) else entry
        if _is_path(entry) and (pair := track_files(as_path(entry))) and pair.plus != pair.minus:
            if as_path(entry) in pair:
                if pair in seen:
                    continue
                path = pair.plus
            seen.append(pair)
        name = os.fspath(path) if _is_path(path) else f"entry {number}"
        named[f"{name} ({number})" if name in named else name] = entry
    return named


def named_entries(entries: Entries, challenge: Challenge) -> dict[str, Scores]:
    given: Any = [entries] if _is_one_entry(entries, challenge) else entries
    named = (
        {str(name): given[name] for name in given} if isinstance(given, Mapping) else listed_entries(given)
    )
    if not named:
        raise InputError("There is no entry to score.")
    return named


@contextmanager
def _predicted(model: Model, challenge: Challenge) -> Iterator[Predictions]:
    source = ModelSource(model)
    with scratch(source.probe.dtype) as store:
        predict_shard(source, challenge, store)
        predictions = Predictions(challenge, lambda: store.pieces(0, len(store)))
        predictions.scale = source.record.get("scale")
        yield predictions


@contextmanager
def open_entry(
    name: str, entry: Scores | Model, challenge: Challenge, score_map: ScoreMap
) -> Iterator[Submission]:
    """A model is run over the test part. Faults get the entry's name, since an array has none of its own.

    Of a submission and the raw values that `predict` left beside it, a chosen `score_map` takes the values.
    """
    try:
        with (
            _predicted(entry, challenge)
            if isinstance(entry, Model)
            else open_predictions(entry, challenge, as_uploaded=not score_map)
        ) as predictions:
            yield (submission := Submission(predictions, score_map, is_final=predictions.is_text))
    except InputError as fault:
        if str(fault).startswith(name):
            raise
        raise type(fault)(f"{name}: {fault}") from fault
    if submission.is_unchanged and score_map and score_map != ScoreMap(round_only=True):
        unused = " and ".join(f"`{option(each)}`" for each, chosen in vars(score_map).items() if chosen)
        log.warning("%s is a submission, so it is scored as it is, without %s.", name, unused)
