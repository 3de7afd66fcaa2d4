"""A model's scores in template order, from however the model left them."""

import logging
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.formats.binary import map_npy
from epic_bench.formats.findings import Findings
from epic_bench.formats.store import Store, scratch
from epic_bench.formats.tables import RECORD
from epic_bench.formats.tracks import STRANDS, Track, TrackFiles, values_at
from epic_bench.formats.vector import Length, Source, Vector
from epic_bench.scoring.tally import Array
from epic_bench.submission.levels import Read

ContigArrays = Mapping[tuple[str, str], ArrayLike]
Scores = Source | ContigArrays | TrackFiles
_Loaders = Mapping[tuple[str, str], Callable[[], Array]]
_Lookup = Callable[[Array], Array]

_STRAND_WORDS = {"+": "plus", "-": "minus"}

log = logging.getLogger(__name__)


def _in_template_order(template: Template, look_up: Callable[[str, str], _Lookup]) -> Iterator[Array]:
    for strand in STRANDS:
        for contig, stretches in groupby(template.stretches(), itemgetter(0)):
            values_of = look_up(contig, strand)
            yield from (values_of(positions) for _, _, positions in stretches)
            del values_of  # It holds a whole contig, and the next one is as large.


def _from_tracks(files: TrackFiles, challenge: Challenge, store: Store) -> Read:
    challenge.check_genome()
    track = Track(files, store)
    track.check_names(challenge.contig_lengths)
    track.warn_if_empty(challenge.template.contigs, "the test contigs")
    for contig in challenge.template.contigs:
        track.check_ends(contig, challenge.contig_lengths[contig])

    def look_up(contig: str, strand: str) -> _Lookup:
        return partial(values_at, track.records(contig, strand, are_counts=False))

    read = partial(_in_template_order, challenge.template, look_up)
    if track.has_negative_values and (zeros := sum(np.count_nonzero(values == 0) for values in read())):
        log.warning(
            "%s: %d test positions are 0 or have no row, so they rank above the negative scores. "
            "If these are logarithms, give every position a score.",
            *(" and ".join(dict.fromkeys(map(str, files))), zeros),
        )
    return read


def _from_contig_arrays(loaders: _Loaders, name: str, challenge: Challenge) -> Read:
    challenge.check_genome()

    def look_up(contig: str, strand: str) -> _Lookup:
        label = f"{contig}.{_STRAND_WORDS[strand]}"
        if (contig, strand) not in loaders:
            has = ", ".join(f"{c}.{_STRAND_WORDS.get(s, s)}" for c, s in list(loaders)[:4]) or "none so named"
            raise InputError(
                f"{name}: there is no array {label}. Each test contig needs two; there are: {has}"
            )
        values, length = loaders[contig, strand](), challenge.contig_lengths[contig]
        if values.shape != (length,) or values.dtype.kind not in "biuf":
            raise InputError(
                f"{name}: {label} holds {values.dtype} in the shape {values.shape}. It needs a number for "
                f"each of the contig's {length} bases, ascending on both strands."
            )

        def finite_values(positions: Array) -> Array:
            taken = np.asarray(values[positions], np.promote_types(values.dtype, np.float32))
            if len(wrong := positions[~np.isfinite(taken)]):
                raise InputError(f"{name}: {label} has a NaN or infinite value at index {wrong[0]}.")
            return taken

        return finite_values

    return partial(_in_template_order, challenge.template, look_up)


def _load_member(archive: Mapping[str, Array], member: str, path: Path) -> Array:
    try:
        return np.asarray(archive[member])
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as fault:
        raise InputError(f"{path}: {member} cannot be read as an array of numbers ({fault}).") from fault


def _stored_arrays(path: Path) -> _Loaders:
    """A folder or `.npz` of `<contig>.plus.npy` and `<contig>.minus.npy`."""
    if path.is_dir():
        by_name = {file.stem: partial(map_npy, file) for file in sorted(path.glob("*.npy"))}
    elif zipfile.is_zipfile(path):
        archive = np.load(path)
        by_name = {member: partial(_load_member, archive, member, path) for member in archive}
    else:
        raise InputError(f"{path} is missing, cut short or no .npz file.")
    loaders = {}
    for name, load in by_name.items():
        if match := re.fullmatch(r"(.+)[._](plus|minus)", name, re.IGNORECASE):
            loaders[match[1], "+" if match[2].lower() == "plus" else "-"] = load
    return loaders


def is_text_file(scores: Scores) -> bool:
    return (
        isinstance(scores, str | os.PathLike)
        and not _holds_arrays(scores)
        and Vector.of(scores).kind == "txt"
    )


def _holds_arrays(path: str | os.PathLike[str]) -> bool:
    return Path(path).is_dir() or Path(path).suffix.lower() == ".npz"


@contextmanager
def score_reader(scores: Scores, challenge: Challenge) -> Iterator[Read]:
    """A function that gives the finite scores in pieces, as often as it is called."""
    if isinstance(scores, TrackFiles):
        with scratch(RECORD) as store:
            yield _from_tracks(scores, challenge, store)
    else:
        yield _from_arrays(scores, challenge)


def _from_arrays(scores: Source | ContigArrays, challenge: Challenge) -> Read:
    if isinstance(scores, Mapping):
        loaders = {key: partial(np.asarray, array) for key, array in scores.items()}
        if not all(isinstance(key, tuple) and len(key) == 2 for key in loaders):
            raise InputError("Name each array by its contig and strand, as in ('chr1', '+').")
        return _from_contig_arrays(loaders, "the arrays", challenge)
    if isinstance(scores, str | os.PathLike) and _holds_arrays(scores):
        return _from_contig_arrays(_stored_arrays(Path(scores)), str(scores), challenge)
    vector, template = Vector.of(scores), challenge.template
    if vector.is_stdin:
        raise InputError("The scores are read more than once, so give a file and not standard input.")
    return lambda: (
        chunk.values() for chunk in vector.chunks(Findings(template.locate), Length(template.length))
    )
