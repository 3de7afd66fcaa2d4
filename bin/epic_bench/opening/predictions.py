"""An entry's scores in template order, opened once from whichever form the user has them in.

The *template* lists a challenge's scored positions. Scores in 0..1 with at most five decimals are a
*submission*, and any others are *raw*. A *level* is a submission's value times 100,000. A *reader* (`Read`)
is a function that starts a new pass over the scores, and yields them in chunks.
"""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, option
from epic_bench.models.model import AnyModel
from epic_bench.opening.arrays import by_label, from_named_arrays, labelled, without_shared_folder
from epic_bench.opening.chunks import Read
from epic_bench.opening.five_decimals import RawScoresError, exact_levels
from epic_bench.opening.foreign_formats import refuse_foreign_file, refuse_foreign_folder, refuse_foreign_zip
from epic_bench.opening.locating import array_files, files_behind, scores_in, track_files
from epic_bench.opening.raw import BIN_NAMES, TypedFile, raw_array
from epic_bench.opening.score_tracks import ScoreTrack
from epic_bench.opening.shapes import from_whole_array
from epic_bench.opening.vector_scores import VectorScores
from epic_bench.storage.archives import is_zip
from epic_bench.storage.store import scratch
from epic_bench.storage.streams import as_path, first_bytes
from epic_bench.tracks.tables import RECORD
from epic_bench.tracks.track import TrackFiles
from epic_bench.vectors.binary import CHUNK_VALUES, as_array
from epic_bench.vectors.counts import Counts
from epic_bench.vectors.lazy_array import in_memory
from epic_bench.vectors.numpy_files import NPY_MAGIC, open_npy, open_npz
from epic_bench.vectors.vector import Source, Vector

Scores = Source | Mapping[Any, Any] | TrackFiles | Counts

_SHOWN_FILES = 10


class Predictions:
    """An entry's scores for a challenge. Minus infinity is the lowest score.

    `read`, `read_for_ranking` and `read_finite` each yield all the scores in chunks, in template order.
    They differ only in the values that they give for minus infinity, and for a track's bases with no row.

    Attributes:
        read: The scores as given. A track's base with no row is 0, or minus infinity if a score is negative.
        read_for_ranking: The same, but a track's base with no row is always minus infinity, below any 0.
        files: The files that the scores are read from. There are none for arrays, models and pipes.
        is_text: Whether the scores come from a text file with one value on each line, as an upload is.
        scale: The scale, such as linear or log, on which a model states that its scores are rates, or None.
        share_listed: For a track, the share of the positions that have a row. None for any other source.
    """

    files: Sequence[Path] = ()
    is_text = False
    scale: str | None = None
    share_listed: float | None = None

    def __init__(self, challenge: Challenge, read: Read, read_for_ranking: Read | None = None) -> None:
        self.challenge = challenge
        self.read = read
        self.read_for_ranking = read_for_ranking or read

    def levels(self) -> Iterator[Array]:
        """The scores as levels from 0 to 100,000. Raises `RawScoresError` at the first chunk that is raw."""
        return map(exact_levels, self.read())

    @cached_property
    def are_raw(self) -> bool:
        """Whether the scores are raw. This reads up to the first raw chunk, and so all of a submission."""
        try:
            for _ in self.levels():
                pass
        except RawScoresError:
            return True
        return False

    def read_finite(self) -> Iterator[Array]:
        """The scores of `read`, with minus infinity replaced by a finite number below all scores.

        This is the form for arithmetic and for export.
        """
        for values in self.read():
            if values.min(initial=0) > -np.inf:
                yield values
            else:
                yield np.where(values == -np.inf, np.float64(self._below_all_scores), values)

    @cached_property
    def _below_all_scores(self) -> float:
        """A finite number that is lower than every finite score."""
        lowest = np.inf
        highest = -np.inf
        for values in self.read():
            lowest = min(lowest, float(values.min(initial=np.inf, where=values != -np.inf)))
            highest = max(highest, float(values.max(initial=-np.inf)))
        return _number_below(lowest, highest)


def _number_below(lowest: float, highest: float) -> float:
    """A finite stand-in for minus infinity, given the `lowest` and the `highest` finite score.

    It is 0 if all scores are positive. Otherwise it lies below `lowest` by a thousandth of the range, or by 1
    if the range is 0, and by at least enough for float32 to tell the two apart.
    """
    if lowest > 0:
        return 0.0
    thousandth_of_range = highest / 1000 - lowest / 1000  # The range itself might overflow.
    least_step = -lowest / 2**20  # Single precision must still tell the two apart.
    number = lowest - max(thousandth_of_range or 1, least_step)
    fits_single_precision = 1e-30 < -number < 1e30
    if fits_single_precision:
        return float(np.float32(number))  # So that a bigWig holds it exactly.
    return max(number, -sys.float_info.max)


