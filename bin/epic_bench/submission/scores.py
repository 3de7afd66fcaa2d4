"""A model's scores in template order, from however the model left them."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from epic_bench.challenge.folder import Challenge, as_path
from epic_bench.errors import InputError, one_line, option
from epic_bench.formats.archives import is_zip
from epic_bench.formats.binary import CHUNK_VALUES, as_array
from epic_bench.formats.counts import Counts
from epic_bench.formats.findings import Findings
from epic_bench.formats.npy import NPY_MAGIC, LazyArray, map_npy, open_npz
from epic_bench.formats.raw import BIN_NAMES, TypedFile, first_bytes, raw_array
from epic_bench.formats.store import Store, scratch
from epic_bench.formats.tables import RECORD
from epic_bench.formats.tracks import STRANDS, TrackFiles, read_tracks
from epic_bench.formats.vector import Length, Source, Vector
from epic_bench.models.model import Model
from epic_bench.scoring.tally import Array
from epic_bench.submission.arrays import STRAND_WORDS, Pieces, from_named_arrays, from_whole_array
from epic_bench.submission.levels import Read
from epic_bench.submission.locating import located, track_files

ContigArrays = Mapping[Any, Any]
Scores = Source | ContigArrays | TrackFiles | Counts

log = logging.getLogger(__name__)


def _from_tracks(files: TrackFiles, challenge: Challenge, store: Store) -> Pieces:
    challenge.check_genome()
    template = challenge.template
    track, *others = read_tracks(files, store)
    if others:
        raise InputError(
            f"{track.name} has {1 + len(others)} columns of values. Keep the one with the scores."
        )
    track.check_names(challenge.contig_lengths)
    with_rows = {contig for stored in track.by_strand.values() for contig in stored.row_counts}
    if with_rows and with_rows.isdisjoint(template.contigs):
        raise InputError(
            f"{track.name} has rows on {one_line(', '.join(sorted(with_rows)), 100)}, but none in the "
            f"{challenge.part} part of {challenge.id}. Is it for another challenge, such as a held-out one?"
        )
    track.warn_if_empty(template.contigs, "the test contigs")
    track.check_signs()
    for contig in template.contigs:
        track.check_ends(contig, challenge.contig_lengths[contig])
        track.check_values(contig, are_counts=False)

    def read() -> Iterator[Array]:
        for strand in STRANDS:
            yield from (track.values_at(contig, strand, at) for contig, _, at in template.stretches())

    if track.negative_rows:
        zeros, negatives = np.sum([(np.sum(values == 0), np.sum(values < 0)) for values in read()], axis=0)
        if zeros and negatives:
            log.warning(
                "%s: %d test positions are 0 or have no row, so they rank above the negative scores. "
                "If these are logarithms, give every position a score.",
                *(track.name, zeros),
            )
    return read


def _from_counts(counts: Counts, challenge: Challenge) -> Pieces:
    if counts.length != challenge.template.length:
        raise InputError(
            f"The counts have {counts.length} positions, but the {challenge.part} part of {challenge.id} has "
            f"{challenge.template.length}. To export train counts, give `convert` {option('part', 'train')}."
        )

    def read() -> Iterator[Array]:
        for start in range(0, counts.length, CHUNK_VALUES):
            values = np.zeros(min(CHUNK_VALUES, counts.length - start))
            own = slice(*counts.offsets.searchsorted((start, start + len(values))))
            values[counts.offsets[own] - start] = counts.values[own]
            yield values

    return read


def labelled(arrays: ContigArrays, prefix: str = "") -> Iterator[tuple[str, Callable[[], LazyArray]]]:
    """`("chr1", "+")` is `chr1.plus`, and so is the key `+` of a mapping under `chr1`."""
    for key, values in arrays.items():
        parts = map(str, key if isinstance(key, tuple) else [key])
        label = prefix + ".".join(STRAND_WORDS.get(part, part) for part in parts)
        if isinstance(values, Mapping):
            yield from labelled(values, f"{label}.")
        else:
            yield label, partial(LazyArray.of, cache(partial(as_array, values, label)))


def _holds_arrays(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".npz" or (path.is_file() and is_zip(path))


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy" or first_bytes(path).startswith(NPY_MAGIC)


def is_text_file(scores: Scores) -> bool:
    if not isinstance(scores, str | os.PathLike) or isinstance(scores, TypedFile):
        return False
    return Vector.of(scores).kind == "txt" and not _holds_arrays(Path(scores)) and not _is_npy(Path(scores))


def _by_label(scores: Any) -> Any:
    """A DataFrame's labels say which strand or contig its values are of, whatever their order."""
    for frame in (scores, scores.T) if hasattr(scores, "columns") else ():
        if len(frame.columns) > 1 and isinstance(frame.columns[0], str):
            return {label: frame[label] for label in frame.columns}
    return scores


