"""Arrays of scores in any unambiguous shape: for the whole template, a strand or a contig."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from epic_bench import progress
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError, one_line
from epic_bench.tracks.contigs import ContigNames
from epic_bench.tracks.track import STRANDS
from epic_bench.vectors import binary
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.npy import LazyArray
from epic_bench.vectors.vector import Length

Named = Sequence[tuple[str, Callable[[], LazyArray]]]
Read = Callable[[], Iterator[Array]]

STRAND_WORDS = {"+": "plus", "-": "minus"}
_ENDINGS = {
    f"{separator}{spelling}": strand
    for strand, word in STRAND_WORDS.items()
    for spelling in (strand, word)
    for separator in (".", "_", ":", "")
}
_SHOWN_ARRAYS = 8


def _sides(array: LazyArray) -> tuple[int, ...]:
    return tuple(side for side in array.shape if side != 1) if array.dtype.kind in "biuf" else (0,)


def _holds_one_strand(array: LazyArray, length: int) -> bool:
    return (_sides(array) or (1,)) == (length,)


def _holds_both_strands(array: LazyArray, length: int) -> bool:
    """In a square, the strands could be the rows or the columns."""
    return _sides(array) in ((2 * length,), (2, length), (length, 2)) and _sides(array) != (2, 2)


@dataclass(frozen=True)
class _Strand:
    """One strand of an array. With a `row`, the array holds both."""

    array: LazyArray
    row: int | None = None

    def __getitem__(self, indices: slice | Array) -> Array:
        values = np.atleast_1d(self.array.get().squeeze())
        if self.row is not None:
            values = (values.T if values.shape[1:] == (2,) else values.reshape(2, -1))[self.row]
        # Floats keep their type, which says how nearly they can hold five decimals.
        is_float = values.dtype.kind == "f" and values.itemsize <= 8
        return np.asarray(values[indices], f"f{values.itemsize}" if is_float else np.float64)


def _described(array: LazyArray) -> str:
    return f"{array.dtype} in the shape {array.shape}"


def _whole(strands: Sequence[_Strand], name: str, template: Template) -> Iterator[Array]:
    findings, start = FaultLog(template.locate, allows_minus_infinity=True), 0
    with progress.counting(name, template.length) as advance:
        for strand in strands:
            for at in range(0, template.strand_length, binary.CHUNK_VALUES):
                values = strand[at : at + binary.CHUNK_VALUES]
                yield values if values.max() < np.inf else binary.checked(start, values, name, findings).data
                start += len(values)
                advance(len(values))
    findings.raise_errors()


def from_whole_array(array: LazyArray, name: str, template: Template) -> Read:
    half = template.strand_length
    if not _holds_both_strands(array, half):
        hint = ""
        if array.dtype.kind in "biuf" and len(_sides(array)) == 1:
            fault = Length(template.length).fault(_sides(array)[0])
            hint = f" So {fault.what}. {fault.remedy}"
        raise InputError(
            f"{name}: it holds {_described(array)}, but the template needs numbers in the shape "
            f"({template.length},), (2, {half}) or ({half}, 2), with the plus strand first.{hint}"
        )
    return partial(_whole, [_Strand(array, 0), _Strand(array, 1)], name, template)


def by_label(scores: Any) -> Any:
    """A DataFrame's labels say which strand or contig its values are of, whatever their order."""
    for frame in (scores, scores.T) if hasattr(scores, "columns") else ():
        if len(frame.columns) > 1 and isinstance(frame.columns[0], str | tuple if frame is scores else str):
            return {label: frame[label] for label in frame.columns}
    return scores


def labelled(arrays: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Callable[[], LazyArray]]]:
    """`("chr1", "+")` is `chr1.plus`, and so is the key `+` of a mapping under `chr1`."""
    for key, values in arrays.items():
        parts = map(str, key if isinstance(key, tuple) else [key])
        label = prefix + ".".join(STRAND_WORDS.get(part, part) for part in parts)
        if isinstance(inner := by_label(values), Mapping):
            yield from labelled(inner, f"{label}.")
        else:
            yield label, partial(LazyArray.of, cache(partial(binary.as_array, values, label)))


def meanings(label: str, contigs: Container[str]) -> set[tuple[str, str]]:
    """The contig and the strand that a label may name. Either is empty where the array has all of them."""
    stems = {(label[: -len(end)], strand) for end, strand in _ENDINGS.items() if label.lower().endswith(end)}
    return {
        (contig, strand)
        for contig, strand in {(label, ""), *stems}
        if contig in contigs or (strand and not contig)
    }


