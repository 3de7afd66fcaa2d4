"""What a participant hands in to be scored: one entry or several, each a submission or a model's scores."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge, as_path
from epic_bench.errors import InputError, option
from epic_bench.formats.chunk import is_level
from epic_bench.formats.findings import Findings
from epic_bench.formats.store import scratch
from epic_bench.formats.tracks import TrackFiles
from epic_bench.formats.vector import Vector
from epic_bench.models.model import Model
from epic_bench.prediction.shards import predict_shard
from epic_bench.prediction.tiles import ModelSource
from epic_bench.scoring.tally import Array
from epic_bench.submission.arrays import meanings
from epic_bench.submission.conversion import mapped_levels
from epic_bench.submission.locating import submission_in, track_files
from epic_bench.submission.scores import Scores, is_text_file, labelled, locate, score_reader
from epic_bench.submission.validation import submission_levels

Entries = Mapping[str, Scores] | Sequence[Scores] | Scores

log = logging.getLogger(__name__)


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _is_one_entry(given: Any, challenge: Challenge) -> bool:
    """A mapping may be one entry's contigs, and a list its values or its two strands."""
    template = challenge.template
    if isinstance(given, Mapping):
        if any(map(_is_path, given.values())):
            return False
        named = {
            contig for label, _ in labelled(given) for contig, _ in meanings(label, template.contig_sizes)
        }
        sizes = {getattr(values, "shape", None) for values in given.values()}
        return bool(named) and (template.length,) not in sizes
    if isinstance(given, TrackFiles) or not isinstance(given, list | tuple):
        return True
    if not given or any(_is_path(each) or isinstance(each, Mapping | TrackFiles) for each in given[:2]):
        return False
    return np.isscalar(given[0]) or (len(given) == 2 and np.shape(given[0]) == (template.strand_length,))


def listed_entries(entries: Iterable[Any]) -> dict[str, Any]:
    """Files are named by their paths. A track's two files, as a shell's `*.bw` lists them, are one entry."""
    named: dict[str, Any] = {}
    seen: list[TrackFiles] = []
    for number, entry in enumerate(entries, 1):
        pair = track_files(Path(entry)) if _is_path(entry) else None
        if pair in seen and pair.plus != pair.minus and Path(entry) in pair:
            continue
        seen += [pair] if pair else []
        files = entry if isinstance(entry, TrackFiles) else pair if pair and Path(entry) in pair else None
        path = files.plus if files else entry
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


def _starts_as_a_submission(file: Path) -> bool:
    with closing(Vector.of(file).chunks(Findings(allows_minus_infinity=True))) as chunks:  # type: ignore[type-var]
        first = next(chunks)
    return first.are_levels or bool(is_level(first.values()).all())


def _submission(name: str, scores: Scores, challenge: Challenge) -> str | None:
    """The entry's submission, which may lie in a folder as the workflow takes it."""
    if isinstance(scores, str | os.PathLike) and (file := submission_in(as_path(scores), challenge.id)):
        scores = file
    if not is_text_file(scores := locate(scores, challenge)):
        return None
    if Path(str(scores)).is_file() and not _starts_as_a_submission(Path(str(scores))):
        message = (
            "%s is no submission, since its values are not five decimals from 0 to 1. It is mapped first."
        )
        log.warning(message, name)
        return None
    return str(scores)


@contextmanager
def naming(entry: str) -> Iterator[None]:
    """An array's faults have no file name to tell the entries apart."""
    try:
        yield
    except InputError as fault:
        if str(fault).startswith(entry):
            raise
        raise InputError(f"{entry}: {fault}") from fault


@contextmanager
def scores_of(entry: Scores | Model, challenge: Challenge) -> Iterator[Scores]:
    """A model is run over the test part."""
    if not isinstance(entry, Model):
        yield entry
        return
    source = ModelSource(entry)
    with scratch(source.probe.dtype) as store:
        predict_shard(source, challenge, store)
        yield store.mapped(0, len(store))


@contextmanager
def entry_levels(
    name: str,
    scores: Scores | Model,
    challenge: Challenge,
    rank_power: float | None = None,
    divide: bool = False,
    zero_n: bool = False,
) -> Iterator[tuple[Iterable[Array], dict[str, Any] | None]]:
    """An entry's levels and, if it was no submission, how it became one."""
    choices: dict[str, Any] = {"rank_power": rank_power, "divide": divide, "zero_n": zero_n}
    if not isinstance(scores, Model) and (file := _submission(name, scores, challenge)):
        if unused := " and ".join(f"`{option(each)}`" for each, chosen in choices.items() if chosen):
            log.warning("%s is a submission, so it is scored as it is, without %s.", name, unused)
        yield submission_levels(file, challenge.template), None
        return
    with naming(name), scores_of(scores, challenge) as own, score_reader(own, challenge) as read:
        level_map, levels = mapped_levels(read, challenge, **choices)
        yield levels, level_map.record
    level_map.warn_of_zeros()
