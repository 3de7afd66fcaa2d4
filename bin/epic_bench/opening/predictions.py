"""An entry's scores in template order, opened once from whichever form the user has them in."""

import os
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, option
from epic_bench.models.model import Model
from epic_bench.opening.arrays import Read, by_label, from_named_arrays, from_whole_array, labelled
from epic_bench.opening.locating import array_files, scores_in, track_files
from epic_bench.opening.raw import BIN_NAMES, TypedFile, raw_array
from epic_bench.opening.score_tracks import ScoreTrack
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.archives import is_zip
from epic_bench.storage.store import Store, scratch
from epic_bench.storage.streams import as_path, first_bytes
from epic_bench.tracks.tables import RECORD
from epic_bench.tracks.track import TrackFiles
from epic_bench.vectors.binary import CHUNK_VALUES, as_array
from epic_bench.vectors.chunk import Chunk, has_five_decimals, nearest_levels
from epic_bench.vectors.counts import Counts
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.npy import NPY_MAGIC, LazyArray, map_npy, open_npz
from epic_bench.vectors.vector import Length, Source, Vector

Scores = Source | Mapping[Any, Any] | TrackFiles | Counts


class RawScoresError(Exception):
    """The scores turned out to be no submission."""


def _exact_levels(values: Array) -> Array:
    """Of values that lie in 0..1 and have five decimals, as nearly as their type can hold those."""
    if values.min(initial=0) < 0 or values.max(initial=0) > 1:
        raise RawScoresError
    levels = nearest_levels(values)
    exact = levels / TOP_LEVEL
    # At a power of two, the nearest five decimals may round to the next number below.
    unsure = exact.astype(values.dtype, copy=False) != values
    if np.any(2 * np.abs(exact[unsure] - values[unsure]) > np.spacing(values[unsure])):
        raise RawScoresError
    return levels


class Predictions:
    """Each call of `read` gives the scores anew, in chunks. Minus infinity is the lowest score.

    `to_rank` differs from `read` only for a track, whose gaps it always sets below its rows.
    """

    is_text = False
    scale: str | None = None  # log or linear, if a model says that its scores are rates.

    def __init__(self, challenge: Challenge, read: Read, to_rank: Read | None = None) -> None:
        self.challenge, self.read, self.to_rank = challenge, read, to_rank or read

    def levels(self) -> Iterator[Array]:
        """The scores as the submission that they are. Raw ones raise, mostly at the first chunk."""
        return map(_exact_levels, self.read())

    @cached_property
    def are_raw(self) -> bool:
        try:
            deque(self.levels(), maxlen=0)
        except RawScoresError:
            return True
        return False

    @cached_property
    def _lowest_score(self) -> float:
        """0 if all finite scores are above that, and else a thousandth of their range below the lowest."""
        low, high = np.inf, -np.inf
        for values in self.read():
            low = min(low, float(values.min(initial=np.inf, where=values != -np.inf)))
            high = max(high, float(values.max(initial=-np.inf)))
        if low > 0:
            return 0.0
        lowest = low - max((high / 1000 - low / 1000) or 1, -low / 2**20)
        # In single precision where it can be, so that a bigWig holds it exactly.
        return float(np.float32(lowest)) if 1e-30 < -lowest < 1e30 else max(lowest, -sys.float_info.max)

    def finite(self) -> Iterator[Array]:
        """For arithmetic and for export, with a number in place of minus infinity."""
        for values in self.read():
            is_finite = values.min(initial=0) > -np.inf
            yield values if is_finite else np.where(values == -np.inf, np.float64(self._lowest_score), values)


class _VectorPredictions(Predictions):
    """In a format of EPIC's scorer. Long decimals are far slower to parse than to read back from a store."""

    def __init__(self, challenge: Challenge, vector: Vector, store: Store) -> None:
        super().__init__(challenge, self._values)
        self.is_text, self._vector, self._store = vector.kind == "txt", vector, store
        self._was_opened = False
        # How many chunks come before the stored ones, once a reading has reached the end.
        self._unstored: int | None = None

    def _parse(self) -> Iterator[Chunk]:
        vector, template = self._vector, self.challenge.template
        if self._was_opened and (vector.is_stdin or Path(str(vector.source)).is_fifo()):
            raise InputError("The scores are read more than once, so give a file and not standard input.")
        self._was_opened = True
        return vector.chunks(FaultLog(template.locate, allows_minus_infinity=True), Length(template.length))

    def levels(self) -> Iterator[Array]:
        return (each.dense() if each.are_levels else _exact_levels(each.values()) for each in self._parse())

    def _values(self) -> Iterator[Array]:
        if self._unstored is not None:
            yield from (chunk.values() for chunk in islice(self._parse(), self._unstored))
            yield from self._store.pieces(0, len(self._store))
            return
        unstored = stored = 0
        for chunk in self._parse():
            values = chunk.values()
            if stored or (self._vector.is_text and not has_five_decimals(values[::64]).all()):
                self._store.write(stored, values)
                stored += len(values)
            else:
                unstored += 1
            yield values
        self._unstored = unstored