class _VectorPredictions(Predictions):
    """Scores in a format of EPIC's scorer, whose parser gives a submission's levels directly."""

    def __init__(self, challenge: Challenge, scores: VectorScores, *, is_text: bool) -> None:
        super().__init__(challenge, scores.read)
        self.is_text = is_text
        self._scores = scores

    def levels(self) -> Iterator[Array]:
        return self._scores.levels()


@contextmanager
def open_predictions(
    source: Scores, challenge: Challenge, *, as_uploaded: bool = False, sparse: bool = False
) -> Iterator[Predictions]:
    """Opens scores in any form as `Predictions`: arrays, tracks, vectors, and files or folders of those.

    Args:
        source: The scores, in any form that `convert` takes.
        challenge: The challenge whose template orders them.
        as_uploaded: If a folder has both a submission and its raw scores from `predict`, opens the
            submission. By default the raw scores are opened.
        sparse: Allows long stretches with no row in a track that is otherwise dense.
    """
    source = locate(source, challenge, as_uploaded=as_uploaded)
    with ExitStack() as stack:
        if isinstance(source, TrackFiles):
            track = ScoreTrack(source, challenge, stack.enter_context(scratch(RECORD)), sparse=sparse)
            predictions = Predictions(challenge, track.read, track.read_for_ranking)
            predictions.share_listed = track.share_listed
        elif isinstance(source, os.PathLike):
            predictions = _open_path(source, challenge, stack)
        else:
            predictions = Predictions(challenge, _from_memory(source, challenge))
        predictions.files = [file for file in input_files(source) if file.is_file()]
        yield predictions


def _from_memory(source: Any, challenge: Challenge) -> Read:
    """The reader of counts, of a mapping of arrays, or of one array."""
    if isinstance(source, Counts):
        return _from_counts(source, challenge)
    if isinstance(source, Mapping):
        return from_named_arrays(list(labelled(source)), "the arrays", challenge)
    array = in_memory(as_array(source, "the array"))
    return from_whole_array(array, "the array", challenge.template)


def _from_counts(counts: Counts, challenge: Challenge) -> Read:
    """The reader of sparse counts, which fills in the zeros. Raises if their length is not the template's."""
    if counts.length != challenge.template.length:
        raise InputError(
            f"The counts have {counts.length} positions, but the {challenge.part} part of {challenge.id} has "
            f"{challenge.template.length}. To export train counts, give `convert` {option('part', 'train')}."
        )

    def read() -> Iterator[Array]:
        """The counts of every position, in chunks."""
        for start in range(0, counts.length, CHUNK_VALUES):
            stop = min(start + CHUNK_VALUES, counts.length)
            first, last = counts.offsets.searchsorted((start, stop))
            values = np.zeros(stop - start)
            values[counts.offsets[first:last] - start] = counts.values[first:last]
            yield values

    return read


def _open_path(given: os.PathLike[str], challenge: Challenge, stack: ExitStack) -> Predictions:
    """The scores in a folder of arrays, an `.npz`, an `.npy`, raw binary, or a format of EPIC's scorer.

    Those formats are text, a WIG pair and `.bin`. If `given` is a `TypedFile`, its dtype applies to raw
    binary and `.bin`. Open files and scratch files are entered into `stack`, which closes them.
    """
    path = as_path(given)
    template = challenge.template
    if path.is_dir():
        return Predictions(challenge, _from_folder(path, challenge, stack))
    if _is_npz(path):
        return Predictions(challenge, _from_npz(path, challenge, stack))
    if _is_npy(path):
        if not first_bytes(path).startswith(NPY_MAGIC):
            refuse_foreign_file(path, template.length)
        return Predictions(challenge, from_whole_array(open_npy(path), str(path), template))

    dtype = given.dtype if isinstance(given, TypedFile) else ""
    raw_binary = raw_array(path, dtype, template.length)
    if raw_binary is not None:
        return Predictions(challenge, from_whole_array(raw_binary, str(path), template))
    vector = Vector.of(path, dtype=BIN_NAMES.get(dtype, "float"))
    if dtype and vector.kind != "bin":
        raise InputError(f"{path} is missing, gzipped or text, so it cannot be read as raw {dtype}.")
    if dtype and dtype not in BIN_NAMES:
        raise InputError(
            f"{path} is not {template.length} raw values of {dtype}, with no count before them and no gzip. "
            f"EPIC's .bin, which starts with a count, holds only {', '.join(BIN_NAMES)}."
        )
    scores = VectorScores(vector, template, stack.enter_context(scratch(np.float64)))
    return _VectorPredictions(challenge, scores, is_text=vector.kind == "txt")


