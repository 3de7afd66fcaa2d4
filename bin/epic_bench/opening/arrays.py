"""Scores in named arrays, as in a dict, an `.npz` or a folder of `.npy` files.

An array's name is its *label*, and says the contig and the strand, as in `chr1.plus`. The *template* lists
a challenge's scored positions. A *reader* (`Read`) is a function that yields the scores in template order.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, one_line
from epic_bench.opening.chunks import Read
from epic_bench.opening.contig_arrays import ContigArray, ContigReader
from epic_bench.opening.shapes import (
    StrandArray,
    check_is_numeric,
    describe,
    from_whole_array,
    holds_both_strands,
    holds_one_strand,
    read_strands,
)
from epic_bench.storage.store import Store
from epic_bench.tracks.contigs import ContigNames
from epic_bench.tracks.track import STRANDS
from epic_bench.vectors.binary import as_array
from epic_bench.vectors.lazy_array import LazyArray, in_memory

# An array's label, and a function that opens the array.
NamedArray = tuple[str, Callable[[], LazyArray]]

STRAND_WORDS = {"+": "plus", "-": "minus"}
ALL = ""  # In place of a contig or a strand, for an array that has all of them.

_STRAND_BY_ENDING = {"+": "+", "plus": "+", "-": "-", "minus": "-"}
_SEPARATORS = (".", "_", ":")
_SHOWN_ARRAYS = 8
_SHOWN_CHARACTERS = 100


def by_label(scores: Any) -> Any:
    """A DataFrame with named columns, or else named rows, as a dict of Series by those names.

    The names, and not their order, then say the strand or contig. At least two names are needed. Any other
    DataFrame, and anything that is no DataFrame, is returned unchanged.
    """
    if not hasattr(scores, "columns"):
        return scores
    if len(scores.columns) > 1 and isinstance(scores.columns[0], str | tuple):
        return {label: scores[label] for label in scores.columns}
    if not hasattr(scores, "T"):  # Only pandas names its rows.
        return scores
    # Rows that are named by tuples are sites, as in (contig, position, strand), and no arrays.
    transposed = scores.T
    if len(transposed.columns) > 1 and isinstance(transposed.columns[0], str):
        return {label: transposed[label] for label in transposed.columns}
    return scores


def labelled(arrays: Mapping[Any, Any], prefix: str = "") -> Iterator[NamedArray]:
    """Flattens a mapping, which may be nested, into pairs of a label and a function that opens the array.

    The key `("chr1", "+")` gives the label `chr1.plus`, and so does the key `+` of a mapping under `chr1`.
    """
    for key, values in arrays.items():
        parts = key if isinstance(key, tuple) else [key]
        label = prefix + ".".join(STRAND_WORDS.get(str(part), str(part)) for part in parts)
        inner = by_label(values)
        if isinstance(inner, Mapping):
            yield from labelled(inner, prefix=f"{label}.")
        else:
            yield label, cache(partial(_as_lazy_array, values, label))


def _as_lazy_array(values: Any, label: str) -> LazyArray:
    return in_memory(as_array(values, label))


def contigs_and_strands_named(label: str, contigs: Container[str]) -> set[tuple[str, str]]:
    """Every (contig, strand) that a label may name, with `ALL` ("") for all contigs or both strands.

    `chr1.plus` names `("chr1", "+")`, `chr1` names `("chr1", "")`, and `minus` names `("", "-")`. The set is
    empty if the label names neither a strand alone nor one of the `contigs`.
    """
    found = {(label, ALL)} if label in contigs else set()
    lower_case = label.lower()
    for ending, strand in _STRAND_BY_ENDING.items():
        if lower_case.endswith(ending):
            stem = label[: -len(ending)]
            stems = [stem, stem[:-1]] if stem.endswith(_SEPARATORS) else [stem]
            found.update((contig, strand) for contig in stems if contig == ALL or contig in contigs)
    return found


class _FoundStrand(NamedTuple):
    """One strand's values, the label of the array that holds them, and the number of values on a strand."""

    label: str
    values: StrandArray
    length: int