def _from_counts(counts: Counts, challenge: Challenge) -> Read:
    if counts.length != challenge.template.length:
        raise InputError(
            f"The counts have {counts.length} positions, but the {challenge.part} part of {challenge.id} has "
            f"{challenge.template.length}. To export train counts, give `convert` {option('part', 'train')}."
        )

    def read() -> Iterator[Array]:
        for start in range(0, counts.length, CHUNK_VALUES):
            values = np.zeros(min(CHUNK_VALUES, counts.length - start))
            within = slice(*counts.offsets.searchsorted((start, start + len(values))))
            values[counts.offsets[within] - start] = counts.values[within]
            yield values

    return read


def _holds_arrays(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".npz" or (path.is_file() and is_zip(path))


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy" or first_bytes(path).startswith(NPY_MAGIC)


def _from_file(file: os.PathLike[str], challenge: Challenge, stack: ExitStack) -> Predictions:
    path, template = as_path(file), challenge.template
    dtype = file.dtype if isinstance(file, TypedFile) else ""
    vector = Vector.of(path, dtype=BIN_NAMES.get(dtype, "float"))
    if path.is_dir():
        if not (files := array_files(path)):
            has = ", ".join(sorted(each.name for each in path.iterdir())[:10]) or "nothing"
            raise InputError(f"{path} has no .npy file, and nothing named for {challenge.id}. It has {has}.")
        arrays = [(each.stem, partial(LazyArray.of, partial(map_npy, each))) for each in files]
        read = from_named_arrays(arrays, vector.name, challenge)
    elif _holds_arrays(path):
        if not (path.is_file() and is_zip(path)):
            raise InputError(f"{path} is missing, or is no .npz file.")
        read = from_named_arrays(stack.enter_context(open_npz(path)), vector.name, challenge)
    elif _is_npy(path):
        read = from_whole_array(LazyArray.of(partial(map_npy, path)), vector.name, template)
    elif raw := raw_array(path, dtype, template.length):
        read = from_whole_array(raw, vector.name, template)
    elif dtype and (vector.kind != "bin" or dtype not in BIN_NAMES):
        raise InputError(f"{path} is missing, gzipped or text, so it cannot be read as raw {dtype}.")
    else:
        return _VectorPredictions(challenge, vector, stack.enter_context(scratch(np.float64)))
    return Predictions(challenge, read)


def needs_template(scores: Scores) -> bool:
    if isinstance(scores, str | os.PathLike):
        return _holds_arrays(as_path(scores)) or track_files(as_path(scores)) is not None
    return isinstance(by_label(scores), Mapping | TrackFiles | Counts)


def is_plain_vector(scores: Any) -> bool:
    """Whether EPIC's scorer would take the scores as they are."""
    if needs_template(scores):
        return False
    is_path = isinstance(scores, str | os.PathLike)
    if is_path and not _is_npy(as_path(scores)):
        return True
    array = map_npy(as_path(scores)) if is_path else as_array(scores, "the predictions")
    return array.ndim == 1 and (array.dtype.kind != "f" or array.min(initial=0) != -np.inf)


def locate(scores: Scores, challenge: Challenge, *, as_uploaded: bool = False) -> Scores:
    """With the files that a path stands for in its place. `as_uploaded` is as for `scores_in`."""
    if isinstance(scores, Model):
        raise InputError("This is a model, not its scores. `predict` saves those as its `raw_output`.")
    if isinstance(scores, TrackFiles):
        return TrackFiles(*map(as_path, scores))
    if isinstance(scores, TypedFile) or not isinstance(scores, str | os.PathLike):
        return cast(Scores, by_label(scores))
    if (path := as_path(scores)).suffix.lower() == ".onnx":
        raise InputError(f"{path} is a model, not its scores. `predict` makes those.")
    if path.is_dir():
        path = scores_in(path, challenge, as_uploaded=as_uploaded) or path
    return track_files(path) or path


def input_files(located: Scores) -> list[Path]:
    """Of what `locate` gave."""
    given = located if isinstance(located, TrackFiles) else [located]
    paths = [Path(each) for each in given if isinstance(each, os.PathLike)]
    return [file.resolve() for path in paths for file in (array_files(path) or [path])]


@contextmanager
def open_predictions(
    source: Scores, challenge: Challenge, *, as_uploaded: bool = False
) -> Iterator[Predictions]:
    """Every command's way in: for arrays, tracks, vectors, and files or folders of those."""
    source = locate(source, challenge, as_uploaded=as_uploaded)
    with ExitStack() as stack:
        if isinstance(source, TrackFiles):
            track = ScoreTrack(source, challenge, stack.enter_context(scratch(RECORD)))
            yield Predictions(challenge, track.read, track.to_rank)
        elif isinstance(source, os.PathLike):
            yield _from_file(source, challenge, stack)
        elif isinstance(source, Counts):
            yield Predictions(challenge, _from_counts(source, challenge))
        elif isinstance(source, Mapping):
            yield Predictions(challenge, from_named_arrays(list(labelled(source)), "the arrays", challenge))
        else:
            array = as_array(source, "the array")
            read = from_whole_array(LazyArray.of(lambda: array), "the array", challenge.template)
            yield Predictions(challenge, read)
