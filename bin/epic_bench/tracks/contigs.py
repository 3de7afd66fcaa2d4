"""Matches a file's contig names to the genome's, such as `1` to `chr1`, for every kind of input."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote

from epic_bench.errors import InputError

_MITOCHONDRION = "m"
_MITOCHONDRION_SPELLINGS = ("m", "mt", "mito")

log = logging.getLogger(__name__)


def _normalised_name(name: str) -> str:
    """The name in lower case, with no `chr` prefix and with GFF3's percent escapes decoded.

    `Chr1` gives `1`. The mitochondrion gives `m`, whether it is spelled `chrM`, `MT` or `Mito`.
    """
    normalised = unquote(name).lower().removeprefix("chr")
    return _MITOCHONDRION if normalised in _MITOCHONDRION_SPELLINGS else normalised


class ContigNames:
    """A genome's contigs, found under any spelling. `name in contigs` needs exactly one contig to match."""

    def __init__(self, contigs: Iterable[str]) -> None:
        self._exact: set[str] = set()
        self._by_normalised_name = defaultdict(list)
        for contig in contigs:
            self._exact.add(contig)
            self._by_normalised_name[_normalised_name(contig)].append(contig)

    def __contains__(self, name: object) -> bool:
        return len(self.candidates(str(name))) == 1

    def candidates(self, name: str) -> list[str]:
        """The contig with exactly this name, or else every contig that has the same normalised name."""
        if name in self._exact:
            return [name]
        return self._by_normalised_name.get(_normalised_name(name), [])


def match_contigs(
    path: Path,
    row_counts: Mapping[str, int],
    lengths: Mapping[str, int],
    stated_lengths: Mapping[str, int] = {},
    last_ends: Mapping[str, int] = {},
) -> dict[str, str]:
    """A dict from the file's contig names to the genome's. Other contigs are left out, with a warning.

    Raises if no contig matches, or if two of the file's names match one contig. A stated length that differs
    from the genome's raises too, with three exceptions. A contig is left out if the file also has the
    genome's exact name for it. A length that only marks the end of the rows gets a warning. Failing that,
    a mitochondrion is left out.

    Args:
        path: The file, for messages.
        row_counts: How many rows the file has on each of its contigs.
        lengths: The lengths of the genome's contigs.
        stated_lengths: The contig lengths that the file itself states, as a bigWig's header does.
        last_ends: The highest end coordinate among the file's rows on each contig.
    """
    genome = ContigNames(lengths)
    names_by_contig: dict[str, str] = {}
    length_warnings = []
    for name in row_counts:
        contig = _only_candidate(path, name, genome)
        if contig is None:
            continue
        stated_length = stated_lengths.get(name, lengths[contig])
        if stated_length != lengths[contig]:
            fault = (
                f"{path} gives {name} the length {stated_length}, but the genome gives it {lengths[contig]}."
            )
            if name != contig and contig in stated_lengths:
                continue  # The file has `contig` too, so `name` is of another genome, such as a spike-in.
            if stated_length <= last_ends.get(name, 0) + 1:
                # A file that was written without the genome states the end of its last row as the length.
                length_warnings.append(fault)
            elif _normalised_name(name) == _MITOCHONDRION:
                continue  # hg19 and GRCh37 differ in this contig alone.
            else:
                raise InputError(f"{fault} It is of another assembly, so make it again from this genome.")
        if contig in names_by_contig:
            raise InputError(
                f"{path} has both {names_by_contig[contig]} and {name} for {contig}. Spell it one way."
            )
        names_by_contig[contig] = name

    if row_counts and not names_by_contig:
        raise InputError(
            f"{path} shares no contig with the genome: it has {next(iter(row_counts))}, where the genome has "
            f"{next(iter(lengths))}. Are they of one assembly? If so, rename the contigs in one of them."
        )
    if length_warnings:
        log.warning("%s Are they of one assembly?", length_warnings[0])
    matched = {name: contig for contig, name in names_by_contig.items()}
    _warn_of_rows_left_out(path, {name: rows for name, rows in row_counts.items() if name not in matched})
    return matched


def _only_candidate(path: Path, name: str, genome: ContigNames) -> str | None:
    """The genome's contig that a name in the file matches, or None. Raises if several contigs match."""
    candidates = genome.candidates(name)
    if len(candidates) > 1:
        raise InputError(
            f"{path} says {name}, but the genome has {candidates[0]} and {candidates[1]}. Rename it."
        )
    return candidates[0] if candidates else None


def _warn_of_rows_left_out(path: Path, row_counts: Mapping[str, int]) -> None:
    """Warns if any of these contigs, which the genome lacks or has with another length, has a row."""
    with_rows = [name for name, rows in row_counts.items() if rows]
    if with_rows:
        message = "%s: %d rows on %d contigs that match none of the genome's, such as %s, are left out."
        message += " A contig must match in name and, if the file states one, in length."
        log.warning(message, path, sum(row_counts.values()), len(with_rows), with_rows[0])