def needs_template(scores: Scores) -> bool:
    if isinstance(scores, str | os.PathLike):
        return _holds_arrays(Path(scores)) or track_files(Path(scores)) is not None
    return isinstance(_by_label(scores), Mapping | TrackFiles | Counts)


def is_plain_vector(scores: Any) -> bool:
    """Whether EPIC's scorer would take the scores as they are."""
    if needs_template(scores):
        return False
    is_path = isinstance(scores, str | os.PathLike)
    if is_path and not _is_npy(Path(scores)):
        return True
    array = map_npy(scores) if is_path else as_array(scores, "the predictions")
    return array.ndim == 1 and (array.dtype.kind != "f" or array.min(initial=0) != -np.inf)


def _from_file(scores: str | os.PathLike[str], challenge: Challenge, stack: ExitStack) -> Pieces:
    path, template = Path(scores), challenge.template
    dtype = scores.dtype if isinstance(scores, TypedFile) else ""
    vector = Vector.of(scores, dtype=BIN_NAMES.get(dtype, "float"))
    if vector.is_stdin or path.is_fifo():
        raise InputError("The scores are read more than once, so give a file and not standard input.")
    if path.is_dir():
        files = sorted(path.glob("[!.]*.npy"))
        if not files:
            has = ", ".join(sorted(file.name for file in path.iterdir())[:10]) or "nothing"
            raise InputError(f"{path} has no .npy file, and nothing named for {challenge.id}. It has {has}.")
        arrays = [(file.stem, partial(LazyArray.of, partial(map_npy, file))) for file in files]
        return from_named_arrays(arrays, vector.name, challenge)
    if _holds_arrays(path):
        if not (path.is_file() and is_zip(path)):
            raise InputError(f"{path} is missing, or is no .npz file.")
        return from_named_arrays(stack.enter_context(open_npz(path)), vector.name, challenge)
    if _is_npy(path):
        return from_whole_array(LazyArray.of(partial(map_npy, path)), vector.name, template)
    if raw := raw_array(path, dtype, template.length):
        return from_whole_array(raw, vector.name, template)
    if dtype and (vector.kind != "bin" or dtype not in BIN_NAMES):
        raise InputError(f"{path} is missing, gzipped or text, so it cannot be read as raw {dtype}.")

    def read() -> Iterator[Array]:
        findings = Findings(template.locate, allows_minus_infinity=True)
        return (chunk.values() for chunk in vector.chunks(findings, Length(template.length)))

    return read


def _lowest_score(read: Pieces) -> float:
    """What stands in for minus infinity: 0 if all else is above that, or a thousandth of the range lower."""
    low, high = np.inf, -np.inf
    for values in read():
        low = min(low, float(values.min(initial=np.inf, where=values != -np.inf)))
        high = max(high, float(values.max(initial=-np.inf)))
    if low > 0:
        return 0.0
    lowest = low - max((high / 1000 - low / 1000) or 1, -low / 2**20)
    # In single precision, where it can be, a sorted copy takes half the room.
    return float(np.float32(lowest)) if 1e-30 < -lowest < 1e30 else max(lowest, -sys.float_info.max)


def _finite(read: Pieces) -> Read:
    # Only scores that have a minus infinity are read once more.
    lowest = cache(partial(_lowest_score, read))

    def finite(values: Array) -> Array:
        is_finite = values.min(initial=0) > -np.inf
        return values if is_finite else np.where(values == -np.inf, np.float64(lowest()), values)

    return lambda: map(finite, read())


def locate(scores: Scores, challenge: Challenge) -> Scores:
    """With the files that a path stands for in its place."""
    if isinstance(scores, str | os.PathLike):
        return located(scores, challenge)
    if isinstance(scores, TrackFiles):
        return TrackFiles(*map(as_path, scores))
    if isinstance(scores, Model):
        raise InputError("This is a model, not its scores. `predict` saves those as its `raw_output`.")
    return cast(Scores, _by_label(scores))


@contextmanager
def score_reader(scores: Scores, challenge: Challenge) -> Iterator[Read]:
    """A function that gives the finite scores in pieces, as often as it is called."""
    scores = locate(scores, challenge)
    with ExitStack() as stack:
        if isinstance(scores, Counts):
            read = _from_counts(scores, challenge)
        elif isinstance(scores, TrackFiles):
            read = _from_tracks(scores, challenge, stack.enter_context(scratch(RECORD)))
        elif isinstance(scores, Mapping):
            read = from_named_arrays(list(labelled(scores)), "the arrays", challenge)
        elif isinstance(scores, str | os.PathLike):
            read = _from_file(scores, challenge, stack)
        else:
            array = LazyArray.of(cache(partial(as_array, scores, "the array")))
            read = from_whole_array(array, "the array", challenge.template)
        yield _finite(read)