def _from_folder(folder: Path, challenge: Challenge, stack: ExitStack) -> Read:
    """The reader of a folder's `.npy` files, whose names are their labels."""
    files = array_files(folder)
    if not files:
        refuse_foreign_folder(folder)
        names = sorted(file.name for file in folder.iterdir())
        shown = ", ".join(names[:_SHOWN_FILES]) or "nothing"
        raise InputError(f"{folder} has no .npy file, and nothing named for {challenge.id}. It has {shown}.")
    arrays = [(file.stem, cache(partial(open_npy, file))) for file in files]
    return from_named_arrays(arrays, str(folder), challenge, stack.enter_context(scratch(np.uint8)))


def _from_npz(path: Path, challenge: Challenge, stack: ExitStack) -> Read:
    """The reader of the arrays in an `.npz`, or in any other zip of `.npy` files."""
    if not is_zip(path):
        refuse_foreign_file(path, challenge.template.length)
        raise InputError(f"{path} is missing, or is no .npz file.")
    members = stack.enter_context(open_npz(path))
    refuse_foreign_zip(path, [key for key, _ in members])
    arrays = without_shared_folder(members, challenge.template.contig_names)
    return from_named_arrays(arrays, str(path), challenge, stack.enter_context(scratch(np.uint8)))


def _is_npz(path: Path) -> bool:
    return path.suffix.lower() == ".npz" or is_zip(path)


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy" or first_bytes(path).startswith(NPY_MAGIC)


def needs_template(scores: Scores) -> bool:
    """Whether only a challenge's template can put the scores in order, as for tracks and named arrays."""
    if isinstance(scores, str | os.PathLike):
        path = as_path(scores)
        return path.is_dir() or _is_npz(path) or track_files(path) is not None
    return isinstance(by_label(scores), Mapping | TrackFiles | Counts)


def is_plain_vector(scores: Any) -> bool:
    """Whether EPIC's scorer would take the scores as they are, with no conversion.

    An array or `.npy` must have one dimension and no minus infinity. Tracks, named arrays and `Counts` give
    False. Any other file gives True, and its values are not looked at.
    """
    if needs_template(scores):
        return False
    if not isinstance(scores, str | os.PathLike):
        array = in_memory(as_array(scores, "the predictions"))
    elif _is_npy(as_path(scores)):
        array = open_npy(as_path(scores))
    else:
        return True
    if len(array.shape) != 1:
        return False
    if array.dtype.kind != "f":
        return True
    pieces = (array.read(slice(start, start + CHUNK_VALUES)) for start in range(0, array.size, CHUNK_VALUES))
    return all(values.min() != -np.inf for values in pieces)


def locate(scores: Scores, challenge: Challenge, *, as_uploaded: bool = False) -> Scores:
    """Resolves a path to what holds the scores: the challenge's file in a folder, or a track's `TrackFiles`.

    A DataFrame with named columns or rows becomes a dict, and other scores are returned as they are. Raises
    if a model is given. If a folder has both a submission and its raw scores from `predict`, `as_uploaded`
    chooses the submission.
    """
    if isinstance(scores, AnyModel):
        raise InputError("This is a model, not its scores. `predict` saves those as its `raw_output`.")
    if isinstance(scores, TrackFiles):
        return TrackFiles(as_path(scores.plus), as_path(scores.minus))
    if isinstance(scores, TypedFile) or not isinstance(scores, str | os.PathLike):
        return cast(Scores, by_label(scores))
    path = as_path(scores)
    if path.suffix.lower() == ".onnx":
        raise InputError(f"{path} is a model, not its scores. `predict` makes those.")
    if path.is_dir():
        path = scores_in(path, challenge, as_uploaded=as_uploaded) or path
    return track_files(path) or path


def input_files(located: Scores) -> list[Path]:
    """The distinct absolute paths that will be read for a result of `locate`. Empty for scores in memory.

    Callers use the paths to make sure that no output overwrites an input.
    """
    sources = located if isinstance(located, TrackFiles) else [located]
    paths = [as_path(source) for source in sources if isinstance(source, os.PathLike)]
    if not isinstance(located, TrackFiles):
        paths = [file for path in paths for file in files_behind(path)]
    return list(dict.fromkeys(path.resolve() for path in paths))