class _Catalogue:
    """Finds arrays by the contig and strand that their labels name. `name` is their source, for messages."""

    def __init__(self, arrays: Sequence[NamedArray], name: str, contigs: ContigNames) -> None:
        self._arrays = arrays
        self._name = name
        self._by_meaning: dict[tuple[str, str], list[NamedArray]] = defaultdict(list)
        for label, load in arrays:
            for spelling, strand in contigs_and_strands_named(label, contigs):
                contig = ALL if spelling == ALL else contigs.candidates(spelling)[0]
                self._by_meaning[contig, strand].append((label, load))

    def find(self, contig: str, strand: str, lengths: Sequence[int]) -> _FoundStrand:
        """The values of one strand of a contig, or of the whole template if `contig` is `ALL`.

        `lengths` are the allowed numbers of values on a strand, and the first that fits is taken. For a
        contig they are its full length and its number of scored bases. Raises if the array's shape fits none,
        or is ambiguous.
        """
        label, load = self._only_array(contig, strand)
        array = load()
        check_is_numeric(array, f"{self._name}, {label}")
        has_one_strand = (contig, strand) in self._by_meaning
        for length in lengths:
            if has_one_strand and holds_one_strand(array, length):
                return _FoundStrand(label, StrandArray(array), length)
            if not has_one_strand and holds_both_strands(array, length):
                # Both strands of the scored bases may be as long as one strand of the whole contig.
                is_ambiguous = holds_one_strand(array, lengths[0])
                if is_ambiguous:
                    break
                return _FoundStrand(label, StrandArray(array, row=STRANDS.index(strand)), length)

        if contig == ALL:
            needed = f"each of the strand's {lengths[0]} positions"
        else:
            needed = f"each of the contig's {lengths[0]} bases, or of its {lengths[-1]} scored ones"
        shapes = "" if has_one_strand else ", in two rows or two columns"
        raise InputError(
            f"{self._name}: {label} holds {describe(array)}. It needs a number for {needed}, ascending on "
            f"both strands{shapes}."
        )

    def _only_array(self, contig: str, strand: str) -> NamedArray:
        """The array whose label covers this strand of this contig. Raises unless exactly one array does."""
        keys = [(contig, strand)]
        if contig != ALL:
            keys += [(contig, ALL), (ALL, strand)]
        found = [array for key in keys for array in self._by_meaning.get(key, ())]
        if len(found) > 1:
            raise InputError(f"{self._name}: {found[0][0]} and {found[1][0]} name the same values. Keep one.")
        if not found:
            wanted = STRAND_WORDS[strand] if contig == ALL else f"{contig}.{STRAND_WORDS[strand]}"
            raise InputError(
                f"{self._name}: there is no array {wanted}. Give one array for the template, or name them "
                "for each test contig, as in chr1.plus and chr1.minus, chr1+ and chr1-, or chr1 with both "
                f"strands. Found: {_listing(self._arrays)}."
            )
        return found[0]


def _listing(arrays: Sequence[NamedArray]) -> str:
    """The labels and shapes of the first few arrays, for a message."""
    shown = []
    for label, load in arrays[:_SHOWN_ARRAYS]:
        try:
            shape = str(load().shape)
        except InputError:
            shape = "(no array of numbers)"
        shown.append(f"{one_line(label, _SHOWN_CHARACTERS)} {shape}")
    more = f" and {len(arrays) - _SHOWN_ARRAYS} more" if len(arrays) > _SHOWN_ARRAYS else ""
    return ", ".join(shown) + more if shown else "no array"


def without_shared_folder(arrays: Sequence[NamedArray], contigs: ContigNames) -> Sequence[NamedArray]:
    """The arrays with the prefix `folder/` taken off their labels, if all share it, as in a zipped folder.

    A slash may also be part of a contig's name. So the labels stay unchanged if any of them names a contig.
    """
    folders = {label.rpartition("/")[0] for label, _ in arrays}
    if (
        len(folders) != 1
        or folders == {""}
        or any(contigs_and_strands_named(label, contigs) for label, _ in arrays)
    ):
        return arrays
    return [(label.rpartition("/")[2], load) for label, load in arrays]


def from_named_arrays(
    arrays: Sequence[NamedArray], name: str, challenge: Challenge, store: Store | None = None
) -> Read:
    """A reader of the scores in template order, from labelled arrays in one of three arrangements.

    There may be one array for the whole template, one for each strand, or arrays for each contig. Raises if
    an array is missing or has the wrong shape. `name` is the arrays' source, for messages. `store` is a
    scratch file of bytes, which makes repeated passes over many short contigs faster.
    """
    template = challenge.template
    arrays = [(label.removeprefix(f"{challenge.id}."), load) for label, load in arrays]
    named_contigs = {
        contig for label, _ in arrays for contig, _ in contigs_and_strands_named(label, template.contig_sizes)
    }

    # An array may hold the whole template if it is the only one, or if it has the challenge's id for a label.
    whole_arrays = [(label, load) for label, load in arrays if len(arrays) == 1 or label == challenge.id]
    if len(whole_arrays) == 1 and not named_contigs:
        label, load = whole_arrays[0]
        # An array called x may be the whole template, or chrX.
        if holds_both_strands(load(), template.strand_length) or label not in template.contig_names:
            return from_whole_array(load(), f"{name}, {one_line(label, _SHOWN_CHARACTERS)}", template)
    if named_contigs == {ALL}:
        catalogue = _Catalogue(arrays, name, template.contig_names)
        strands = [catalogue.find(ALL, strand, [template.strand_length]).values for strand in STRANDS]
        return partial(read_strands, strands, name, template)
    return ContigReader(_contig_arrays(arrays, name, challenge), name, template, store).read


def _contig_arrays(
    arrays: Sequence[NamedArray], name: str, challenge: Challenge
) -> dict[tuple[str, str], ContigArray]:
    """The array for each (contig, strand) of the template. Raises for a missing array or a wrong shape."""
    challenge.check_genome()
    lengths = challenge.contig_lengths
    catalogue = _Catalogue(arrays, name, ContigNames(lengths))
    by_contig = {}
    for strand in STRANDS:
        for contig, scored_bases in challenge.template.contig_sizes.items():
            label, values, length = catalogue.find(contig, strand, [lengths[contig], scored_bases])
            by_contig[contig, strand] = ContigArray(label, values, has_every_base=length == lengths[contig])
    return by_contig
