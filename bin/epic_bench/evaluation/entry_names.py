"""Telling one entry from several in what a user hands in, and giving each a name."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError
from epic_bench.evaluation.entries import Entry, is_path
from epic_bench.models.model import AnyModel
from epic_bench.opening.arrays import contigs_and_strands_named, from_named_arrays, labelled
from epic_bench.opening.locating import track_files
from epic_bench.storage.streams import as_path
from epic_bench.tracks.track import TrackFiles

Entries = Mapping[str, Entry] | Sequence[Entry] | Entry


def _is_surely_an_entry(given: object) -> bool:
    """Whether `given` is a path, a track or a model, which is always a whole entry, unlike an array."""
    return is_path(given) or isinstance(given, TrackFiles | AnyModel)


def _is_one_entrys_dict(given: Mapping[Any, Any], challenge: Challenge) -> bool:
    """Whether a dict is one entry's arrays by contig or strand, as opposed to several entries by name.

    It is several entries if a value is a path, track or model, or if no key names a contig or strand. Entries
    may be named like contigs, but each has a value for every position, so an array of another size means one
    entry. If all arrays have the full size, it is one entry only if they can be read as one. Several such
    arrays fit both interpretations, which raises.
    """
    template = challenge.template
    for value in given.values():
        inner_values = value.values() if isinstance(value, dict) else [value]
        if any(_is_surely_an_entry(inner) for inner in inner_values):
            return False
    arrays = list(labelled(given))
    if not any(contigs_and_strands_named(label, template.contig_names) for label, _ in arrays):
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


def _is_one_entrys_list(given: Sequence[Any], challenge: Challenge) -> bool:
    """Whether a list is one entry (its scores, or its two strands' arrays), as opposed to several entries."""
    if not given:
        return False
    if any(_is_surely_an_entry(item) or isinstance(item, Mapping) for item in given[:2]):
        return False
    if np.isscalar(given[0]):
        return True
    try:
        return len(given) == 2 and np.shape(given[0]) == (challenge.template.strand_length,)
    except ValueError:
        # The first item is a ragged nested list. It is refused later, when it is opened as an entry.
        return False


def _is_one_entry(given: Any, challenge: Challenge) -> bool:
    """Whether what was given is a single entry, and not a dict or a list of them."""
    if isinstance(given, Mapping):
        return _is_one_entrys_dict(given, challenge)
    # `TrackFiles` is a tuple too.
    if isinstance(given, list | tuple) and not isinstance(given, TrackFiles):
        return _is_one_entrys_list(given, challenge)
    return True


def listed_entries(entries: Iterable[Any]) -> dict[str, Any]:
    """The listed entries by name. A file is named by its path, and anything else as in `entry 2`.

    The two strand files of a track, as a shell's `*.bw` lists them, are one entry, named after the plus
    strand's file. A repeated name gets the entry's number in parentheses.
    """
    named: dict[str, Any] = {}
    tracks_seen: list[TrackFiles] = []
    for number, entry in enumerate(entries, 1):
        name = f"entry {number}"
        if isinstance(entry, TrackFiles):
            name = os.fspath(entry.plus)
        elif is_path(entry):
            name = os.fspath(entry)
            track = track_files(as_path(entry))
            if track and track.plus != track.minus:
                is_one_strand = as_path(entry) in track
                if is_one_strand and track in tracks_seen:
                    continue
                if is_one_strand:
                    name = os.fspath(track.plus)
                tracks_seen.append(track)
        if name in named:
            name = f"{name} ({number})"
        named[name] = entry
    return named


def named_entries(entries: Entries, challenge: Challenge) -> dict[str, Any]:
    """The entries by name, from a single entry, a list of entries or a dict. Raises if there are none."""
    given: Any = entries
    if _is_one_entry(given, challenge):
        named = listed_entries([given])
    elif isinstance(given, Mapping):
        named = {str(name): entry for name, entry in given.items()}
    else:
        named = listed_entries(given)
    if not named:
        raise InputError("There is no entry to score.")
    return named