def _listing(arrays: Named) -> str:
    def described(label: str, load: Callable[[], LazyArray]) -> str:
        try:
            return f"{one_line(label, 100)} {load().shape}"
        except InputError:
            return f"{one_line(label, 100)} (no array of numbers)"

    more = f" and {len(arrays) - _SHOWN_ARRAYS} more" if len(arrays) > _SHOWN_ARRAYS else ""
    return ", ".join(described(*each) for each in arrays[:_SHOWN_ARRAYS]) + more or "no array"


class _Catalogue:
    """Arrays by what their names say."""

    def __init__(self, arrays: Named, name: str, contigs: ContigNames) -> None:
        self._arrays, self.name = arrays, name
        self.by_meaning: dict[tuple[str, str], list[tuple[str, Callable[[], LazyArray]]]] = defaultdict(list)
        for label, load in arrays:
            for contig, strand in meanings(label, contigs):
                self.by_meaning[contig and contigs.candidates(contig)[0], strand].append((label, load))

    def strand(self, contig: str, strand: str, lengths: Sequence[int]) -> tuple[str, _Strand, int]:
        """Its label, its values, and the first of the `lengths` that they have."""
        alone = self.by_meaning.get((contig, strand))
        if not (found := alone or self.by_meaning.get((contig, ""))):
            wanted = f"{contig}.{STRAND_WORDS[strand]}".lstrip(".")
            raise InputError(
                f"{self.name}: there is no array {wanted}. Give one array for the template, or name them for "
                "each test contig, as in chr1.plus and chr1.minus, chr1+ and chr1-, or chr1 with both "
                f"strands. Found: {_listing(self._arrays)}."
            )
        if len(found) > 1:
            raise InputError(f"{self.name}: {found[0][0]} and {found[1][0]} name the same values. Keep one.")
        label, array = found[0][0], found[0][1]()
        for length in lengths:
            if alone and _holds_one_strand(array, length):
                return label, _Strand(array), length
            # Both strands of the scored bases may be as long as one strand of the whole contig.
            if not alone and _holds_both_strands(array, length) and not _holds_one_strand(array, lengths[0]):
                return label, _Strand(array, STRANDS.index(strand)), length
        needed = (
            f"each of the contig's {lengths[0]} bases, or of its {lengths[-1]} scored ones"
            if contig
            else f"each of the strand's {lengths[0]} positions"
        )
        shapes = "" if alone else ", in two rows or two columns"
        raise InputError(
            f"{self.name}: {label} holds {_described(array)}. It needs a number for {needed}, ascending on "
            f"both strands{shapes}."
        )


def _by_contig(arrays: Named, name: str, challenge: Challenge) -> Read:
    challenge.check_genome()
    template, lengths = challenge.template, challenge.contig_lengths
    catalogue = _Catalogue(arrays, name, ContigNames(lengths))
    found = {
        (contig, strand): catalogue.strand(contig, strand, [lengths[contig], scored])
        for strand in STRANDS
        for contig, scored in template.contig_sizes.items()
    }
    findings = FaultLog(allows_minus_infinity=True)

    def pieces() -> Iterator[Array]:
        for strand in STRANDS:
            done: Counter[str] = Counter()
            for contig, _, positions in template.chunks():
                label, array, length = found[contig, strand]
                indices = positions if length == lengths[contig] else done[contig] + np.arange(len(positions))
                done[contig] += len(positions)
                if len(wrong := indices[~findings.is_allowed(values := array[indices])]):
                    raise InputError(f"{name}: {label} has a NaN or infinite value at index {wrong[0]}.")
                yield values

    return pieces


def from_named_arrays(arrays: Named, name: str, challenge: Challenge) -> Read:
    template = challenge.template
    arrays = [(label.removeprefix(f"{challenge.id}."), load) for label, load in arrays]
    named = {contig for label, _ in arrays for contig, _ in meanings(label, template.contig_sizes)}
    wholes = [each for each in arrays if len(arrays) == 1 or each[0] == challenge.id]
    if len(wholes) == 1 and not named:
        label, array = wholes[0][0], wholes[0][1]()
        # An array called x may be the whole template, or chrX.
        if _holds_both_strands(array, template.strand_length) or label not in template.contig_names:
            return from_whole_array(array, f"{name}, {one_line(label, 100)}", template)
    if named == {""}:
        catalogue = _Catalogue(arrays, name, template.contig_names)
        strands = [catalogue.strand("", strand, [template.strand_length])[1] for strand in STRANDS]
        return partial(_whole, strands, name, template)
    return _by_contig(arrays, name, challenge)
